"""The outline of a sighting: which prototype gives it, and what the other views of its object add."""

import cv2
import numpy as np

from ..compiled import Array, brief
from ..matching.homography import transfer
from ..polygons import area, clip, consensus, hull, share_within, wrap
from ..store import prototypes
from ..store.fragments import outline_from
from ..store.prototypes import Prototype
from .evidence import VOTERS, End, Evidence

OTHER_VIEWS = 6
REACHING = 0.24  # the outline goes as far out as this share of the views do
LEAST_SEEN_TWICE = 12  # inliers, for an outline of their own
MOST_GAIN = 4  # times its own area; more is a map that has run wild
SAME_PLACE = 0.3  # of the smaller outline


def frame_of(evidence: Evidence, photo_id: int) -> Array:
    width, height = evidence.layout(photo_id).size
    return hull(np.array([[0, 0], [width - 1, 0], [width - 1, height - 1], [0, height - 1]]))


def carried_back(end: End, outline: Array, frame: Array) -> Array | None:
    """From the other photo of a fragment to the frame of this one."""
    carried = _in_front(cv2.invert(end.map)[1], outline)
    kept = wrap(clip(wrap(carried), frame))
    return kept if area(kept) else None


@brief
def _in_front(model: Array, outline: Array) -> Array:
    """Where its corners go, or nothing if the map takes it across the horizon."""
    carried, sides = np.empty((len(outline), 2), np.float32), 0.0
    for n in range(len(outline)):
        carried[n, 0], carried[n, 1], _local = transfer(model, outline[n, 0], outline[n, 1])
        sides += np.sign(model[2, 0] * outline[n, 0] + model[2, 1] * outline[n, 1] + model[2, 2])
    return carried[: len(outline) if abs(sides) == len(outline) else 0]


def typical(here: list[Prototype]) -> list[Prototype]:
    """Of one object's prototypes at one place, the one that many photos match.

    The best supported may rest on a single photo, in which the thing stands beside the same neighbour.
    """

    def rank(one: Prototype) -> tuple[float, int]:
        return min(one.fragments, VOTERS) ** 2 * one.support, one.lead

    return [
        one
        for one in here
        if one.object_id
        and not any(
            other.object_id == one.object_id
            and other.seen_as == one.seen_as
            and rank(other) > rank(one)
            and share_within(outline_from(one.outline), outline_from(other.outline)) > SAME_PLACE
            for other in here
        )
    ]


def completed(evidence: Evidence, prototype: Prototype, frame: Array) -> Array:
    """Keypoints stop short of a thing's edge, and glare hides some, but in each view at other places."""
    far = prototypes.far_ends(evidence.store, prototype)
    voters = evidence.voters(prototype.prototype_id)
    voters = [end for end in voters if far[end.region.fragment_id].object_id == prototype.object_id]
    views = [_seen_twice(voters, outline_from(prototype.outline))]
    for end in voters:
        if len(views) <= OTHER_VIEWS:
            carried = carried_back(end, outline_from(far[end.region.fragment_id].lead_outline), frame)
            if carried is not None and area(carried) < MOST_GAIN * area(views[0]):
                views.append(carried)
    return consensus(views, REACHING)


def _seen_twice(voters: list[End], otherwise: Array) -> Array:
    """What only one other photo matches may be a neighbour, or the background."""
    if len(voters) > 1:
        numbers, points = (np.concatenate(some) for some in zip(*((end.pairs[:, 0], end.points) for end in voters)))
        twice = points[np.bincount(numbers)[numbers] > 1]
        if len(twice) >= LEAST_SEEN_TWICE and area(outline := hull(twice)):
            return outline
    return otherwise
