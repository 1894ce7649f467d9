"""Sightings as users see them, and what a list shows of each object."""

import json
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from ..compiled import Array
from ..matching.verification import support_for
from ..polygons import hull
from .database import CHOSEN, Store, among
from .fragments import BOTH_PRESENT, outline_from
from .prototypes import Prototype, columns


class Place(NamedTuple):
    """A sighting, whatever paths its photo has."""

    object_id: int
    polygon: str  # JSON
    score: float
    occasion: str = ""
    fresh: bool = False
    beauty: float = 0.0

    @property
    def support(self) -> float:
        return support_for(self.score)

    @property
    def outline(self) -> Array:
        return hull(np.array(json.loads(self.polygon)))


class Source(NamedTuple):
    """A fragment of a photo, with a prototype of the other photo."""

    fragment_id: int
    place: int | None  # the fragment's own prototype
    crowd: int  # the fragments of that, if this one is in other colours; otherwise 0
    support: float
    far_area: float  # of its region in the other photo
    prototype: Prototype


class Tally(NamedTuple):
    photos: int
    occasions: int
    backgrounds: int
    score: float  # the mean


_FIELDS = ", ".join(Place._fields)
_IS_OBJECT = (
    "(select kind from visobj_identities"
    " where object_id = coalesce(nullif(max({0}.verdict, 0), 0), {0}.owner, {0}.object_id)) = 'object'"
)
_IS_SOURCE = f"far.fragments > 1 and {_IS_OBJECT.format('far')}"
_FAR_AREA = (
    "(select area from visobj_regions where photo_id = regions.other_photo and fragment_id = regions.fragment_id)"
)
_CROWD = (
    "iif(nature = 'unlike', (select fragments from visobj_prototypes where prototype_id = regions.prototype_id), 0)"
)
_REACHES = "regions.support >= ? * far.standard - ?"
_SMALL = 0.15  # of the frame
# A small place grows only from its voters with half its best support, and no more once it has all its voters and is
# an object. That bounds what a much matched photo costs and sets off, and rests only on the photo that grows.
_MAY_GROW = (
    f"not exists (select 1 from visobj_prototypes as place where prototype_id = {{0}}.prototype_id and fill < {_SMALL}"
    f" and (max(floor, support / 2) > {{0}}.support or floor and place.object_id and {_IS_OBJECT.format('place')}))"
)
_LACKS = "not exists (select 1 from visobj_prototypes where object_id = {} and photo_id = regions.{})"
_THEIRS = (
    "visobj_regions as theirs on theirs.photo_id = regions.other_photo and theirs.fragment_id = regions.fragment_id"
)


def places_in(store: Store, photo_id: int) -> list[Place]:
    sql = f"select {_FIELDS} from visobj_places where photo_id = ? order by 1, 2"
    return list(map(Place._make, store.run(sql, photo_id)))


def objects_in(store: Store, photo_id: int) -> list[Place]:
    """Those of the kind `object` that are not hidden."""
    sql = f"select {_FIELDS} from visobj_places join visobj_identities using (object_id) where photo_id = ?"
    return list(map(Place._make, store.run(f"{sql} and kind = 'object' and not hidden order by 1, 2", photo_id)))


def put_places(store: Store, photo_id: int, places: Iterable[Place]) -> None:
    store.run("delete from visobj_places where photo_id = ?", photo_id)
    store.run_many(
        f"insert into visobj_places (photo_id, {_FIELDS}) values (?, ?, ?, ?, ?, ?, ?)",
        ((photo_id, *place) for place in places),
    )


def places_of(store: Store, object_id: int) -> list[tuple[int, Place]]:
    """With their photos, the best supported first."""
    sql = f"select photo_id, {_FIELDS} from visobj_places where object_id = ? order by score desc, 1, polygon"
    return [(row[0], Place._make(row[1:])) for row in store.run(sql, object_id)]


def photos_showing(store: Store, objects: Iterable[int]) -> set[int]:
    return set(store.column(f"select photo_id from visobj_places where object_id {CHOSEN}", among(objects)))


