"""From the paths that users name to the folders that the index knows."""

import glob
import os
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from .errors import VisobjError
from .photos.walk import SEPARATOR
from .store import files
from .store.database import Store
from .store.files import Folder

PathLike = str | os.PathLike[str]
Paths = Sequence[PathLike | Iterable[PathLike]]


class Target(NamedTuple):
    """A known folder, or a file or subfolder in it."""

    folder: Folder
    name: bytes = b""


def flattened(paths: Paths) -> list[PathLike]:
    return [path for one in paths for path in ([one] if isinstance(one, str | os.PathLike) else one)]


def absolute(path: PathLike, known: Sequence[Folder] = ()) -> bytes:
    """Links are resolved in the folders, so that each has one name, but a link to a file stays what the user named.

    A known folder that has since become a link keeps the name that it is known by.
    """
    full = os.fsencode(os.path.abspath(os.path.expanduser(path)))
    head, tail = (full, b"") if os.path.isdir(full) else os.path.split(full)
    real = os.path.join(os.path.realpath(head), tail)
    for folder in known if not known_target(known, real) else ():
        if real.startswith(now := os.path.join(os.path.realpath(folder.path), b"")):
            return os.path.normpath(folder.path + real.removeprefix(now))
    return os.path.normpath(real)


def known_target(folders: Sequence[Folder], path: bytes) -> Target | None:
    for folder in sorted(folders, key=lambda folder: -len(folder.path)):
        if (path + SEPARATOR).startswith(folder.path):
            return Target(folder, path[len(folder.path) :])
    return None


def register(store: Store, paths: Iterable[PathLike], globs: Sequence[str]) -> list[Target]:
    """Remember the folders of these paths, and return what to scan. With no paths, that is every known folder."""
    with store.writing():
        folders = files.folders(store)
        wanted = list(dict.fromkeys(absolute(path, folders) for path in paths))
        places = [_folder_of(store, path) for path in wanted] or [(folder.path, folder.whole) for folder in folders]
        for path, whole in dict.fromkeys(places):
            put_root(store, path, whole, globs)
        folders = files.folders(store)
    return (
        [target for path in wanted if (target := known_target(folders, path))] if wanted else list(map(Target, folders))
    )


def put_root(store: Store, path: bytes, whole: bool, globs: Sequence[str]) -> Folder:
    """The folder that files under `path` belong to. A whole folder takes over those inside it.

    A root within another becomes an anchor of it: still scanned if hidden, and offline if suddenly empty.
    """
    known = files.folders(store)
    folder = next((one for one in known if one.whole and path.startswith(one.path)), None)
    folder = folder or files.put_folder(store, path, whole)
    for inner in known if whole else []:
        if inner.path.startswith(path) and inner.folder_id != folder.folder_id:
            prefix, held = inner.path.removeprefix(folder.path), files.files_in(store, inner)
            files.put_files(
                store, [file._replace(folder_id=folder.folder_id, name=prefix + file.name) for file in held]
            )
            files.drop_folder(store, inner)
            folder = _with_rules(folder, prefix, inner.whole, inner.excludes)
            folder = folder._replace(anchors=folder.anchors + [prefix + anchor for anchor in inner.anchors])
    folder = _with_rules(folder, path.removeprefix(folder.path), whole, globs)
    files.put_rules(store, folder)
    return folder


def _with_rules(folder: Folder, prefix: bytes, whole: bool, globs: Sequence[str]) -> Folder:
    """Globs given for a subfolder hold only there. One that starts with ! withdraws the same glob."""
    excludes, scope = dict.fromkeys(folder.excludes), glob.escape(os.fsdecode(prefix))
    for given in globs:
        rule = given.removeprefix("!")
        for scoped in [scope + rule, f"{scope}*{os.sep}{rule}"] if scope and not os.path.isabs(rule) else [rule]:
            excludes[scoped] = None
            if given != rule:
                del excludes[scoped]
    anchors = [*folder.anchors, prefix[:-1]] if prefix and whole else folder.anchors
    return folder._replace(excludes=list(excludes), anchors=sorted(set(anchors)))


def _folder_of(store: Store, path: bytes) -> tuple[bytes, bool]:
    if os.path.isdir(path):
        return os.path.join(path, b""), True
    target = None if os.path.exists(path) else known_target(files.folders(store), path)
    if target and (not target.name or files.files_in(store, *target)):  # it has gone or is offline, which is news
        return target.folder.path, False
    require_photos_at(path)
    return os.path.join(os.path.dirname(path), b""), False


def require_photos_at(path: bytes) -> None:
    if not os.path.isdir(path) and not os.path.isfile(path):
        reason = "is neither a file nor a folder" if os.path.exists(path) else "does not exist"
        raise VisobjError(f"{files.readable(path)} {reason}")
