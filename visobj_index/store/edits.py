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


def pins_in(store: Store, photo_id: int, missing_too: bool = False) -> list[Pin]:
    """The newest first."""
    rows = store.run(
        "select edit_id, object_id, holds, outline, support from visobj_contents cross join visobj_pins using (digest)"
        " where photo_id = ? and (present or ?) order by edit_id desc, pin_id",
        *(photo_id, missing_too),
    )
    return [Pin(edit, number, holds, outline_from(data), support) for edit, number, holds, data, support in rows]


def to_missing_pinned(store: Store, photo_id: int) -> list[tuple[int, int]]:
    """Its fragments with missing photos that have pins, the best supported first. Each with that photo."""
    return store.rows(
        "select fragment_id, other_photo from visobj_regions cross join visobj_contents as other"
        " on other.photo_id = other_photo where visobj_regions.photo_id = ? and not present and nature != 'overlay'"
        " and digest in (select digest from visobj_pins) order by support desc, fragment_id",
        photo_id,
    )


def copy_rejections(store: Store, edit_id: int, objects: Iterable[int], to: int) -> None:
    store.run(
        "insert into visobj_pins (edit_id, digest, object_id, holds, outline, support)"
        f" select ?, digest, ?, 0, outline, support from visobj_pins where object_id {CHOSEN} and not holds"
        " and edit_id < ?1",
        *(edit_id, to, among(objects)),
    )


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


def founding_edit(store: Store, object_id: int) -> int:
    """The edit without which the object would not be what it is: the last merge into it, else the one that kept it."""
    return store.value(
        "select coalesce((select max(edit_id) from visobj_edits where object_id = ?1 and action = 'merge'),"
        " (select min(edit_id) from visobj_pins where object_id = ?1 and holds))",
        object_id,
    )
