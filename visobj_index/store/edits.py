"""The user's edits, and the places in photos that they are pinned to. Nothing here is derived."""

import json
from collections.abc import Iterable
from typing import Any, NamedTuple

from ..compiled import Array
from .database import CHOSEN, Store, among
from .fragments import outline_bytes, outline_from


class Pin(NamedTuple):
    edit_id: int
    object_id: int
    holds: bool  # whether the place is that object, or is not
    outline: Array
    support: float


def put_edit(store: Store, action: str, object_id: int, detail: str) -> int:
    sql = "insert into visobj_edits (action, object_id, detail, before) values (?, ?, ?, '{}')"
    return store.insert(sql, action, object_id, detail)


def put_before(store: Store, edit_id: int, before: dict[str, Any]) -> None:
    store.run("update visobj_edits set before = ? where edit_id = ?", json.dumps(before), edit_id)


def take_back(store: Store, edit_id: int) -> dict[str, Any]:
    """Remove an edit and its pins. Returns what it noted of the state before it."""
    store.run("delete from visobj_pins where edit_id = ?", edit_id)
    return json.loads(store.value("delete from visobj_edits where edit_id = ? returning before", edit_id))


def put_pin(store: Store, photo_id: int, pin: Pin) -> None:
    store.run(
        "insert into visobj_pins (edit_id, digest, object_id, holds, outline, support)"
        " select ?, digest, ?, ?, ?, ? from visobj_contents where photo_id = ?",
        *(pin.edit_id, pin.object_id, pin.holds, outline_bytes(pin.outline), pin.support, photo_id),
    )


def pins_in(store: Store, photo_id: int) -> list[Pin]:
    """The newest first. None while the photo is missing."""
    rows = store.run(
        "select edit_id, object_id, holds, outline, support from visobj_contents cross join visobj_pins using (digest)"
        " where photo_id = ? and present order by edit_id desc, pin_id",
        photo_id,
    )
    return [Pin(edit, number, holds, outline_from(data), support) for edit, number, holds, data, support in rows]


def pinned_objects(store: Store, photos: Iterable[int]) -> set[int]:
    sql = (
        f"select object_id from visobj_contents cross join visobj_pins using (digest) where photo_id {CHOSEN} and holds"
    )
    return set(store.column(sql, among(photos)))


def pinned_photos(store: Store, column: str, values: Iterable[int]) -> set[int]:
    """By edit_id or object_id."""
    sql = f"select photo_id from visobj_pins cross join visobj_contents using (digest) where {column} {CHOSEN}"
    return set(store.column(sql, among(values)))


def count_pins(store: Store, objects: Iterable[int]) -> int:
    return store.value(
        f"select count(distinct digest) from visobj_pins where object_id {CHOSEN} and holds", among(objects)
    )


def last_edit(store: Store, objects: Iterable[int]) -> int:
    """The latest that pinned one of these, or was made to one."""
    return store.value(
        f"select max(edit_id) from (select edit_id from visobj_pins where object_id {CHOSEN}"
        f" union all select edit_id from visobj_edits where object_id {CHOSEN})",
        *[among(objects)] * 2,
    )
