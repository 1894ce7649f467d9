"""Forgetting photos, and following a folder that has moved."""

import os
from collections.abc import Iterable

from .errors import VisobjError
from .objects.update import evidence_of, update_objects
from .parts import Parts
from .results import Removal
from .roots import PathLike, Target, absolute, known_target, put_root
from .store import configuration, files, photos
from .store.database import Store
from .store.files import Folder


def remove(parts: Parts, paths: Iterable[PathLike], missing: bool) -> Removal:
    store = parts.store
    with store.writing():
        targets = [target for path in paths for target in _known_under(store, absolute(path, files.folders(store)))]
        chosen = {file: folder for folder, name in targets for file in files.files_in(store, folder, name)}
        if missing:
            chosen |= {
                file: folder
                for folder in files.folders(store)
                for file in files.files_in(store, folder)
                if file.status == "missing"
            }
        files.drop_files(store, chosen)
        dropped = {folder.folder_id: folder for folder, name in targets if not name}
        for folder in dropped.values():
            files.drop_folder(store, folder)
        touched = {file.photo_id for file in chosen if file.photo_id}
        _settle(parts, touched)
        forgotten = photos.without_files(store)  # with them go the earlier contents of files that were overwritten
        photos.forget(store, forgotten)
        for row in photos.segments(store):
            if any(row.first_photo <= photo_id <= row.last_photo for photo_id in forgotten):
                parts.cache.replace(row)
    parts.cache.forget()
    parts.cache.sweep()
    store.checkpoint(truncate=True)
    still_there = sum(
        folder.whole and folder.folder_id not in dropped and os.path.exists(folder.path + file.name)
        for file, folder in chosen.items()
    )
    return Removal(len(chosen), len(forgotten), still_there)


def relocate(parts: Parts, old: PathLike, new: PathLike) -> list[Target]:
    """Returns the new places, for a scan."""
    store = parts.store
    source, destination = os.path.join(absolute(old, files.folders(store)), b""), os.path.join(absolute(new), b"")
    if not os.path.isdir(destination):
        raise VisobjError(f"{os.fspath(new)} is not a folder")
    with store.writing():
        moves = [(target, files.files_in(store, *target)) for target in _known_under(store, source[:-1])]
        paths = [destination + (folder.path + file.name)[len(source) :] for (folder, _), held in moves for file in held]
        if paths and not any(map(os.path.exists, paths)):
            raise VisobjError(f"{os.fspath(new)} holds none of the files of {os.fspath(old)}")
        for (folder, name), held in moves:
            files.drop_files(store, held)
            if not name:
                files.drop_folder(store, folder)
        roots, touched = [], set()
        for (folder, name), held in moves:
            roots.append(root := destination + os.path.join(folder.path + name, b"")[len(source) :])
            home = put_root(store, root, folder.whole, folder.excludes)
            for anchor in [] if name else folder.anchors:
                put_root(store, os.path.join(root + anchor, b""), True, [])
            touched |= files.put_files(store, [_moved(file, folder, source, destination, home) for file in held])
        _settle(parts, touched)
        files.note_relocation(store, source, destination)
        folders = files.folders(store)
    return [target for root in roots if (target := known_target(folders, root[:-1]))]


def _settle(parts: Parts, touched: set[int]) -> None:
    evidence = evidence_of(parts, configuration.stored_settings(parts.store))
    update_objects(evidence, files.settle_presence(parts.store, touched))


def _moved(file: files.File, folder: Folder, source: bytes, destination: bytes, home: Folder) -> files.File:
    path = destination + (folder.path + file.name)[len(source) :]
    return file._replace(folder_id=home.folder_id, name=path[len(home.path) :])


def _known_under(store: Store, path: bytes) -> list[Target]:
    """Whatever the index knows at or below a path."""
    folders = files.folders(store)
    targets = [Target(folder) for folder in folders if folder.path.startswith(os.path.join(path, b""))]
    if not targets and (inside := known_target(folders, path)) and files.files_in(store, *inside):
        targets = [inside]
    if not targets:
        raise VisobjError(f"{files.readable(path)} is not in the index")
    return targets
