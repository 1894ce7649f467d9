"""Which photos repeat an earlier one, and so are one witness with it."""

from collections.abc import Iterable
from typing import NamedTuple

from .database import CHOSEN, Store, among
from .fragments import BOTH_PRESENT


class Repeat(NamedTuple):
    first: int
    via: int
    drift: float


def repeat_of(store: Store, photo_id: int) -> Repeat | None:
    rows = store.rows("select first, via, drift from visobj_repeats where photo_id = ?", photo_id)
    return Repeat._make(rows[0]) if rows else None


def put_repeat(store: Store, photo_id: int, repeat: Repeat | None) -> None:
    store.run("delete from visobj_repeats where photo_id = ?", photo_id)
    if repeat:
        store.run("insert into visobj_repeats values (?, ?, ?, ?)", photo_id, *repeat)


def earlier_frames(store: Store, photo_id: int) -> list[tuple[int, str, float]]:
    """The earlier photos that nearly coincide with this one, with the nature and drift of each fragment."""
    return store.rows(
        "select other_photo, nature, drift from visobj_regions as regions"
        f" where photo_id = ? and other_photo < photo_id and drift is not null and {BOTH_PRESENT}",
        photo_id,
    )


def first_frame(store: Store, photo_id: int) -> int:
    return store.value("select first from visobj_repeats where photo_id = ?", photo_id) or photo_id


def coinciding(store: Store, photo_id: int) -> list[tuple[int, int, str, float]]:
    """All photos that nearly coincide with this one, with each fragment, its nature and its drift."""
    sql = "select other_photo, fragment_id, nature, drift from visobj_regions where photo_id = ? and drift is not null"
    return store.rows(sql, photo_id)


def later_frames(store: Store, photo_id: int) -> list[int]:
    sql = "select other_photo from visobj_regions where photo_id = ? and other_photo > photo_id and drift is not null"
    return store.column(sql, photo_id)


def coinciding_fragment(store: Store, photo_id: int, other: int) -> int:
    return store.value(
        "select fragment_id from visobj_regions where photo_id = ? and other_photo = ? and drift is not null"
        " order by drift, fragment_id",
        *(photo_id, other),
    )


def followers(store: Store, photo_id: int) -> list[int]:
    return store.column("select photo_id from visobj_repeats where via = ?", photo_id)


def first_frames(store: Store, photos: Iterable[int]) -> list[int]:
    """Of those photos that are repeats."""
    return store.column(f"select distinct first from visobj_repeats where photo_id {CHOSEN} order by 1", among(photos))


def exif_time(store: Store, photo_id: int) -> str | None:
    return store.value("select taken_at from visobj_contents where photo_id = ?", photo_id)


def copies_among(store: Store, photos: Iterable[int]) -> set[int]:
    """Those that show just what an earlier frame shows."""
    sql = "select photo_id from visobj_repeats cross join visobj_regions using (photo_id)"
    return set(store.column(f"{sql} where photo_id {CHOSEN} and other_photo = via and nature = 'copy'", among(photos)))
