"""How two prototypes of one photo stand to each other: whether one lies in the other, and whether they move as one."""

import cmath
from itertools import combinations

import cv2

from ..polygons import area, common_area
from ..store import prototypes, relations
from ..store.fragments import outline_from
from ..store.prototypes import Prototype
from ..store.relations import Relation
from .evidence import End, Evidence, meet
from .prototypes import peers

TOUCHING, WITHIN = 0.1, 0.6  # of the small one's inliers
ASKED = 4  # fragments of the large one
COVERED = 0.5  # of the small one, by a fragment that has a say on it
LEAST_INLIERS = 3
HOLE = 0.25  # of the inliers that so much of the fragment's area should hold
PARALLAX = 0.3  # of their distance: how far two pieces of one solid scene shift against each other


class Figure:
    """A prototype, ready to be compared with the others of its photo."""

    def __init__(self, evidence: Evidence, prototype: Prototype) -> None:
        self.id, self.voters = prototype.prototype_id, evidence.voters(prototype.prototype_id)
        self.outline = outline_from(prototype.outline)
        self.area, self.box, self.asked = area(self.outline), cv2.boundingRect(self.outline), peers(self.voters[:ASKED])
        self.by_photo = {end.region.other_photo: end for end in reversed(self.voters)}


def settle_relations(evidence: Evidence, photo_id: int) -> None:
    here = sorted(prototypes.in_photo(evidence.store, photo_id), key=lambda one: (one.fill, one.lead))
    pairs = combinations([Figure(evidence, one) for one in here] if len(here) > 1 else [], 2)
    relations.put_relations(evidence.store, photo_id, [found for pair in pairs if (found := _relation(*pair))])


def _relation(small: Figure, large: Figure) -> Relation | None:
    within, fixed, holes, share = False, 0, 0, 0.0
    if meet(small.box, large.box) and (inner := small.voters[0].share_in(large.outline)) > TOUCHING:
        within, share = inner > WITHIN, large.voters[0].share_in(small.outline)
        for end in large.asked:
            if (common := common_area(end.outline, small.outline)) > COVERED * small.area:
                count, expected = end.count_in(small.outline), len(end.points) * common / end.area
                is_hole = expected >= LEAST_INLIERS and count < HOLE * expected
                holes, fixed = holes + is_hole, fixed + (not is_hole and count >= LEAST_INLIERS)
    shared = small.by_photo.keys() & large.by_photo.keys()
    votes = sum(1 if _together(small.by_photo[photo], large.by_photo[photo]) else -1 for photo in shared)
    motion = (votes > 0) - (votes < 0)
    return (
        Relation(small.id, large.id, within, fixed, holes, motion, share)
        if motion or fixed or holes or within
        else None
    )


def _together(one: End, other: End) -> bool:
    (here_a, there_a, turn_a), (here_b, there_b, turn_b) = one.motion, other.motion
    if not turn_a or not turn_b or abs(cmath.log(turn_a / turn_b)) > 1.5 * PARALLAX:
        return False
    size = max(one.area**0.5 * abs(turn_a), other.area**0.5 * abs(turn_b))
    shift = there_a - there_b - (here_a - here_b) * (turn_a + turn_b) / 2
    return abs(shift) < PARALLAX * max(abs(there_a - there_b), size / 2)
