"""Fragments, and the regions at their two ends."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ..compiled import Array, brief
from ..matching.verification import Match
from ..packing import pack, planes_of
from .database import CHOSEN, Store, among

SMALL_STEP = 128  # added to each, so that those to either side of 0 have the same upper byte


class Region(NamedTuple):
    """One end of a fragment."""

    photo_id: int
    fragment_id: int
    side: int
    other_photo: int
    prototype_id: int | None
    support: float
    nature: str
    area: float
    outline: bytes
    map: bytes
    inliers: bytes


class Link(NamedTuple):
    """A fragment, seen from one of its photos."""

    photo_id: int  # the other one
    fragment_id: int
    side: int
    support: float


class Unjudged(NamedTuple):
    fragment_id: int
    photo_id: int
    other_photo: int
    outline: bytes
    other_outline: bytes
    homography: bytes
    inliers: bytes


_REGIONS = (
    f"select {', '.join(Region._fields)} from visobj_regions as regions cross join visobj_fragments using (fragment_id)"
)
FAR_REGION = "visobj_regions as other on other.photo_id = own.other_photo and other.fragment_id = own.fragment_id"
BOTH_PRESENT = (
    "(select present from visobj_contents where photo_id = regions.photo_id)"
    " and (select present from visobj_contents where photo_id = regions.other_photo)"
)
# Only the first frame of a witness is evidence.
_ACTIVE = (
    f"({BOTH_PRESENT} and regions.photo_id not in (select photo_id from visobj_repeats)"
    " and regions.other_photo not in (select photo_id from visobj_repeats))"
)


def outline_bytes(outline: Array) -> bytes:
    return outline.astype("<f4").tobytes()


def outline_from(data: bytes) -> Array:
    return np.frombuffer(bytearray(data), "<f4").reshape(-1, 2)


def map_from(data: bytes) -> Array:
    return np.frombuffer(data, "<f4").reshape(3, 3).astype(float)


def pairs_bytes(pairs: Array) -> bytes:
    """As steps from row to row, which are small in both photos: both count their keypoints from the top."""
    steps = np.diff(pairs.astype("<i2"), axis=0, prepend=np.int16(0)) + np.int16(SMALL_STEP)
    return pack(steps.view("<u4").ravel())


def pairs_from(data: bytes, side: int) -> Array:
    """The keypoints of that side come first."""
    return _summed_steps(planes_of(data, 4), side)


@brief
def _summed_steps(planes: Array, side: int) -> Array:
    pairs = np.empty((planes.shape[1], 2), np.int64)
    for end in range(2):
        number = np.int64(0)
        for n in range(len(pairs)):
            number += np.int16(planes[2 * end, n] + 256 * planes[2 * end + 1, n]) - SMALL_STEP
            pairs[n, end ^ side] = number
    return pairs


def put_fragment(store: Store, photos: tuple[int, int], outlines: tuple[Array, Array], match: Match) -> None:
    fragment_id = store.insert(
        "insert into visobj_fragments (homography, inliers) values (?, ?)",
        *(match.homography.astype("<f4").tobytes(), pairs_bytes(match.pairs)),
    )
    store.run_many(
        "insert into visobj_regions (photo_id, fragment_id, side, other_photo, support, outline)"
        " values (?, ?, ?, ?, ?, ?)",
        (
            (photos[side], fragment_id, side, photos[1 - side], match.support, outline_bytes(outlines[side]))
            for side in (0, 1)
        ),
    )


def count_brought_since(store: Store, photo_id: int) -> int:
    """The fragments that this photo and all later ones brought when they came."""
    return store.value("select count(*) from visobj_regions where photo_id >= ? and side = 0", photo_id)


def unjudged(store: Store, photo_id: int) -> list[Unjudged]:
    """Among the fragments that this photo brought when it came."""
    rows = store.run(
        "select own.fragment_id, own.photo_id, own.other_photo, own.outline, other.outline, homography, inliers"
        " from visobj_regions as own cross join visobj_fragments using (fragment_id)"
        f" cross join {FAR_REGION}"
        " where own.photo_id = ? and own.side = 0 and own.nature is null",
        photo_id,
    )
    return list(map(Unjudged._make, rows))


def put_judgements(store: Store, rows: Iterable[tuple[str, float | None, float, bytes, int, int]]) -> None:
    """Each is a nature, drift, area and map, and then the region's photo and fragment."""
    store.run_many(
        "update visobj_regions set nature = ?, drift = ?, area = ?, map = ? where photo_id = ? and fragment_id = ?",
        rows,
    )


