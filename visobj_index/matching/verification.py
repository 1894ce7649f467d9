"""Whether a set of inliers is a fragment. One false fragment can fuse two objects, so anything doubtful is refused."""

from dataclasses import dataclass

import numpy as np

from ..compiled import Array, brief, helper, kernel
from ..polygons import least_box, wrap
from .growth import Side, hamming

PLACE = 4.0  # px; inliers this near each other are one piece of evidence
TWIN = 1.5 * PLACE
STRAY = 6.0  # times the usual gap between inliers: one so far from the rest is chance, and would stretch the outline
MIN_WIDTH = 12.0  # px
MIN_FATNESS = 0.08  # width over length; an edge matches any other edge
RIVAL_MARGIN = 4  # bits
DISTINCTIVE_SHARE = 0.6  # of min_inliers, that must be left after the discount for rivals

MIN_DISTINCTIVENESS = 0.25  # below this it is a pattern that matched, not a thing
UNIQUE = 0.7  # the distinctiveness that counts in full
SAMPLED = 40  # inliers
HALF = 20  # places
SURE = 150  # places; more than this are less and less likely an accident, even in a pattern
Examined = tuple[Array, Array, Array, int, float]  # the fields of a match, but for its map. A weight of 0 refuses it


@dataclass(frozen=True, eq=False)
class Match:
    """A fragment, in the working pixels of its two photos."""

    pairs: Array  # (n, 2): the inliers, as numbers of keypoints
    homography: Array
    hull_a: Array
    hull_b: Array
    places: int  # distinct points among the inliers
    weight: float = 1.0  # less for each doubt: a repeating pattern, other colours, other light, a small patch

    @property
    def support(self) -> float:
        return self.places * self.weight


def score(support: float) -> float:
    """The one meaning of a score: one half at HALF matched places, and nearer 1 with more."""
    return round(support / (support + HALF), 4)


def support_for(score: float) -> float:
    return HALF * score / (1 - score)


def verified(a: Side, b: Side, inliers: Array, homography: Array, min_inliers: int) -> Match | None:
    """`inliers` has rows i, j, distance, in order of i."""
    return as_match(examine(a, b, inliers, min_inliers), homography)


def as_match(found: Examined, homography: Array) -> Match | None:
    return Match(found[0], homography, *found[1:]) if found[-1] else None


@kernel
def examine(a: Side, b: Side, inliers: Array, min_inliers: int) -> Examined:
    inliers = _in_company(a.regions, inliers)
    pairs, weight = np.empty((len(inliers), 2), np.int64), 0.0
    for n in range(len(inliers)):
        pairs[n, 0], pairs[n, 1] = inliers[n, 0], inliers[n, 1]
    hull_a, hull_b, places = hulls_and_places(a.regions, b.regions, pairs)
    if places >= min_inliers and not _is_sliver(hull_a) and not _is_sliver(hull_b):
        distinct = _distinctiveness(a, b, inliers)
        if distinct >= max(DISTINCTIVE_SHARE * min_inliers / places, MIN_DISTINCTIVENESS * min(1.0, SURE / places)):
            weight = min(1.0, distinct / UNIQUE)
    return pairs, hull_a, hull_b, places, weight


@brief
def hulls_and_places(regions_a: Array, regions_b: Array, pairs: Array) -> tuple[Array, Array, int]:
    points = np.empty((2, len(pairs), 2), np.float32)
    for n in range(len(pairs)):
        for axis in range(2):
            points[0, n, axis], points[1, n, axis] = regions_a[pairs[n, 0], axis], regions_b[pairs[n, 1], axis]
    return wrap(points[0]), wrap(points[1]), min(_places(points[0]), _places(points[1]))


@helper
def _places(points: Array) -> int:
    count = 0
    for n in range(len(points)):
        x, y, earlier = points[n, 0], points[n, 1], 0
        for other in range(max(0, n - 64), n):  # they run top to bottom, so a twin is never far back
            earlier += (x - points[other, 0]) ** 2 + (y - points[other, 1]) ** 2 < np.float32(PLACE**2)
        count += earlier == 0
    return count


@kernel
def _in_company(regions: Array, inliers: Array) -> Array:
    """The inliers that have two others near enough, at other places."""
    gaps, logs = np.empty(len(inliers)), 0.0
    for n in range(len(inliers)):
        x, y, nearest, second = regions[inliers[n, 0], 0], regions[inliers[n, 0], 1], 1e8, 1e8
        for step in (-1, 1):
            other = n + step
            while 0 <= other < len(inliers) and (y - regions[inliers[other, 0], 1]) ** 2 < second:
                square = (x - regions[inliers[other, 0], 0]) ** 2 + (y - regions[inliers[other, 0], 1]) ** 2
                if square > PLACE**2:
                    nearest, second = min(nearest, square), min(second, max(nearest, square))
                other += step
        gaps[n] = np.sqrt(second)
        logs += np.log(gaps[n])
    kept, count = np.empty_like(inliers), 0
    for n in range(len(inliers)):
        kept[count, 0], kept[count, 1], kept[count, 2] = inliers[n, 0], inliers[n, 1], inliers[n, 2]
        count += gaps[n] <= STRAY * np.exp(logs / len(inliers))
    return kept[:count]


@helper
def _is_sliver(outline: Array) -> bool:
    width, length = least_box(outline)
    return width < max(MIN_WIDTH, MIN_FATNESS * length)


@helper
def _distinctiveness(a: Side, b: Side, inliers: Array) -> float:
    """Leaves, grilles and letters fit some map by chance. So an inlier counts less for each rival that is as like.

    Rivals count in the photo that has fewer: a thing that is there many times is still unique in the other.
    """
    total, count = 0.0, min(len(inliers), SAMPLED)
    for step in range(count):
        n = step * len(inliers) // count
        i, j, limit = inliers[n, 0], inliers[n, 1], inliers[n, 2] + RIVAL_MARGIN
        rivals = _rivals(a, i, b, j, limit)
        total += 1 / (1 + (min(rivals, _rivals(b, j, a, i, limit)) if rivals else 0))
    return total / count


@helper
def _rivals(a: Side, i: int, b: Side, j: int, limit: int) -> int:
    count, x, y = 0, b.regions[j, 0], b.regions[j, 1]
    for k in range(len(b.regions)):
        count += hamming(a, i, b, k) <= limit
    for step in (-1, 1):  # but for itself and its twins, which are next to it from top to bottom
        k = j if step > 0 else j - 1
        while 0 <= k < len(b.regions) and abs(b.regions[k, 1] - y) <= TWIN:
            is_twin = (b.regions[k, 0] - x) ** 2 + (b.regions[k, 1] - y) ** 2 <= TWIN**2
            count, k = count - (is_twin and hamming(a, i, b, k) <= limit), k + step
    return count
