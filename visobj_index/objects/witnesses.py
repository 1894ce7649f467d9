"""Copies, re-encodes and the frames of a burst are one witness, for which its first frame speaks."""

import heapq
from collections.abc import Iterable
from datetime import datetime

from ..store import repeats
from ..store.database import Store
from ..store.repeats import Repeat

MOST_DRIFT = 0.12  # of the frame: the shake of a hand during a burst
UNTIMED_DRIFT = 0.05  # of the frame. Without times, only the pixels say that two photos are one shot
BURST_SECONDS = 30
BUSY_SECONDS = 10  # for this long, things may move in the frame; after it, someone has moved them
STILL_SECONDS = 600  # after this, the same picture is a new visit: a meter, from the same spot


def settle_witnesses(store: Store, photos: Iterable[int]) -> set[int]:
    """Follow the arrival, loss or return of some photos. Returns those that now stand otherwise in a witness."""
    queue = sorted({later for photo_id in photos for later in (photo_id, *repeats.later_frames(store, photo_id))})
    changed, last = set(), None
    while queue:
        if (photo_id := heapq.heappop(queue)) != last and (repeat := _repeat(store, photo_id)) != repeats.repeat_of(
            store, photo_id
        ):
            repeats.put_repeat(store, photo_id, repeat)
            changed.add(photo_id)
            for later in repeats.later_frames(store, photo_id):
                heapq.heappush(queue, later)
        last = photo_id
    return changed


def _repeat(store: Store, photo_id: int) -> Repeat | None:
    """Drift and time count from the witness's first frame, or a slow pan would chain into one."""
    found = []
    for other, nature, step in repeats.earlier_frames(store, photo_id):
        first, _, drift = repeats.repeat_of(store, other) or (other, other, 0.0)
        if is_one_shot(store, first, photo_id, nature, drift + step):
            found.append(Repeat(first, other, drift + step))
    return min(found, key=lambda repeat: (repeat.first, repeat.drift, repeat.via), default=None)


def is_one_shot(store: Store, one: int, other: int, nature: str, drift: float) -> bool:
    seconds = seconds_between(store, one, other)
    if seconds is not None and seconds <= BURST_SECONDS:
        return drift < MOST_DRIFT and (nature == "copy" or seconds <= BUSY_SECONDS)
    return nature == "copy" and drift < UNTIMED_DRIFT and (seconds or 0) <= STILL_SECONDS


def seconds_between(store: Store, one: int, other: int) -> float | None:
    """By EXIF alone: a file's own time is that of the last copying."""
    start, end = repeats.exif_time(store, one), repeats.exif_time(store, other)
    return abs(datetime.fromisoformat(end) - datetime.fromisoformat(start)).total_seconds() if start and end else None
