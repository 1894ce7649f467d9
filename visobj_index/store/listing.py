"""The queries behind what users read."""

import json
import os
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

from ..errors import EmptyIndex, UnknownObject, VisobjError
from ..results import KINDS, Edit, Event, Problem, Sighting, Status, VisualObject
from ..text import folded
from . import configuration, files, identities
from .database import CHOSEN, Store, among

_HUGE = 2**62  # SQLite takes no more than 64 bits
_OBJECTS = f"select {', '.join(VisualObject.__annotations__)} from visobj_all_objects"
_UNDATED = f"{_OBJECTS} where object_id {CHOSEN}".replace("first_seen, last_seen", "null, null")
# The view takes a pass for each date, and this takes one for both.
_DATED = (
    f"with chosen as (select object_id from visobj_identities where object_id {CHOSEN}), dates as materialized ("
    "select object_id, min(taken_at) as earliest, max(taken_at) as latest from visobj_places"
    " join visobj_photos using (photo_id) where object_id in chosen and status = 'indexed' group by 1)"
    f" {_OBJECTS} left join dates using (object_id) where object_id in chosen"
).replace("first_seen, last_seen", "earliest, latest")
PATH = "cast(folders.raw_path || files.raw_name as blob)"
_RESTING = (
    "select count(distinct fragment_id) from visobj_contents cross join visobj_regions using (photo_id)"
    " where not present"
)
FILES = "visobj_files as files join visobj_folders as folders using (folder_id)"


def window(limit: int | None, offset: int) -> tuple[int, int]:
    """The parameters of `limit ? offset ?`."""
    if (limit or 0) < 0 or offset < 0:
        raise VisobjError("a limit and an offset cannot be negative")
    return -1 if limit is None else min(int(limit), _HUGE), min(int(offset), _HUGE)


def as_text(value: object) -> str:
    """What SQLite takes, whatever stand-ins for bytes it holds."""
    try:
        return files.readable(os.fsencode(str(value)))
    except UnicodeEncodeError:
        return ascii(value)


def object_ids(
    store: Store, kind: str | None, min_photos: int, hidden: bool, search: str, parent_id: int | None
) -> list[int]:
    """The most telling first. Each word of the search must be in the name, unless it is all the id."""
    if kind not in (*KINDS, None):
        raise VisobjError(f"there is no kind {kind!r}; the kinds are {', '.join(KINDS)}")
    rows = store.rows(
        "select object_id, name, kind from visobj_all_objects where kind = coalesce(?1, kind) and photos >= ?2"
        " and hidden = ?3 and (?4 is null or parent_id = ?4) order by merit desc, object_id",
        *(kind, min(min_photos, _HUGE), hidden, parent_id),
    )
    words = folded(search).split()

    def matches(object_id: int, name: str | None, its_kind: str) -> bool:
        if words in ([str(object_id)], [its_kind, str(object_id)]):
            return True
        return name is not None and all(map(folded(name).__contains__, words))

    return [row[0] for row in rows if not words or matches(*row)]


def objects_with(store: Store, chosen: Sequence[int], dated: bool = True) -> list[VisualObject]:
    """In that order. The dates take a pass over all their sightings."""
    rows = store.run(_DATED if dated else _UNDATED, among(chosen))
    found = {row[0]: object_from(row) for row in rows}
    return [found[object_id] for object_id in chosen if object_id in found]


def count_kinds(store: Store) -> dict[str, int]:
    rows = store.run("select iif(hidden, 'hidden', kind), count(*) from visobj_all_objects group by 1")
    return dict.fromkeys((*KINDS, "hidden"), 0) | dict(rows)


def object_with(store: Store, object_id: int) -> VisualObject:
    if not (rows := store.rows(f"{_OBJECTS} where object_id = ?", object_id)):
        raise UnknownObject(f"object {object_id} has gone: too few of its photos are left")
    return object_from(rows[0])


def object_from(row: tuple[Any, ...]) -> VisualObject:
    *fields, polygon, hidden = row
    return VisualObject(*fields, cover_polygon=polygon and json.loads(polygon), hidden=bool(hidden))  # type: ignore[misc]


def resolve(store: Store, reference: int | str) -> int:
    """The present id of an object. Where a number could be an id or a name, it is the id."""
    text = as_text(reference)
    number = int(text) if text.isascii() and text.isdecimal() and len(text) < 19 else None
    object_id = store.value("select object_id from visobj_identities where object_id = ?", number)
    if not (object_id := object_id or identities.named(store, text)):
        raise UnknownObject(f"there is no object {text}; `visobj objects` lists them")
    object_id = identities.shown_as(store, object_id)
    if not store.rows("select 1 from visobj_all_objects where object_id = ?", object_id):
        raise UnknownObject(f"object {text} has gone: too few of its photos are left")
    return object_id


