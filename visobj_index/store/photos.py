"""Each distinct photo's features, and the segments that index them."""

from typing import NamedTuple

import numpy as np

from .. import versions
from ..compiled import Array
from ..extraction import Features
from ..features.keypoints import Keypoints, centres_in
from ..features.view import Layout, View
from ..retrieval.forest import DIMENSIONS
from .contours import put_parts
from .database import CHOSEN, Store, among


class SegmentRow(NamedTuple):
    name: str
    first_photo: int
    last_photo: int
    tier: int


def next_photo_id(store: Store) -> int:
    return (store.value("select seq from sqlite_sequence where name = 'visobj_contents'") or 0) + 1


def state(store: Store) -> object:
    """It differs once photos or examples have come or been forgotten, and not after other writes."""
    counts = store.rows("select (select count(*) from visobj_contents), count(*), max(example_id) from visobj_examples")
    return next_photo_id(store), counts, store.meta("generation")


def photo_with(store: Store, digest: bytes) -> int | None:
    return store.value("select photo_id from visobj_contents where digest = ?", digest)


def put_photo(store: Store, photo_id: int, digest: bytes, features: Features) -> None:
    """It counts as present once a file is recorded with it."""
    view, keypoints = features.view, features.view.keypoints
    store.run(
        "insert into visobj_contents values (?, ?, 0, ?, ?, ?, ?, ?, ?)",
        *(photo_id, digest, *view.size, features.taken_at),
        *(versions.FEATURES, len(keypoints), features.vector.tobytes()),
    )
    store.run(
        "insert into visobj_keypoints values (?, ?, ?, ?, ?)",
        photo_id,
        *keypoints.size,
        view.thumbnail,
        keypoints.to_bytes(),
    )
    if features.contours is not None:
        put_parts(store, photo_id, features.contours)


class PackedView(NamedTuple):
    """A view as it is stored. Any thread, or another machine, can unpack it."""

    size: tuple[int, int]
    working_size: tuple[int, int]
    thumbnail: bytes
    keypoints: bytes

    def unpacked(self) -> View:
        return View(self.size, Keypoints.from_bytes(self.working_size, self.keypoints), self.thumbnail)


def packed_view_of(store: Store, photo_id: int) -> PackedView:
    (row,) = store.rows(
        "select photo.width, photo.height, working.width, working.height, thumbnail, data"
        " from visobj_keypoints as working join visobj_contents as photo using (photo_id) where photo_id = ?",
        photo_id,
    )
    return PackedView(row[:2], row[2:4], *row[4:])


def view_of(store: Store, photo_id: int) -> View:
    return packed_view_of(store, photo_id).unpacked()


def layout_of(store: Store, photo_id: int) -> Layout:
    packed = packed_view_of(store, photo_id)
    return Layout(packed.size, packed.working_size, centres_in(packed.keypoints))


def absent(store: Store) -> set[int]:
    return set(store.column("select photo_id from visobj_contents where not present"))


def digests(store: Store) -> dict[int, bytes]:
    return dict(store.run("select photo_id, digest from visobj_contents order by photo_id"))


def without_files(store: Store) -> list[int]:
    return store.column(
        "select photo_id from visobj_contents as photo"
        " where not present and not exists (select 1 from visobj_files where photo_id = photo.photo_id)"
    )


def forget(store: Store, photo_ids: list[int]) -> None:
    """They must be absent already, so that no prototype rests on them."""
    chosen = among(photo_ids)
    ends = store.rows(f"select other_photo, fragment_id from visobj_regions where photo_id {CHOSEN}", chosen)
    store.run_many("delete from visobj_regions where photo_id = ? and fragment_id = ?", ends)
    store.run_many("delete from visobj_fragments where fragment_id = ?", (end[1:] for end in ends))
    for table in ("regions", "placements", "keypoints", "contents"):
        store.run(f"delete from visobj_{table} where photo_id {CHOSEN}", chosen)
    store.run(f"update visobj_events set photo_id = null where photo_id {CHOSEN}", chosen)


def clear(store: Store) -> None:
    """Forget every photo. The paths of those that were present stay, marked so that a scan reads them again."""
    for table in ("contents", "keypoints", "segments", "fragments", "regions", "placements", "repeats"):
        store.run(f"delete from visobj_{table}")
    store.run("delete from visobj_files where status = 'missing'")
    store.run("update visobj_files set status = 'failed', photo_id = null, retry = 'always'")


def summaries(store: Store, first: int, last: int) -> tuple[Array, Array, Array]:
    """The ids, keypoint counts and vectors of a run of photos."""
    rows = store.rows(
        "select photo_id, keypoint_count, vector from visobj_contents where photo_id between ? and ? order by photo_id",
        *(first, last),
    )
    photo_ids, counts = (np.array([row[column] for row in rows], np.int64) for column in (0, 1))
    return photo_ids, counts, np.frombuffer(b"".join(row[2] for row in rows), np.int8).reshape(-1, DIMENSIONS)


def segments(store: Store) -> list[SegmentRow]:
    return list(map(SegmentRow._make, store.run("select * from visobj_segments order by first_photo")))


def drop_segments(store: Store, first_photo: int, last_photo: int) -> None:
    store.run("delete from visobj_segments where first_photo between ? and ?", first_photo, last_photo)


def put_segment(store: Store, row: SegmentRow) -> None:
    store.run("insert into visobj_segments values (?, ?, ?, ?)", *row)


def is_present(store: Store, photo_id: int) -> bool:
    return bool(store.value("select present from visobj_contents where photo_id = ?", photo_id))
