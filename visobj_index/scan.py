"""Comparing folders with the database. This, and no event, decides what is new and what has gone."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from .errors import VisobjError
from .photos.formats import EXTRAS, has_extra
from .photos.walk import SEPARATOR, Listing, is_excluded, is_listed, is_skipped, look_at, walk
from .results import Problem
from .store import files
from .store.database import Store
from .store.files import File, Folder

PathLike = str | os.PathLike[str]


class Target(NamedTuple):
    """A known folder, or a file or subfolder in it."""

    folder: Folder
    name: bytes = b""


class Arrival(NamedTuple):
    path: bytes
    file: File  # with no photo yet, except in a rebuild
    digest: bytes | None = None  # in a rebuild, what the content must be for the photo to keep its id
    again: bool = False  # it has not changed, but what made it fail may have


@dataclass
class Differences:
    arrivals: list[Arrival] = field(default_factory=list)
    vanished: list[File] = field(default_factory=list)
    excluded: list[File] = field(default_factory=list)
    unchanged: int = 0
    offline: list[Problem] = field(default_factory=list)


def absolute(path: PathLike) -> bytes:
    """Links are resolved in the folders, so that each has one name, but a link to a file stays what the user named."""
    full = os.fsencode(os.path.abspath(os.path.expanduser(path)))
    if os.path.isdir(full):
        return os.path.realpath(full)
    return os.path.join(os.path.realpath(os.path.dirname(full)), os.path.basename(full))


def known_target(folders: Sequence[Folder], path: bytes) -> Target | None:
    for folder in sorted(folders, key=lambda folder: -len(folder.path)):
        if (path + SEPARATOR).startswith(folder.path):
            return Target(folder, path[len(folder.path) :])
    return None


def register(store: Store, paths: Iterable[PathLike], globs: Sequence[str]) -> list[Target]:
    """Remember the folders of these paths, and return what to scan. With no paths, that is every known folder."""
    wanted = [absolute(path) for path in paths]
    with store.writing():
        for folder_path, whole in dict.fromkeys(_folder_of(store, path) for path in wanted):
            files.exclude(store, files.put_folder(store, folder_path, whole), globs)
        if not wanted:
            return [Target(files.exclude(store, folder, globs)) for folder in files.folders(store)]
        folders = files.folders(store)
    return [target for path in dict.fromkeys(wanted) if (target := known_target(folders, path))]


def _folder_of(store: Store, path: bytes) -> tuple[bytes, bool]:
    if os.path.isdir(path):
        return os.path.join(path, b""), True
    if os.path.isfile(path):
        return os.path.join(os.path.dirname(path), b""), False
    if os.path.exists(path):
        raise VisobjError(f"{files.readable(path)} is neither a file nor a folder")
    target = known_target(files.folders(store), path)
    if target and (not target.name or files.files_in(store, *target)):  # it has gone or is offline, which is news
        return target.folder.path, False
    raise VisobjError(f"{files.readable(path)} does not exist")


def compare(store: Store, targets: Sequence[Target]) -> Differences:
    """Reads no photo. It writes only the note of what is offline, and only if that has changed."""
    differences = Differences()
    due = {"always", *(extra for extra in EXTRAS if has_extra(extra))}
    for folder in {target.folder.folder_id: target.folder for target in targets}.values():
        names = [target.name for target in targets if target.folder.folder_id == folder.folder_id]
        with store.reading():
            known = {file.name: file for name in names for file in files.files_in(store, folder, name)}
            listing = _list(folder, names, known, files.holds_photos(store, folder))
        for name, stamp in sorted(listing.files.items()):
            old = known.pop(name, None)
            same = old is not None and old.stamp[:2] == stamp[:2] and old.status != "missing"
            if old and same and old.retry not in due:
                differences.unchanged += 1
            else:
                differences.arrivals.append(
                    Arrival(folder.path + name, File(folder.folder_id, name, *stamp), again=same)
                )
        for file in known.values():
            if is_excluded(folder.path, file.name, folder.excludes):
                differences.excluded.append(file)
            elif file.status != "missing" and not _is_under(file.name, listing.unreachable):
                differences.vanished.append(file)
        differences.offline += _note_offline(store, folder, names, listing, known)
    return differences


def _list(folder: Folder, names: list[bytes], known: dict[bytes, File], holds_photos: bool) -> Listing:
    listing = Listing()
    if reason := why_offline(folder.path, holds_photos):
        return Listing(unreachable={b"": reason})
    for name in names:
        if not os.path.isdir(folder.path + name):
            look_at(folder.path, name, listing)
        elif folder.whole:
            walk(folder.path, name, folder.excludes, listing)
    for name in known.keys() - listing.files.keys():
        if not folder.whole or not is_listed(name):  # the user once named it
            look_at(folder.path, name, listing)
    listing.files = {
        name: stamp for name, stamp in listing.files.items() if not is_excluded(folder.path, name, folder.excludes)
    }
    return listing


def why_offline(root: bytes, holds_photos: bool) -> str | None:
    try:
        with os.scandir(root) as entries:
            if holds_photos and all(is_skipped(entry.name) for entry in entries):
                return "it is suddenly empty, like an unplugged disk"
    except OSError as error:
        return error.strerror
    return None


def _is_under(name: bytes, places: Iterable[bytes]) -> bool:
    return any(not place or name == place or name.startswith(place + SEPARATOR) for place in places)


def _note_offline(
    store: Store, folder: Folder, names: list[bytes], listing: Listing, unseen: dict[bytes, File]
) -> list[Problem]:
    # A dead link is worth a mention only if photos lay behind it.
    found = {
        os.fsdecode(place): reason
        for place, reason in listing.unreachable.items()
        if not os.path.islink(folder.path + place) or any(_is_under(name, [place]) for name in unseen)
    }
    elsewhere = {
        place: why for place, why in folder.unreachable.items() if place and not _is_under(os.fsencode(place), names)
    }
    if (unreachable := elsewhere | found) != folder.unreachable:
        with store.writing():
            files.set_unreachable(store, folder, unreachable)
    return files.offline_places(folder._replace(unreachable=found))
