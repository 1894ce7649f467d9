"""The known folders, and what lay at each path when it was last read."""

import json
import os
from collections.abc import Iterable
from typing import NamedTuple

from ..photos.walk import Stamp
from ..results import Problem
from .database import CHOSEN, Store, among


class Folder(NamedTuple):
    folder_id: int
    path: bytes  # absolute, and ends with a separator
    whole: bool
    excludes: list[str]
    unreachable: dict[str, str]


class File(NamedTuple):
    folder_id: int
    name: bytes
    size: int
    modified_ns: int
    inode: int
    status: str = "indexed"
    photo_id: int | None = None
    error: str | None = None
    retry: str | None = None

    @property
    def stamp(self) -> Stamp:
        return self.size, self.modified_ns, self.inode


_COLUMNS = "folder_id, raw_name, size, modified_ns, inode, status, photo_id, error, retry"


def readable(path: bytes) -> str:
    """SQLite takes only valid text, so other bytes become escapes such as \\xe9."""
    return path.decode("utf-8", "backslashreplace")


def folders(store: Store) -> list[Folder]:
    rows = store.rows("select folder_id, raw_path, whole, excludes, unreachable from visobj_folders order by raw_path")
    return [Folder(row[0], row[1], bool(row[2]), json.loads(row[3]), json.loads(row[4])) for row in rows]


def put_folder(store: Store, path: bytes, whole: bool) -> Folder:
    """The folder that files under `path` belong to. A whole folder takes over those inside it."""
    known = folders(store)
    for folder in known:
        if (folder.whole and path.startswith(folder.path)) or (folder.path == path and not whole):
            return folder
    store.run(
        "insert into visobj_folders (raw_path, path, whole) values (?, ?, ?) on conflict do update set whole = 1",
        *(path, readable(path), whole),
    )
    folder = next(folder for folder in folders(store) if folder.path == path)
    for inner in known if whole else []:
        if inner.path.startswith(path) and inner.path != path:
            prefix = inner.path.removeprefix(path)
            moved = [
                file._replace(folder_id=folder.folder_id, name=prefix + file.name) for file in files_in(store, inner)
            ]
            put_files(store, moved)
            folder = exclude(store, folder, inner.excludes)
            drop_folder(store, inner)
    return folder


def exclude(store: Store, folder: Folder, globs: Iterable[str]) -> Folder:
    excludes = list(dict.fromkeys([*folder.excludes, *globs]))
    if excludes != folder.excludes:
        store.run("update visobj_folders set excludes = ? where folder_id = ?", json.dumps(excludes), folder.folder_id)
    return folder._replace(excludes=excludes)


def set_unreachable(store: Store, folder: Folder, unreachable: dict[str, str]) -> None:
    store.run(
        "update visobj_folders set unreachable = ? where folder_id = ?", json.dumps(unreachable), folder.folder_id
    )


def offline_places(folder: Folder) -> list[Problem]:
    root = os.fsdecode(folder.path)
    return [Problem(os.path.normpath(root + place), reason) for place, reason in folder.unreachable.items()]


def holds_photos(store: Store, folder: Folder) -> bool:
    return bool(
        store.rows("select 1 from visobj_files where folder_id = ? and status = 'indexed' limit 1", folder.folder_id)
    )


def drop_folder(store: Store, folder: Folder) -> None:
    store.run("delete from visobj_files where folder_id = ?", folder.folder_id)
    store.run("delete from visobj_folders where folder_id = ?", folder.folder_id)


def files_in(store: Store, folder: Folder, name: bytes = b"") -> list[File]:
    """The file of that name, and those in the subfolder of that name; with no name, all."""
    sql = f"select {_COLUMNS} from visobj_files where folder_id = ?"
    if not name:
        return list(map(File._make, store.run(sql, folder.folder_id)))
    separator = os.fsencode(os.sep)
    rows = store.run(f"{sql} and raw_name between ? and ?", folder.folder_id, name, name + bytes([separator[0] + 1]))
    return [File._make(row) for row in rows if row[1] == name or row[1].startswith(name + separator)]


def file_at(store: Store, folder_id: int, name: bytes) -> File | None:
    rows = store.rows(f"select {_COLUMNS} from visobj_files where folder_id = ? and raw_name = ?", folder_id, name)
    return File._make(rows[0]) if rows else None


def put_files(store: Store, files: list[File]) -> set[int]:
    """Returns the photos that these paths held before or hold now."""
    before = [file_at(store, file.folder_id, file.name) for file in files]
    store.run_many(
        f"insert or replace into visobj_files ({_COLUMNS}, name) values (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        ((*file, readable(file.name)) for file in files),
    )
    return {file.photo_id for file in (*before, *files) if file and file.photo_id}


def drop_files(store: Store, files: Iterable[File]) -> None:
    store.run_many("delete from visobj_files where folder_id = ? and raw_name = ?", (file[:2] for file in files))


def settle_presence(store: Store, photos: set[int]) -> list[int]:
    """Note which of these photos some file still holds, and return those for which that has changed."""
    chosen, parameter = f"photo_id {CHOSEN}", among(photos)
    held = "exists (select 1 from visobj_files where photo_id = own.photo_id and status = 'indexed')"
    # A photo that lies elsewhere now has moved, and is not missing.
    store.run(f"delete from visobj_files as own where {chosen} and status = 'missing' and {held}", parameter)
    return store.column(
        f"update visobj_contents as own set present = not present where {chosen} and present != {held}"
        " returning photo_id",
        parameter,
    )