def is_seen(store: Store, object_id: int) -> bool:
    return bool(store.rows("select 1 from visobj_places where object_id = ? limit 1", object_id))


def objects_seen(store: Store) -> set[int]:
    return set(store.column("select distinct object_id from visobj_places"))


def photos_with_places(store: Store, photos: Iterable[int]) -> set[int]:
    """Those of the photos that show a listed object."""
    sql = f"select photo_id from visobj_places join visobj_identities using (object_id) where photo_id {CHOSEN}"
    return set(store.column(f"{sql} and +kind = 'object' and not hidden", among(photos)))


def sources_for(store: Store, photo_id: int, least: tuple[float, float]) -> list[Source]:
    """Each fragment of a photo with each prototype, in the other photo, of an object that this one has none of.

    `least` is the support that a fragment needs: a share of the prototype's standard, less an allowance.
    """
    rows = store.run(
        f"select regions.fragment_id, regions.prototype_id, {_CROWD}, regions.support, {_FAR_AREA}, {columns('far')}"
        " from visobj_regions as regions"
        " cross join visobj_prototypes as far on far.photo_id = other_photo"
        " where regions.photo_id = ? and nature != 'overlay' and far.object_id + 0"
        f" and {_REACHES} and {_MAY_GROW.format('regions')}"
        f" and {_LACKS.format('far.object_id', 'photo_id')} and {_IS_SOURCE} and {BOTH_PRESENT} order by 1, far.lead",
        *(photo_id, *least),
    )
    return [Source._make((*row[:5], Prototype._make(row[5:]))) for row in rows]


def photos_lacking(store: Store, prototypes: Iterable[int], least: tuple[float, float] = (0, 0)) -> set[int]:
    """The photos that these are sources for."""
    return set(
        store.column(
            "select regions.other_photo from visobj_prototypes as far"
            " cross join visobj_regions as regions on regions.photo_id = far.photo_id"
            f" cross join {_THEIRS} where far.prototype_id {CHOSEN} and far.object_id and {_IS_SOURCE}"
            f" and {_REACHES} and {_LACKS.format('far.object_id', 'other_photo')} and {_MAY_GROW.format('theirs')}",
            *(among(prototypes), *least),
        )
    )


def photos_once_served(store: Store, photo_id: int, group: int) -> list[int]:
    """Those that a photo may have been a source for, while it had a prototype in that group."""
    return store.column(
        f"select regions.other_photo from visobj_regions as regions cross join {_THEIRS}"
        f" where regions.photo_id = ? and {_LACKS.format('?', 'other_photo')} and {_MAY_GROW.format('theirs')}",
        *(photo_id, group),
    )


def tally(store: Store, object_id: int) -> Tally:
    (row,) = store.rows(
        "select count(distinct photo_id), count(distinct occasion), count(distinct photo_id) filter (where fresh),"
        " avg(score) from visobj_places where object_id = ?",
        object_id,
    )
    return Tally._make(row)


def put_summary(store: Store, object_id: int, counts: Tally, merit: float) -> None:
    store.run("delete from visobj_summaries where object_id = ?", object_id)
    store.run(
        "insert into visobj_summaries select ?1, ?2, ?3, ?4, photo_id, polygon from visobj_places where rowid ="
        " (select rowid from visobj_places where object_id = ?1 order by beauty desc, photo_id, score limit 1)",
        *(object_id, counts.photos, counts.occasions, merit),
    )


def discovered(store: Store) -> Iterator[tuple[bytes, int, Array]]:
    """The photo's digest, the object and the outline of each prototype and sighting of what is not kept.

    Either would do in a sound index. A repair may have only one of them.
    """
    for table, column in (("prototypes", "outline"), ("places", "polygon")):
        rows = store.run(
            f"select digest, object_id, {column} from visobj_{table} join visobj_contents using (photo_id)"
            " where object_id and object_id not in (select object_id from visobj_identities where kept)"
        )
        for digest, object_id, data in rows:
            yield digest, object_id, outline_from(data) if table == "prototypes" else Place(object_id, data, 0).outline