def matched_photos(store: Store, photos: Iterable[int]) -> list[int]:
    return store.column(f"select distinct other_photo from visobj_regions where photo_id {CHOSEN}", among(photos))


def links_from(store: Store, photo_id: int) -> list[Link]:
    """To photos that are present. A watermark links nothing."""
    rows = store.run(
        "select other_photo, fragment_id, side, support from visobj_regions as regions"
        f" where photo_id = ? and nature != 'overlay' and {BOTH_PRESENT}",
        photo_id,
    )
    return list(map(Link._make, rows))


def inliers_of(store: Store, link: Link) -> Array:
    """The keypoints of the photo that the link is seen from come first."""
    return pairs_from(
        store.value("select inliers from visobj_fragments where fragment_id = ?", link.fragment_id), link.side
    )


def better_outlines(store: Store, photo_id: int, support: float) -> list[tuple[float, bytes]]:
    """The support and outline of the photo's regions that have more support than that, the best first."""
    return store.rows(
        "select support, outline from visobj_regions as regions"
        f" where photo_id = ? and support > ? and {BOTH_PRESENT} order by support desc, fragment_id",
        *(photo_id, support),
    )


def _regions(store: Store, condition: str, *parameters: object) -> list[Region]:
    return list(map(Region._make, store.run(f"{_REGIONS} where {condition}", *parameters)))


def unassigned(store: Store, photo_id: int) -> list[Region]:
    """Those that are evidence, and in no prototype yet."""
    return _regions(store, f"photo_id = ? and prototype_id is null and {_ACTIVE}", photo_id)


def lapsed(store: Store, photo_id: int) -> list[Region]:
    """Those that are still in a prototype, but evidence no more."""
    return _regions(store, f"photo_id = ? and prototype_id and not {_ACTIVE}", photo_id)


def assigned(store: Store, photo_id: int, most_support: float) -> list[Region]:
    return _regions(store, "photo_id = ? and prototype_id + 0 and support <= ?", photo_id, most_support)


def best_of(store: Store, prototype_id: int, count: int) -> list[Region]:
    return _regions(store, "prototype_id = ? order by support desc, fragment_id limit ?", prototype_id, count)


def region(store: Store, photo_id: int, fragment_id: int) -> Region:
    return _regions(store, "photo_id = ? and fragment_id = ?", photo_id, fragment_id)[0]


def assign(store: Store, regions: Iterable[tuple[int | None, int, int]]) -> None:
    """Each is a prototype, a photo and a fragment."""
    store.run_many("update visobj_regions set prototype_id = ? where photo_id = ? and fragment_id = ?", regions)


def far_end(store: Store, region: Region) -> tuple[int | None, float]:
    """The prototype and the area of the same fragment in the other photo."""
    sql = "select prototype_id, area from visobj_regions where photo_id = ? and fragment_id = ?"
    return store.rows(sql, region.other_photo, region.fragment_id)[0]


def sibling_outlines(store: Store, region: Region) -> list[bytes]:
    """Of the other fragments between the same two photos."""
    sql = "select outline from visobj_regions where photo_id = ? and other_photo = ? and fragment_id != ?"
    return store.column(sql, region.photo_id, region.other_photo, region.fragment_id)


def count_in(store: Store, prototype_id: int) -> int:
    return store.value("select count(*) from visobj_regions where prototype_id = ?", prototype_id)
