"""How two prototypes of one photo stand to each other: whether one lies in the other, and whether they move as one."""

import cmath
import math
from collections.abc import Callable
from functools import partial
from itertools import combinations

import cv2

from ..polygons import area, common_area
from ..store import prototypes, relations
from ..store.fragments import outline_from
from ..store.prototypes import Prototype
from ..store.relations import Relation
from .evidence import LEADING, End, Evidence, meet
from .paper import Paper
from .prototypes import peers

TOUCHING, WITHIN = 0.1, 0.6  # of the small one's inliers
ASKED = 4  # fragments of the large one
COVERED = 0.5  # of the small one, by a fragment that has a say on it
LEAST_INLIERS = 3
HOLE = 0.25  # of the inliers that so much of the fragment's area should hold
SAME_TURN = 0.15
PARALLAX = 0.3  # of their distance: how far two pieces of one solid scene shift against each other


class Figure:
    """A prototype, ready to be compared with the others of its photo."""

    def __init__(self, evidence: Evidence, prototype: Prototype) -> None:
        self.id, self.voters = prototype.prototype_id, evidence.voters(prototype.prototype_id)
        self.outline = outline_from(prototype.outline)
        self.area, self.box, self.asked = area(self.outline), cv2.boundingRect(self.outline), peers(self.voters[:ASKED])
        self.is_print = prototype.is_print
        self.by_photo = {end.region.other_photo: end for end in reversed(self.voters)}


def settle_relations(evidence: Evidence, photo_id: int) -> None:
    here, found = prototypes.in_photo(evidence.store, photo_id), []
    if len(here) > 1:
        leading = {one.prototype_id for rank, one in enumerate(here) if rank < LEADING or one.overlay}
        paper = partial(evidence.paper, photo_id)  # it takes the thumbnail, and only print needs it
        figures = [Figure(evidence, one) for one in sorted(here, key=lambda one: (one.fill, one.lead))]
        pairs = (pair for pair in combinations(figures, 2) if pair[0].id in leading or pair[1].id in leading)
        found = list(filter(None, (_relation(small, large, paper) for small, large in pairs)))
    relations.put_relations(evidence.store, photo_id, found)


def _relation(small: Figure, large: Figure, paper: Callable[[], Paper]) -> Relation | None:
    within, fixed, holes, share = False, 0, 0, 0.0
    if meet(small.box, large.box) and (inner := small.voters[0].share_in(large.outline)) > TOUCHING:
        within, share = inner > WITHIN, large.voters[0].share_in(small.outline)
        for end in large.asked:
            if (common := common_area(end.outline, small.outline)) > COVERED * small.area:
                count, expected = end.count_in(small.outline), len(end.points) * common / end.area
                is_hole = expected >= LEAST_INLIERS and count < HOLE * expected
                holes, fixed = holes + is_hole, fixed + (not is_hole and count >= LEAST_INLIERS)
    shared = [(small.by_photo[photo], large.by_photo[photo]) for photo in small.by_photo.keys() & large.by_photo.keys()]
    votes = sum(1 if _together(*ends) else -1 for ends in shared)
    motion = (votes > 0) - (votes < 0)
    # The foot of a receipt slides down as the list grows, but it never turns against the head.
    prints = small.is_print, large.is_print
    if (all(prints) or (any(prints) and _are_level(shared))) and paper().holds(small.box, large.box):
        holes, motion = 0, max(motion, 0)
    else:
        prints = False, False
    found = Relation(small.id, large.id, within, fixed, holes, motion, *prints, share)
    return found if any(found[2:-1]) else None


def _are_level(shared: list[tuple[End, End]]) -> bool:
    """By the photo that matches both best. Print gives many faint fragments, at any angle."""
    best = max(shared, key=lambda ends: (min(end.support for end in ends), ends[0].rank), default=None)
    return not best or _turn_between(*best) < SAME_TURN


def _turn_between(one: End, other: End) -> float:
    """In radians, with the log of the zoom."""
    turn_a, turn_b = one.motion[2], other.motion[2]
    return abs(cmath.log(turn_a / turn_b)) if turn_a and turn_b else math.inf


def _together(one: End, other: End) -> bool:
    (here_a, there_a, turn_a), (here_b, there_b, turn_b) = one.motion, other.motion
    if _turn_between(one, other) > 1.5 * PARALLAX:
        return False
    size = max(one.area**0.5 * abs(turn_a), other.area**0.5 * abs(turn_b))
    shift = there_a - there_b - (here_a - here_b) * (turn_a + turn_b) / 2
    return abs(shift) < PARALLAX * max(abs(there_a - there_b), size / 2)
