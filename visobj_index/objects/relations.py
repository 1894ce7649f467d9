"""How two prototypes of one photo stand to each other: whether one lies in the other, and whether they move as one."""

import cmath

from ..polygons import area, common_area
from ..store import prototypes, relations
from ..store.fragments import outline_from
from ..store.relations import Relation
from .evidence import End, Evidence
from .prototypes import peers

WITHIN = 0.6  # of the small one's inliers
ASKED = 4  # fragments of the large one
COVERED = 0.5  # of the small one, by a fragment that has a say on it
LEAST_INLIERS = 3
HOLE = 0.25  # of the inliers that so much of the fragment's area should hold
PARALLAX = 0.3  # of their distance: how far two pieces of one solid scene shift against each other


def settle_relations(evidence: Evidence, photo_id: int) -> None:
    here = prototypes.in_photo(evidence.store, photo_id)
    outlines = {one.prototype_id: outline_from(one.outline) for one in here}
    found = []
    for small in here if len(here) > 1 else []:
        outline, own = outlines[small.prototype_id], evidence.voters(small.prototype_id)
        for large in here:
            if (large.fill, large.lead) <= (small.fill, small.lead):
                continue
            voters, within, fixed, holes, share = evidence.voters(large.prototype_id), False, 0, 0, 0.0
            if common_area(outline, outlines[large.prototype_id]):
                within, share = own[0].share_in(outlines[large.prototype_id]) > WITHIN, voters[0].share_in(outline)
                for end in peers(voters[:ASKED]):
                    if (common := common_area(end.outline, outline)) > COVERED * area(outline):
                        count, expected = end.count_in(outline), len(end.points) * common / end.area
                        is_hole = expected >= LEAST_INLIERS and count < HOLE * expected
                        holes, fixed = holes + is_hole, fixed + (not is_hole and count >= LEAST_INLIERS)
            if (motion := _motion(own, voters)) or fixed or holes or within:
                found.append(Relation(small.prototype_id, large.prototype_id, within, fixed, holes, motion, share))
    relations.put_relations(evidence.store, photo_id, found)


def _motion(ones: list[End], others: list[End]) -> int:
    """By the photos that show both: 1 if they mostly keep their places against each other, -1 if mostly not."""
    best = {end.region.other_photo: end for end in reversed(others)}
    votes = sum(1 if _together(one, other) else -1 for one in ones if (other := best.pop(one.region.other_photo, None)))
    return (votes > 0) - (votes < 0)


def _together(one: End, other: End) -> bool:
    (here_a, there_a, turn_a), (here_b, there_b, turn_b) = one.motion, other.motion
    if not turn_a or not turn_b or abs(cmath.log(turn_a / turn_b)) > 1.5 * PARALLAX:
        return False
    size = max(one.area**0.5 * abs(turn_a), other.area**0.5 * abs(turn_b))
    shift = there_a - there_b - (here_a - here_b) * (turn_a + turn_b) / 2
    return abs(shift) < PARALLAX * max(abs(there_a - there_b), size / 2)
