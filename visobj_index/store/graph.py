"""The evidence behind objects, read out for people and for other tools."""

from collections.abc import Iterator
from typing import NamedTuple

from . import identities, prototypes
from .database import Store
from .identities import Identity
from .prototypes import Prototype


class Bridge(NamedTuple):
    """A fragment, seen from one of its photos."""

    other_photo: int
    fragment_id: int
    support: float
    nature: str
    outline: bytes
    map: bytes


def bridges(store: Store, photo_id: int, least_support: float) -> list[Bridge]:
    """The best supported first."""
    sql = f"select {', '.join(Bridge._fields)} from visobj_regions where photo_id = ? and map is not null"
    return list(
        map(
            Bridge._make,
            store.run(f"{sql} and support >= ? order by support desc, fragment_id", photo_id, least_support),
        )
    )


def polygons_of(store: Store, object_id: int) -> dict[int, list[str]]:
    """The outlines of an object's sightings as JSON, by photo."""
    found: dict[int, list[str]] = {}
    for photo_id, polygon in store.run("select photo_id, polygon from visobj_places where object_id = ?", object_id):
        found.setdefault(photo_id, []).append(polygon)
    return found


def is_enrolled_in(store: Store, object_id: int, photo_id: int) -> bool:
    family = identities.merged_into(store, object_id)
    sql = "select object_id from visobj_placements join visobj_examples using (example_id) where photo_id = ?"
    return any(one in family for one in store.column(sql, photo_id))


def nodes(store: Store, least_fragments: int) -> Iterator[tuple[Prototype, Identity | None]]:
    """Each prototype, with the object that users know it as."""
    known: dict[int | None, Identity | None] = {None: None}
    sql = f"select {prototypes.columns('own')} from visobj_prototypes as own where fragments >= ? order by 1"
    for prototype in map(Prototype._make, store.run(sql, least_fragments)):
        if (seen_as := prototype.seen_as) and seen_as not in known:
            known[seen_as] = identities.identity(store, identities.shown_as(store, seen_as))
        yield prototype, known[seen_as]


def edges(store: Store) -> list[tuple[int, int, int]]:
    return store.rows("select prototype_id, other, edges from visobj_ties where prototype_id < other")
