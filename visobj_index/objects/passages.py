"""Links through larger fragments: two photos of one desk match as a whole, and that also matches each thing on it."""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from ..compiled import Array, brief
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
            common, own, other = _common(here.outlines.holding(end.points), there.outlines.holding(end.landed))
            enough = common >= np.maximum(AGREEING * np.maximum(own[:, None], other), LEAST_INLIERS)
            enough[position] = False
            rows, columns = np.nonzero(enough)
            far, far_area = fragments.far_end(evidence.store, end.region) if len(rows) else (0, 0)
            for row, column in zip(rows.tolist(), columns.tolist()):
                pair, support = (
                    (here.ids[row], there.ids[column]),
                    end.support * int(common[row, column]) / len(end.points),
                )
                is_smaller = pair[1] != far and here.areas[row] < end.area and there.areas[column] < far_area
                if is_smaller and support > found.get(pair, 0):
                    carried = hull(cv2.perspectiveTransform(here.outlines[row][None], end.map)[0])
                    if overlap(carried, there.outlines[column]) > SAME_PLACE:
                        found[pair] = support
    return found


def compile_kernels() -> None:
    held = Polygons([]).holding(np.zeros((1, 2), np.float32))
    _common(held, held)


@brief
def _common(one: Array, other: Array) -> tuple[Array, Array, Array]:
    """For each row of one and each of the other, the columns that are true in both; and those true in each row."""
    common, own, theirs = np.zeros((len(one), len(other))), np.zeros(len(one)), np.zeros(len(other))
    for n in range(one.shape[1]):
        for column in range(len(other)):
            theirs[column] += other[column, n]
        for row in range(len(one)):
            if one[row, n]:
                own[row] += 1
                for column in range(len(other)):
                    common[row, column] += other[column, n]
    return common, own, theirs
