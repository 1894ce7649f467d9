"""Fragments, prototypes and objects."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ..compiled import Array
from ..matching.verification import Match
from .database import CHOSEN, Store, among


class Region(NamedTuple):
    """One end of a fragment."""

    fragment_id: int
    prototype_id: int | None
    active: bool  # both photos are present
    support: float
    data: bytes

    @property
    def outline(self) -> Array:
        return outline_from(self.data)


class Prototype(NamedTuple):
    prototype_id: int
    photo_id: int
    fragments: int
    support: float
    object_id: int | None


class Link(NamedTuple):
    """A fragment, seen from one of its photos."""

    photo_id: int  # the other one
    fragment_id: int
    side: int
    support: float


_PROTOTYPES = f"select {', '.join(Prototype._fields)} from visobj_prototypes"


def outline_bytes(outline: Array) -> bytes:
    return outline.astype("<f4").tobytes()


def outline_from(data: bytes) -> Array:
    return np.frombuffer(bytearray(data), "<f4").reshape(-1, 2)


def put_fragment(store: Store, photos: tuple[int, int], outlines: tuple[Array, Array], match: Match) -> None:
    fragment_id = store.insert(
        "insert into visobj_fragments (homography, inliers) values (?, ?)",
        *(match.homography.astype("<f4").tobytes(), match.pairs.astype("<u2").tobytes()),
    )
    store.run_many(
        "insert into visobj_regions values (?, ?, ?, ?, null, null, ?, ?)",
        (
            (photos[side], fragment_id, side, photos[1 - side], match.support, outline_bytes(outlines[side]))
            for side in (0, 1)
        ),
    )


def matched_photos(store: Store, photos: Iterable[int]) -> list[int]:
    return store.column(f"select distinct other_photo from visobj_regions where photo_id {CHOSEN}", among(photos))


def links_from(store: Store, photo_id: int) -> list[Link]:
    """To photos that are present."""
    sql = "select other_photo, fragment_id, side, support from visobj_regions where photo_id = ? and prototype_id"
    return list(map(Link._make, store.run(sql, photo_id)))


def inliers_of(store: Store, link: Link) -> Array:
    """The keypoints of the photo that the link is seen from come first."""
    data = store.value("select inliers from visobj_fragments where fragment_id = ?", link.fragment_id)
    return np.frombuffer(data, "<u2").reshape(-1, 2)[:, :: -1 if link.side else 1].astype(np.int64, order="C")


def regions_in(store: Store, photo_id: int) -> list[Region]:
    rows = store.run(
        "select fragment_id, prototype_id, own.present and other.present, support, outline"
        " from visobj_regions as regions"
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
        "insert into visobj_prototypes (prototype_id, photo_id, fragments, outline, support) values (?, ?, ?, ?, ?)"
        " on conflict do update set fragments = excluded.fragments, outline = excluded.outline,"
        " support = excluded.support"
        " returning prototype_id",
        *(prototype_id, photo_id, len(regions), outline_bytes(outline)),
        max(region.support for region in regions),
    )


def drop_prototypes(store: Store, prototypes: Iterable[int]) -> None:
    store.run(f"delete from visobj_prototypes where prototype_id {CHOSEN}", among(prototypes))


def clear_prototypes(store: Store) -> set[int]:
    """Returns the photos whose sightings rested on them."""
    store.run("delete from visobj_prototypes")
    store.run("update visobj_regions set prototype_id = null")
    store.run("update visobj_identities set prototypes = 0")
    return set(store.column("select photo_id from visobj_places"))


def outlines_in(store: Store, photo_id: int) -> list[tuple[int, Array]]:
    rows = store.run("select prototype_id, outline from visobj_prototypes where photo_id = ?", photo_id)
    return [(prototype_id, outline_from(data)) for prototype_id, data in rows]


def set_former_object(store: Store, prototype_id: int, object_id: int) -> None:
    store.run("update visobj_regions set former_object = ? where prototype_id = ?", object_id, prototype_id)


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


def object_size(store: Store, object_id: int) -> int:
    """In prototypes, when it was last settled; 0 if it has gone."""
    return store.value("select prototypes from visobj_identities where object_id = ?", object_id)


def has_gone(store: Store, object_id: int) -> bool:
    return store.value(
        "select not prototypes and merged_into is null and name is null from visobj_identities where object_id = ?",
        object_id,
    )


def new_object(store: Store) -> int:
    return store.insert("insert into visobj_identities default values")


def assign_prototypes(store: Store, prototypes: Iterable[int], object_id: int | None) -> None:
    store.run(f"update visobj_prototypes set object_id = ? where prototype_id {CHOSEN}", object_id, among(prototypes))


def count_prototypes(store: Store, groups: Iterable[int]) -> None:
    store.run(
        "update visobj_identities as own"
        f" set prototypes = (select count(*) from visobj_prototypes where object_id = own.object_id)"
        f" where object_id {CHOSEN}",
        among(groups),
    )


def retire(store: Store, object_id: int, successor: int) -> None:
    store.run("update visobj_identities set merged_into = ? where object_id = ?", successor, object_id)


def renumber(store: Store, old: int, new: int) -> None:
    store.run("update visobj_prototypes set object_id = ? where object_id = ?", new, old)
    count_prototypes(store, (old, new))


def log(store: Store, event: str, object_id: int, photo_id: int | None = None, other: int | None = None) -> None:
    store.run(
        "insert into visobj_events (event, object_id, photo_id, other_object_id) values (?, ?, ?, ?)",
        *(event, object_id, photo_id, other),
    )
