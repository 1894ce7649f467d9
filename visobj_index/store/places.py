"""Sightings as users see them, and which enrolled object each group of prototypes belongs to."""

import json
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from ..compiled import Array
from ..matching.verification import support_for
from ..polygons import hull
from .database import CHOSEN, Store, among
from .graph import outline_from


class Place(NamedTuple):
    """A sighting, whatever paths its photo has."""

    object_id: int
    polygon: str  # JSON
    score: float

    @property
    def support(self) -> float:
        return support_for(self.score)

    @property
    def outline(self) -> Array:
        return hull(np.array(json.loads(self.polygon)))


class Member(NamedTuple):
    """A prototype in a k-edge-connected group."""

    prototype_id: int
    group: int
    owner: int | None  # the enrolled object that the group is
    vote: int | None  # the enrolled object that was recognised where this prototype lies
    outline: Array
    support: float


def members_in(store: Store, photo_id: int) -> list[Member]:
    rows = store.run(
        "select prototype_id, object_id, owner, vote, outline, support from visobj_prototypes"
        " join visobj_identities using (object_id) where photo_id = ? order by support desc, outline",
        photo_id,
    )
    return [
        Member(number, group, owner, vote, outline_from(data), support)
        for number, group, owner, vote, data, support in rows
    ]


def set_vote(store: Store, prototype_id: int, vote: int | None) -> None:
    store.run("update visobj_prototypes set vote = ? where prototype_id = ?", vote, prototype_id)


def leading_vote(store: Store, group: int) -> tuple[int | None, int]:
    """The enrolled object that most of a group's prototypes lie on, and how many do."""
    sql = "select vote, count(*) from visobj_prototypes where object_id = ? and vote group by 1 order by 2 desc, 1"
    return next(store.run(sql, group), (None, 0))


def owner_of(store: Store, group: int) -> int | None:
    return store.value("select owner from visobj_identities where object_id = ?", group)


def set_owner(store: Store, group: int, owner: int | None) -> None:
    store.run("update visobj_identities set owner = ? where object_id = ?", owner, group)


def places_in(store: Store, photo_id: int) -> list[Place]:
    sql = "select object_id, polygon, score from visobj_places where photo_id = ? order by 1, 2"
    return list(map(Place._make, store.run(sql, photo_id)))


def put_places(store: Store, photo_id: int, places: Iterable[Place]) -> None:
    store.run("delete from visobj_places where photo_id = ?", photo_id)
    store.run_many("insert into visobj_places values (?, ?, ?, ?)", ((photo_id, *place) for place in places))


def places_of(store: Store, object_id: int) -> list[tuple[int, Place]]:
    """With their photos, the best supported first."""
    sql = "select photo_id, object_id, polygon, score from visobj_places where object_id = ? order by score desc, 1"
    return [(row[0], Place._make(row[1:])) for row in store.run(sql, object_id)]


def is_seen(store: Store, object_id: int) -> bool:
    return bool(store.rows("select 1 from visobj_places where object_id = ? limit 1", object_id))


def photos_with_places(store: Store, photos: Iterable[int]) -> set[int]:
    return set(store.column(f"select photo_id from visobj_places where photo_id {CHOSEN}", among(photos)))


def discovered(store: Store) -> Iterator[tuple[bytes, int, Array]]:
    """The photo's digest, the object and the outline of each prototype and sighting of what was not enrolled.

    Either would do in a sound index. A repair may have only one of them.
    """
    for table, column in (("prototypes", "outline"), ("places", "polygon")):
        rows = store.run(
            f"select digest, object_id, {column} from visobj_{table} join visobj_contents using (photo_id)"
            " where object_id and object_id not in (select object_id from visobj_examples)"
        )
        for digest, object_id, data in rows:
            yield digest, object_id, outline_from(data) if table == "prototypes" else Place(object_id, data, 0).outline
