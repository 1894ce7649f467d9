"""Links through larger fragments: two photos of one desk match as a whole, and that also matches each thing on it."""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from ..compiled import Array, brief, helper
from ..polygons import Polygons, hull, overlap
from ..store import fragments, prototypes, ties
from ..store.fragments import outline_from
from ..store.ties import Pair
from .evidence import LEADING, Evidence
from .ties import LEAST_BINDING

LEAST_INLIERS = 6
AGREEING = 0.5  # of the inliers in either prototype, that are in both
SAME_PLACE = 0.5  # intersection over union


class Leads(NamedTuple):
    """The prototypes of a photo, by the outlines of their leads, which seldom change."""

    ids: list[int]
    areas: Array
    outlines: Polygons


def settle_passages(evidence: Evidence) -> None:
    store, changes = evidence.store, evidence.changes

    @lru_cache(2048)
    def leads(photo_id: int) -> Leads:
        rows = prototypes.leads_in(store, photo_id, LEAST_BINDING)
        outlines = Polygons([outline_from(data) for _, _, data in rows])
        return Leads([row[0] for row in rows], np.array([row[1] for row in rows]), outlines)

    changes.relinked |= ties.drop_passages(store, changes.dropped)
    for photo_id in sorted(
        changes.surveyed | changes.photos | prototypes.voting_photos(store, "photo_id", changes.led_anew)
    ):
        before, after = ties.passages_from(store, photo_id), _passages(evidence, leads(photo_id), leads)
        if before != after:
            ties.put_passages(store, photo_id, after)
            changes.relinked |= {end for pair, _ in before.items() ^ after.items() for end in pair}


def _passages(evidence: Evidence, here: Leads, leads: Callable[[int], Leads]) -> dict[Pair, float]:
    found: dict[Pair, float] = {}
    least = here.areas.min(initial=np.inf)
    for position, large in enumerate(here.ids[:LEADING] if len(here.ids) > 1 else []):
        for end in evidence.voters(large):
            if (
                end.area <= least
                or end.support < 2 * LEAST_BINDING
                or len((there := leads(end.region.other_photo)).ids) < 2
            ):
                continue
            smaller = here.areas < end.area
            smaller[position] = False
            shared = _shared(here.outlines.holding(end.points), there.outlines.holding(end.landed), smaller).tolist()
            far, far_area = fragments.far_end(evidence.store, end.region) if shared else (0, 0)
            for row, column, count in shared:
                pair, support = (here.ids[row], there.ids[column]), end.support * count / len(end.points)
                is_smaller = pair[1] != far and there.areas[column] < far_area
                if is_smaller and support > found.get(pair, 0):
                    carried = hull(cv2.perspectiveTransform(here.outlines[row][None], end.map)[0])
                    if overlap(carried, there.outlines[column]) > SAME_PLACE:
                        found[pair] = support
    return found


def compile_kernels() -> None:
    held = Polygons([]).holding(np.zeros((1, 2), np.float32))
    _shared(held, held, np.zeros(0, bool))


@brief
def _shared(one: Array, other: Array, wanted: Array) -> Array:
    """Wanted rows of one with rows of the other, and the columns that are true in both, where those are enough."""
    found, count = np.empty((len(one) * len(other), 3), np.int64), 0
    for row in range(len(one)):
        own = _both(one, row, one, row) if wanted[row] else 0
        for column in range(len(other) if own >= LEAST_INLIERS else 0):
            common = _both(one, row, other, column)
            if common >= LEAST_INLIERS and common >= AGREEING * max(own, _both(other, column, other, column)):
                found[count, 0], found[count, 1], found[count, 2], count = row, column, common, count + 1
    return found[:count]


@helper
def _both(one: Array, row: int, other: Array, other_row: int) -> int:
    count = 0
    for n in range(one.shape[1]):
        count += one[row, n] & other[other_row, n]
    return count
