"""The geometric matcher: every region that two photos share under one map, outlined by its convex hull."""

from dataclasses import dataclass

import cv2
import numpy as np

from ..compiled import Array, kernel
from ..features.keypoints import Keypoints
from ..polygons import area, common_area, hull
from ..settings import Settings
from .correspondences import correspond, local_maps
from .growth import CELL, Side, grow, side
from .homography import project
from .seeds import local_seeds
from .triangles import triangle_seeds
import os
SEEDERS = {"local": local_seeds, "triangles": triangle_seeds}
MAX_FAILURES = int(os.environ.get("FAILS", 8))  # seeds come best first, so after this many false ones the rest are false too
MAX_FRAGMENTS = 64
PLACE = 4  # px; inliers this near each other are one piece of evidence
MIN_WIDTH = 12  # px
MIN_FATNESS = float(os.environ.get("FAT", 0.08))  # width over length; an edge matches any other edge
MAX_TILT = 6.0
STRAY = float(os.environ.get("STRAY", 6))
BEND = float(os.environ.get("BEND", 0.25))
EVID = float(os.environ.get("EVID", 6))


@dataclass(frozen=True)
class Match:
    """A fragment, in the working pixels of its two photos."""

    pairs: Array  # (n, 2): the inliers, as numbers of keypoints
    homography: Array
    hull_a: Array
    hull_b: Array
    places: int  # distinct points among the inliers

    @property
    def score(self) -> float:
        """One half at 20 places, and nearer 1 with more."""
        return self.places / (self.places + 20)


def match_geometric(a: Keypoints, b: Keypoints, settings: Settings) -> list[Match]:
    """The fragments of two photos, the best supported first."""
    pairs = correspond(a, b)
    seeds = SEEDERS[settings.seeds](local_maps(a.regions, b.regions, pairs))
    if not len(seeds):
        return []
    sides = side(a), side(b)
    matches: list[Match] = []
    spent, failures = np.zeros(len(pairs), bool), 0
    while len(seeds) and failures < MAX_FAILURES and len(matches) < MAX_FRAGMENTS:
        seed = seeds[0][seeds[0] >= 0]
        spent[seed] = True
        if match := _verified(*sides, *grow(*sides, pairs[seed]), settings.min_inliers):
            matches.append(match)
            spent |= _occupied(*sides, match, pairs)
        else:
            failures += 1
        seeds = seeds[~spent[seeds[:, 0]]]
    return _distinct(*sides, matches)


def _verified(a: Side, b: Side, inliers: Array, homography: Array, min_inliers: int) -> Match | None:
    """One false fragment can fuse two objects, so anything doubtful is refused."""
    if len(inliers) < min_inliers:
        return None
    points = a.regions[inliers[:, 0], :2]
    gaps = _gaps(points)
    inliers = inliers[gaps <= max(STRAY * np.median(gaps), 40)]
    match = _outlined(a, b, inliers[:, :2], homography)
    if match.places < min_inliers or _is_sliver(match.hull_a) or _is_sliver(match.hull_b):
        return None
    if match.places < 150 and _evidence(a, b, inliers) * match.places / len(inliers) < EVID:
        return None
    return match


from ..compiled import popcount
MARG = int(os.environ.get("MARG", 4))
@kernel
def _evidence(a, b, inliers):
    total = 0.0
    for n in range(len(inliers)):
        i, j, d = inliers[n, 0], inliers[n, 1], inliers[n, 2]
        total += 1 / (1 + min(_rivals(a, i, b, j, d), _rivals(b, j, a, i, d)))
    return total

@kernel
def _rivals(a, i, b, j, d):
    count = 0
    for k in range(len(b.regions)):
        if popcount(a.codes[0, i] ^ b.codes[0, k]) + popcount(a.codes[1, i] ^ b.codes[1, k]) <= d + MARG:
            count += (b.regions[k, 0] - b.regions[j, 0]) ** 2 + (b.regions[k, 1] - b.regions[j, 1]) ** 2 > 36
    return count


def _outlined(a: Side, b: Side, pairs: Array, homography: Array) -> Match:
    here, there = a.regions[pairs[:, 0], :2], b.regions[pairs[:, 1], :2]
    return Match(pairs, homography, hull(here), hull(there), min(_places(here), _places(there)))


@kernel
def _places(points: Array) -> int:
    count = 0
    for n in range(len(points)):
        earlier = 0
        for other in range(n):
            earlier += (points[n, 0] - points[other, 0]) ** 2 + (points[n, 1] - points[other, 1]) ** 2 < PLACE**2
        count += earlier == 0
    return count


@kernel
def _gaps(points: Array) -> Array:
    """The distance from each point (they run top to bottom) to the second nearest at another place."""
    gaps = np.empty(len(points))
    for n in range(len(points)):
        nearest = second = 1e12
        for step in (-1, 1):
            other = n + step
            while 0 <= other < len(points) and (points[n, 1] - points[other, 1]) ** 2 < second:
                square = (points[n, 0] - points[other, 0]) ** 2 + (points[n, 1] - points[other, 1]) ** 2
                if square > PLACE**2:
                    nearest, second = min(nearest, square), min(second, max(nearest, square))
                other += step
        gaps[n] = np.sqrt(second)
    return gaps


def _is_sliver(outline: Array) -> bool:
    width, length = sorted(cv2.minAreaRect(outline)[1])
    return width < max(MIN_WIDTH, MIN_FATNESS * length)


def _occupied(a: Side, b: Side, match: Match, pairs: Array) -> Array:
    """Which pairs lie among the match's inliers in both photos. They are the same match, or a repeat in its pattern."""
    inside = np.ones(len(pairs), bool)
    for end, photo in enumerate((a, b)):
        taken = np.zeros(photo.first.shape, np.uint8)
        columns, rows = (photo.regions[match.pairs[:, end], :2] // CELL).astype(np.intp).T
        taken[rows, columns] = 1
        columns, rows = (photo.regions[pairs[:, end], :2] // CELL).astype(np.intp).T
        inside &= cv2.dilate(taken, np.ones((3, 3), np.uint8))[rows, columns] > 0
    return inside


def _distinct(a: Side, b: Side, matches: list[Match]) -> list[Match]:
    """Join the faces of one solid thing, and drop what a better match already explains."""
    kept: list[Match] = []
    for match in sorted(matches, key=lambda match: -match.places):
        for at, better in enumerate(kept):
            if _continues(a, b, better, match):
                pairs = np.concatenate([better.pairs, match.pairs])
                kept[at] = _outlined(a, b, pairs[np.unique(pairs[:, 0], return_index=True)[1]], better.homography)
                break
            if _occupied(a, b, better, match.pairs).mean() > 0.5:
                break
        else:
            kept.append(match)
    return kept


def _continues(a: Side, b: Side, better: Match, match: Match) -> bool:
    """Whether two matches touch and nearly agree where they do."""
    here, there = a.regions[match.pairs[:, 0], :2], b.regions[match.pairs[:, 1], :2]
    if not common_area(better.hull_a, match.hull_a) or not common_area(better.hull_b, match.hull_b):
        return False
    errors = np.hypot(*(project(better.homography, here) - there).T)
    return bool(np.quantile(errors, 0.25) < BEND * np.sqrt(area(match.hull_b)))
