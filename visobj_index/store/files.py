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
    anchors: list[bytes]  # subfolders that the user named too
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
    rows = store.run("select folder_id, raw_path, whole, excludes, anchors, unreachable from visobj_folders order by 2")
    return [
        Folder(
            number,
            path,
            bool(whole),
            json.loads(excludes),
            list(map(os.fsencode, json.loads(anchors))),
            json.loads(gone),
        )
        for number, path, whole, excludes, anchors, gone in rows
    ]


def put_folder(store: Store, path: bytes, whole: bool) -> Folder:
    sql = "insert into visobj_folders (raw_path, path, whole) values (?, ?, ?)"
    store.run(f"{sql} on conflict do update set whole = 1 where excluded.whole", path, readable(path), whole)
    return next(folder for folder in folders(store) if folder.path == path)


def put_rules(store: Store, folder: Folder) -> None:
    store.run(
        "update visobj_folders set excludes = ?1, anchors = ?2 where folder_id = ?3"
        " and (excludes, anchors) != (?1, ?2)",
        *(json.dumps(folder.excludes), json.dumps(list(map(os.fsdecode, folder.anchors))), folder.folder_id),
    )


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


def relocations(store: Store) -> list[list[bytes]]:
    """Each old and new path, in order, so that a running watcher can follow."""
    return [list(map(os.fsencode, pair)) for pair in store.meta("relocations") or []]


def note_relocation(store: Store, old: bytes, new: bytes) -> None:
    store.set_meta("relocations", [list(map(os.fsdecode, pair)) for pair in (*relocations(store), (old, new))])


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
