"""Links through larger fragments: two photos of one desk match as a whole, and that also matches each thing on it."""

import numpy as np

from ..matching.homography import project
from ..polygons import hull, inside, overlap
from ..store import prototypes, ties
from ..store.fragments import outline_from
from ..store.ties import Pair
from .evidence import Evidence

LEAST_INLIERS = 6
AGREEING = 0.6  # of the inliers in either prototype, that are in both
SAME_PLACE = 0.4  # intersection over union


def settle_passages(evidence: Evidence) -> None:
    store, changes = evidence.store, evidence.changes
    changes.relinked |= ties.drop_passages(store, changes.dropped)
    for photo_id in sorted(changes.surveyed | prototypes.voting_photos(store, "photo_id", changes.led_anew)):
        before, after = ties.passages_from(store, photo_id), _passages(evidence, photo_id)
        if before != after:
            ties.put_passages(store, photo_id, after)
            changes.relinked |= {end for pair, _ in before.items() ^ after.items() for end in pair}


def _passages(evidence: Evidence, photo_id: int) -> dict[Pair, float]:
    here = [one for one in prototypes.in_photo(evidence.store, photo_id) if not one.overlay]
    outlines = {one.prototype_id: outline_from(one.lead_outline) for one in here}
    found: dict[Pair, float] = {}
    for large in here if len(here) > 1 else []:
        for end in evidence.voters(large.prototype_id):
            held = [
                (one.prototype_id, chosen)
                for one in here
                if one is not large
                and one.lead_area < end.area
                and np.count_nonzero(chosen := inside(outlines[one.prototype_id], end.points)) >= LEAST_INLIERS
            ]
            if not held:
                continue
            landed = project(end.map, end.points).astype(np.float32)
            there = [
                (far.prototype_id, outline := outline_from(far.lead_outline), inside(outline, landed))
                for far in prototypes.in_photo(evidence.store, end.region.other_photo)
                if not far.overlay
            ]
            for own, chosen in held:
                carried, count = hull(project(end.map, outlines[own])), np.count_nonzero(chosen)
                for other, outline, reached in there:
                    common = np.count_nonzero(chosen & reached)
                    if (
                        common >= max(LEAST_INLIERS, AGREEING * max(count, np.count_nonzero(reached)))
                        and overlap(carried, outline) > SAME_PLACE
                    ):
                        found[own, other] = max(found.get((own, other), 0), float(end.support * common / len(chosen)))
    return found
