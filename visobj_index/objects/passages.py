"""Links through larger fragments: two photos of one desk match as a whole, and that also matches each thing on it."""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..compiled import Array
from ..matching.homography import project
from ..polygons import Polygons, hull, overlap
from ..store import fragments, prototypes, ties
from ..store.fragments import outline_from
from ..store.ties import Pair
from .evidence import Evidence

LEAST_INLIERS = 6
AGREEING = 0.6  # of the inliers in either prototype, that are in both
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
        rows = prototypes.leads_in(store, photo_id)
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
    for position, large in enumerate(here.ids if len(here.ids) > 1 else []):
        for end in evidence.voters(large):
            if end.area <= least or len((there := leads(end.region.other_photo)).ids) < 2:
                continue
            held = here.outlines.holding(end.points)
            counts = held.sum(axis=1) * (here.areas < end.area)
            counts[position] = 0
            if not len(chosen := np.flatnonzero(counts >= LEAST_INLIERS)):
                continue
            reached = there.outlines.holding(end.landed)
            common = held[chosen].astype(np.float32) @ reached.T.astype(np.float32)
            needed = np.maximum(AGREEING * np.maximum(counts[chosen, None], reached.sum(axis=1)), LEAST_INLIERS)
            rows, columns = np.nonzero(common >= needed)
            far, far_area = fragments.far_end(evidence.store, end.region) if len(rows) else (0, 0)
            for row, column in zip(rows.tolist(), columns.tolist()):
                own, other = int(chosen[row]), there.ids[column]
                if other != far and there.areas[column] < far_area:
                    carried, pair = hull(project(end.map, here.outlines[own])), (here.ids[own], other)
                    if overlap(carried, there.outlines[column]) > SAME_PLACE:
                        found[pair] = max(found.get(pair, 0), end.support * int(common[row, column]) / len(end.points))
    return found
