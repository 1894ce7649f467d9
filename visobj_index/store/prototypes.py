"""Prototypes, and which group each is in."""

from collections.abc import Iterable
from typing import NamedTuple

from .database import CHOSEN, Store, among
from .fragments import FAR_REGION


class Shape(NamedTuple):
    """What a prototype's best fragments say of it."""

    outline: bytes
    support: float
    lead: int
    lead_outline: bytes
    lead_area: float
    runner_up: float
    floor: float
    voters: str
    rim: float
    fill: float
    overlay: bool
    unlike: bool
    upright: bool
    is_print: bool


class Prototype(NamedTuple):
    prototype_id: int
    photo_id: int
    object_id: int | None  # its k-edge-connected group
    fragments: int
    outline: bytes
    support: float
    lead: int
    lead_outline: bytes
    lead_area: float
    runner_up: float
    voters: str
    rim: float
    fill: float
    overlay: bool
    upright: bool
    is_print: bool
    standard: float
    bound: bool
    vote: int | None
    verdict: int | None
    owner: int | None

    @property
    def seen_as(self) -> int | None:
        """The object that it is a sighting of."""
        if self.verdict and self.verdict > 0:
            return self.verdict
        object_id = self.owner or self.object_id
        return None if object_id and self.verdict == -object_id else object_id


def columns(table: str) -> str:
    return ", ".join(f"{table}.{field}" for field in Prototype._fields)


_PROTOTYPES = f"select {columns('own')} from visobj_prototypes as own"


def having(store: Store, column: str, values: Iterable[int]) -> list[Prototype]:
    """By prototype_id, photo_id or object_id."""
    return list(map(Prototype._make, store.run(f"{_PROTOTYPES} where {column} {CHOSEN}", among(values))))


def in_photo(store: Store, photo_id: int) -> list[Prototype]:
    """The best supported first."""
    rows = store.run(f"{_PROTOTYPES} where photo_id = ? order by support desc, lead", photo_id)
    return list(map(Prototype._make, rows))


def leads_in(store: Store, photo_id: int, least_support: float) -> list[tuple[int, float, bytes]]:
    """Each prototype but overlays, with the area and the outline of its lead. The best supported come first."""
    return store.rows(
        "select prototype_id, lead_area, lead_outline from visobj_prototypes"
        " where photo_id = ? and not overlay and support >= ? order by support desc, lead",
        *(photo_id, least_support),
    )


def oldest_and_newest(store: Store, group: int, count: int) -> list[Prototype]:
    """That many from each end of a group, in an order that does not depend on ids of prototypes."""
    sql = f"{_PROTOTYPES} where object_id = ? order by photo_id {{0}}, lead {{0}} limit ?"
    rows = store.rows(sql.format("asc"), group, count)
    if len(rows) == count:
        rows += reversed(store.rows(sql.format("desc"), group, count))
    return list(map(Prototype._make, dict.fromkeys(rows)))


def far_ends(store: Store, prototype: Prototype) -> dict[int, Prototype]:
    """The prototype at the other end of each of its voters, by fragment."""
    rows = store.run(
        f"select own.fragment_id, {columns('far')} from json_each(?) cross join visobj_regions as own"
        f" cross join {FAR_REGION}"
        " cross join visobj_prototypes as far on far.prototype_id = other.prototype_id"
        " where own.photo_id = ? and own.fragment_id = value",
        *(prototype.voters, prototype.photo_id),
    )
    return {row[0]: Prototype._make(row[1:]) for row in rows}


def groups_voting(store: Store, prototypes: Iterable[int], least_support: float) -> set[int]:
    """The groups at the other end of their voters that have that much support."""
    return set(
        store.column(
            "select far.object_id from visobj_prototypes as here cross join visobj_regions as own using (prototype_id)"
            f" cross join {FAR_REGION}"
            " cross join visobj_prototypes as far on far.prototype_id = other.prototype_id"
            f" where here.prototype_id {CHOSEN} and own.support >= max(here.floor, ?) and far.object_id",
            *(among(prototypes), least_support),
        )
    )


def photos_of(store: Store, column: str, values: Iterable[int]) -> set[int]:
    return set(store.column(f"select photo_id from visobj_prototypes where {column} {CHOSEN}", among(values)))


def groups_in(store: Store, photos: Iterable[int]) -> set[int]:
    sql = f"select object_id from visobj_prototypes where photo_id {CHOSEN} and object_id + 0"
    return set(store.column(sql, among(photos)))


def voting_photos(store: Store, column: str, values: Iterable[int]) -> set[int]:
    """The photos with a voter that ends in one of these prototypes, or photos."""
    return set(
        store.column(
            "select far.photo_id from visobj_regions as own"
            f" cross join {FAR_REGION}"
            " cross join visobj_prototypes as far on far.prototype_id = other.prototype_id"
            f" where own.{column} {CHOSEN} and own.support >= far.floor",
            among(values),
        )
    )


def create(store: Store, photo_id: int) -> int:
    sql = "insert into visobj_prototypes (photo_id, fragments, outline, support) values (?, 0, x'', 0)"
    return store.insert(sql, photo_id)


def put_size(store: Store, prototype_id: int, fragments: int) -> None:
    store.run("update visobj_prototypes set fragments = ? where prototype_id = ?", fragments, prototype_id)


def put_shape(store: Store, prototype_id: int, shape: Shape) -> None:
    fields = ", ".join(f"{field} = ?" for field in Shape._fields)
    store.run(f"update visobj_prototypes set {fields} where prototype_id = ?", *shape, prototype_id)


def drop(store: Store, prototypes: Iterable[int]) -> None:
    store.run(f"delete from visobj_prototypes where prototype_id {CHOSEN}", among(prototypes))


def assign(store: Store, prototypes: Iterable[int], group: int | None) -> None:
    """What was said of them as members of another group no longer holds."""
    store.run(
        "update visobj_prototypes set object_id = ?, vote = null, verdict = null, owner = null"
        f" where prototype_id {CHOSEN}",
        *(group, among(prototypes)),
    )


def set_former_object(store: Store, prototype_id: int, object_id: int) -> None:
    store.run("update visobj_regions set former_object = ? where prototype_id = ?", object_id, prototype_id)


def note_former_objects(store: Store, prototypes: Iterable[int]) -> None:
    """On the regions, which outlast a prototype whose photos go."""
    store.run(
        "update visobj_regions set former_object = object_id from visobj_prototypes as own"
        f" where own.prototype_id = visobj_regions.prototype_id and object_id and own.prototype_id {CHOSEN}",
        among(prototypes),
    )


def former_objects(store: Store, prototypes: Iterable[int]) -> list[int]:
    sql = f"select former_object from visobj_regions where former_object and prototype_id {CHOSEN}"
    return store.column(sql, among(prototypes))
