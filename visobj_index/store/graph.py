"""Fragments, prototypes and objects."""

import json
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from ..compiled import Array
from ..matching.verification import Match
from ..polygons import to_list
from .database import CHOSEN, Store, among


class Region(NamedTuple):
    """One end of a fragment."""

    fragment_id: int
    prototype_id: int | None
    active: bool  # both photos are present
    score: float
    data: bytes

    @property
    def outline(self) -> Array:
        return np.frombuffer(bytearray(self.data), "<f4").reshape(-1, 2)


class Prototype(NamedTuple):
    prototype_id: int
    photo_id: int
    fragments: int
    object_id: int | None
    former_object: int | None


_PROTOTYPES = f"select {', '.join(Prototype._fields)} from visobj_prototypes"


def put_fragment(store: Store, photos: tuple[int, int], outlines: tuple[Array, Array], match: Match) -> None:
    fragment_id = store.insert(
        "insert into visobj_fragments (homography, inliers) values (?, ?)",
        *(match.homography.astype("<f4").tobytes(), match.pairs.astype("<u2").tobytes()),
    )
    store.run_many(
        "insert into visobj_regions values (?, ?, ?, ?, null, ?, ?)",
        (
            (photos[side], fragment_id, side, photos[1 - side], match.score, outlines[side].astype("<f4").tobytes())
            for side in (0, 1)
        ),
    )


def matched_photos(store: Store, photos: Iterable[int]) -> list[int]:
    return store.column(f"select distinct other_photo from visobj_regions where photo_id {CHOSEN}", among(photos))


def regions_in(store: Store, photo_id: int) -> list[Region]:
    rows = store.run(
        "select fragment_id, prototype_id, own.present and other.present, score, outline from visobj_regions as regions"
        " join visobj_contents as own using (photo_id) join visobj_contents as other on other.photo_id = other_photo"
        " where regions.photo_id = ? order by fragment_id",
        photo_id,
    )
    return list(map(Region._make, rows))


def assign_regions(store: Store, photo_id: int, regions: Iterable[Region], prototype_id: int | None) -> None:
    store.run_many(
        "update visobj_regions set prototype_id = ? where photo_id = ? and fragment_id = ?",
        ((prototype_id, photo_id, region.fragment_id) for region in regions if region.prototype_id != prototype_id),
    )


def put_prototype(store: Store, prototype_id: int | None, photo_id: int, regions: list[Region], outline: Array) -> int:
    """With no id, a new one."""
    return store.value(
        "insert into visobj_prototypes (prototype_id, photo_id, fragments, polygon, score) values (?, ?, ?, ?, ?)"
        " on conflict do update set fragments = excluded.fragments, polygon = excluded.polygon, score = excluded.score"
        " returning prototype_id",
        *(prototype_id, photo_id, len(regions), json.dumps(to_list(outline), separators=(",", ":"))),
        round(max(region.score for region in regions), 3),
    )


def drop_prototypes(store: Store, prototypes: Iterable[int]) -> None:
    store.run(f"delete from visobj_prototypes where prototype_id {CHOSEN}", among(prototypes))


def clear_prototypes(store: Store) -> None:
    store.run("delete from visobj_prototypes")
    store.run("update visobj_regions set prototype_id = null")
    store.run("update visobj_identities set prototypes = 0")


def outlines_in(store: Store, photo_id: int) -> list[tuple[int, Array]]:
    rows = store.run("select prototype_id, polygon from visobj_prototypes where photo_id = ?", photo_id)
    return [(prototype_id, np.array(json.loads(polygon))) for prototype_id, polygon in rows]


def outlines_of_objects(store: Store) -> Iterator[tuple[bytes, int, Array]]:
    """Each sighting's photo digest, object and outline."""
    sql = (
        "select digest, object_id, polygon from visobj_prototypes join visobj_contents using (photo_id) where object_id"
    )
    return ((digest, object_id, np.array(json.loads(polygon))) for digest, object_id, polygon in store.run(sql))


def set_former_object(store: Store, prototype_id: int, object_id: int) -> None:
    store.run("update visobj_prototypes set former_object = ? where prototype_id = ?", object_id, prototype_id)


def prototypes_with(store: Store, column: str, values: Iterable[int]) -> list[Prototype]:
    """By prototype_id, photo_id or object_id."""
    return list(map(Prototype._make, store.run(f"{_PROTOTYPES} where {column} {CHOSEN}", among(values))))


def links(store: Store, prototypes: Iterable[int], min_fragments: int) -> list[tuple[int, Prototype]]:
    """Each of these prototypes with each that it shares a fragment with."""
    rows = store.run(
        f"select distinct own.prototype_id, {', '.join('far.' + field for field in Prototype._fields)}"
        " from visobj_regions as own"
        " join visobj_regions as other on other.photo_id = own.other_photo and other.fragment_id = own.fragment_id"
        " join visobj_prototypes as far on far.prototype_id = other.prototype_id"
        f" where own.prototype_id {CHOSEN} and far.fragments >= ?",
        *(among(prototypes), min_fragments),
    )
    return [(row[0], Prototype._make(row[1:])) for row in rows]


def object_size(store: Store, object_id: int) -> int:
    """In prototypes, when it was last settled; 0 if it has gone."""
    return store.value("select prototypes from visobj_identities where object_id = ?", object_id)


def has_gone(store: Store, object_id: int) -> bool:
    return store.value(
        "select not prototypes and merged_into is null from visobj_identities where object_id = ?", object_id
    )


def new_object(store: Store) -> int:
    return store.insert("insert into visobj_identities default values")


def assign_prototypes(store: Store, prototypes: Iterable[int], object_id: int | None) -> None:
    store.run(
        "update visobj_prototypes set former_object = coalesce(object_id, former_object), object_id = ?"
        f" where prototype_id {CHOSEN}",
        *(object_id, among(prototypes)),
    )


def settle_object(store: Store, object_id: int, merged_into: int | None = None) -> None:
    store.run(
        "update visobj_identities set merged_into = ?1,"
        " prototypes = (select count(*) from visobj_prototypes where object_id = ?2) where object_id = ?2",
        *(merged_into, object_id),
    )


def log(store: Store, event: str, object_id: int, photo_id: int | None = None, other: int | None = None) -> None:
    store.run(
        "insert into visobj_events (event, object_id, photo_id, other_object_id) values (?, ?, ?, ?)",
        *(event, object_id, photo_id, other),
    )