def photo_at(store: Store, path: bytes) -> int | None:
    found = (
        files.file_at(store, one.folder_id, path[len(one.path) :])
        for one in files.folders(store)
        if path.startswith(one.path)
    )
    return next((file.photo_id for file in found if file), None)


def edits(store: Store, limit: int = -1) -> list[Edit]:
    """The newest first."""
    sql = "select edit_id, at, action, object_id, detail from visobj_edits order by edit_id desc limit ?"
    return [Edit(*row) for row in store.run(sql, limit)]


def require_photos(store: Store) -> None:
    if not store.rows("select 1 from visobj_contents where present limit 1"):
        raise EmptyIndex("the index has no photos to search; `visobj add` adds some")


def require_content(store: Store) -> None:
    if not store.rows("select 1 from visobj_contents where present union all select 1 from visobj_examples limit 1"):
        raise EmptyIndex("the index is empty; `visobj add` adds photos, and `visobj enroll` teaches it an object")


def path_and_date(store: Store, photo_id: int) -> tuple[str, str]:
    """Of a photo that is present. If it has several paths: the first, but one that leads to a file if any does."""
    sql = "select path, taken_at from visobj_photos where photo_id = ? and status = 'indexed' order by path"
    rows = [(real_path(store, photo_id, path), taken_at) for path, taken_at in store.rows(sql, photo_id)]
    return next((row for row in rows if len(rows) > 1 and os.path.exists(row[0])), rows[0])


def count_sightings(store: Store, object_id: int) -> int:
    sql = "select count(*) from visobj_places join visobj_files using (photo_id)"
    return store.value(f"{sql} where object_id = ? and status = 'indexed'", object_id)


def sightings(store: Store, object_id: int, limit: int | None = None, offset: int = 0) -> list[Sighting]:
    rows = store.run(
        "select object_id, name, kind, photo_id, path, taken_at, polygon, score"
        " from visobj_identities join visobj_places using (object_id) join visobj_photos using (photo_id)"
        " where object_id = ? and status = 'indexed' order by taken_at, path, polygon limit ? offset ?",
        *(object_id, *window(limit, offset)),
    )
    return [
        Sighting(number, name, kind, photo_id, real_path(store, photo_id, path), taken_at, json.loads(polygon), score)
        for number, name, kind, photo_id, path, taken_at, polygon, score in rows.fetchall()
    ]


def real_path(store: Store, photo_id: int, shown: str) -> str:
    """A path that opens, also where the name is not UTF-8 and the views show escapes."""
    if "\\x" not in shown:
        return shown
    sql = f"select {PATH} from {FILES} where photo_id = ? and folders.path || files.name = ?"
    return os.fsdecode(store.value(sql, photo_id, shown))


def last_change(store: Store) -> int:
    return store.value("select max(change_id) from visobj_events") or 0


def changes_since(store: Store, change_id: int) -> list[tuple[int, Event]]:
    rows = store.run(
        "select change_id, at, event, object_id, photo_id, other_object_id,"
        f" (select {PATH} from {FILES} where photo_id = changes.photo_id order by status)"
        " from visobj_changes as changes where change_id > ? order by change_id",
        change_id,
    )
    return [(number, replace(Event(*fields), path=path and os.fsdecode(path))) for number, *fields, path in rows]


def status(store: Store) -> Status:
    settings, folders = configuration.stored_settings(store), files.folders(store)
    counts = dict(store.rows("select status, count(*) from visobj_files group by status"))
    failed = store.rows(f"select {PATH}, error from {FILES} where status = 'failed' order by 1")
    return Status(
        photos=store.value("select count(*) from visobj_contents where present"),
        files=counts.get("indexed", 0),
        missing=store.value("select count(*) from visobj_contents where not present"),
        fragments=store.value("select count(*) / 2 from visobj_regions") - store.value(_RESTING),
        prototypes=store.value("select count(*) from visobj_prototypes where fragments >= ?", settings.min_fragments),
        objects=store.value("select count(*) from visobj_objects where kind = 'object'"),
        versions={name: store.meta(f"{name}_version") for name in ("schema", "features", "vocabulary")},
        settings=asdict(settings),
        folders=[os.path.normpath(os.fsdecode(folder.path)) for folder in folders],
        excludes=[f"{glob} in {os.fsdecode(folder.path)}" for folder in folders for glob in folder.excludes],
        offline=[problem for folder in folders for problem in files.offline_places(folder)],
        failed=[Problem(os.fsdecode(path), error) for path, error in failed],
    )
