"""The geometric matcher: every region that two photos share under one map, outlined by its convex hull."""

import math

import numpy as np

from ..compiled import Array, brief, helper, kernel
from ..polygons import area, common_area
from .growth import CELL, Side, grow
from .homography import transfer
from .verification import Examined, Match, as_match, examine, hulls_and_places

MAX_FAILURES = 8  # seeds come best first, so after this many that add nothing, the rest add nothing either
MAX_FRAGMENTS = 64
BEND = 0.25  # of a face's size: how far from the better face's map its nearest quarter may lie
WITHIN, TURN = 0.9, 0.12  # of the smaller outline; radians


def match_geometric(a: Side, b: Side, pairs: Array, seeds: Array, min_inliers: int) -> list[Match]:
    """The fragments that grow from seeds among some correspondences, the best supported first."""
    matches: list[Match] = []
    spent, partners, failures = np.zeros(len(pairs), bool), np.full(len(a.regions), -1), 0
    while len(matches) < MAX_FRAGMENTS:
        failures, homography, found = _next_fragment(a, b, pairs, seeds, spent, partners, failures, min_inliers)
        if not (match := as_match(found, homography)):
            break
        before, matches = len(matches), _with(a, b, matches, match)
        failures += len(matches) <= before
    return sorted(matches, key=lambda match: -match.places)


@kernel
def _next_fragment(
    a: Side, b: Side, pairs: Array, seeds: Array, spent: Array, partners: Array, failures: int, min_inliers: int
) -> tuple[int, Array, Examined]:
    """Try the seeds that are not spent until one gives a fragment. Most give none, and need no turn at the GIL."""
    homography, found = np.empty((3, 3)), examine(a, b, np.empty((0, 3), np.int64), min_inliers)
    for seed in seeds:
        if failures < MAX_FAILURES and not spent[seed[0]]:
            start, count = np.zeros((len(seed), 3), np.int64), 0
            for n in seed:
                if n >= 0:
                    spent[n], start[count, 0], start[count, 1], count = True, pairs[n, 0], pairs[n, 1], count + 1
            inliers, homography = grow(a, b, start[:count], partners)
            found = examine(a, b, inliers, min_inliers)
            if found[-1]:
                _claim(found[0], _among(a, b, found[0], pairs), spent, partners)
                break
            failures += 1
    return failures, homography, found


@helper
def _claim(inliers: Array, among: Array, spent: Array, partners: Array) -> None:
    for n in range(len(spent)):
        spent[n] |= among[n]
    for n in range(len(inliers)):
        partners[inliers[n, 0]] = inliers[n, 1]


def _with(a: Side, b: Side, matches: list[Match], new: Match) -> list[Match]:
    """Add a match, but join the faces of one solid thing, and drop what a better match explains."""
    for old in matches:
        better, worse = (old, new) if old.places >= new.places else (new, old)
        if not common_area(old.hull_a, new.hull_a) or not common_area(old.hull_b, new.hull_b):
            continue
        if _near_map(
            a, b, better.homography, worse.pairs, BEND * area(worse.hull_b) ** 0.5
        ) > 0.25 and not _turns_within(a, b, worse, better):
            pairs, outlined = _joined(a.regions, b.regions, better.pairs, worse.pairs)
            better = Match(pairs, better.homography, *outlined, better.weight)
        elif _among(a, b, better.pairs, worse.pairs).mean() <= 0.5:
            continue
        return _with(a, b, [match for match in matches if match is not old], better)
    return [*matches, new]


@kernel
def _joined(regions_a: Array, regions_b: Array, better: Array, worse: Array) -> tuple[Array, tuple[Array, Array, int]]:
    """The pairs of both, with their hulls and places. A keypoint that both have keeps its partner in the better."""
    pairs, count = np.empty((len(regions_a), 2), np.int64), 0
    for i in range(len(pairs)):
        pairs[i, 1] = -1
    for some in (worse, better):
        for n in range(len(some) - 1, -1, -1):
            pairs[some[n, 0], 1] = some[n, 1]
    for i in range(len(pairs)):
        pairs[count, 0], pairs[count, 1] = i, pairs[i, 1]
        count += pairs[count, 1] >= 0
    pairs = pairs[:count].copy()
    return pairs, hulls_and_places(regions_a, regions_b, pairs)


def _turns_within(a: Side, b: Side, small: Match, large: Match) -> bool:
    """Another face of a solid thing lies beside the first. What turns in the midst of it is a thing on a backdrop."""
    if common_area(small.hull_a, large.hull_a) < WITHIN * area(small.hull_a):
        return False
    return abs(_turn_from_map(a, b, large.homography, small.pairs)) > TURN


@brief
def _turn_from_map(a: Side, b: Side, homography: Array, pairs: Array) -> float:
    """The angle by which some pairs are turned against where a map puts them."""
    expected = found = product = 0j
    for n in range(len(pairs)):
        u, v, _local = transfer(homography, a.regions[pairs[n, 0], 0], a.regions[pairs[n, 0], 1])
        there = complex(b.regions[pairs[n, 1], 0], b.regions[pairs[n, 1], 1])
        expected, found, product = expected + complex(u, -v), found + there, product + complex(u, -v) * there
    product -= expected * found / len(pairs)
    return math.atan2(product.imag, product.real)


@brief
def _near_map(a: Side, b: Side, homography: Array, pairs: Array, tolerance: float) -> float:
    """The share of the pairs that a map explains."""
    count = 0
    for n in range(len(pairs)):
        u, v, _local = transfer(homography, a.regions[pairs[n, 0], 0], a.regions[pairs[n, 0], 1])
        count += (u - b.regions[pairs[n, 1], 0]) ** 2 + (v - b.regions[pairs[n, 1], 1]) ** 2 < tolerance**2
    return count / len(pairs)


@brief
def _among(a: Side, b: Side, inliers: Array, pairs: Array) -> Array:
    """Which pairs lie amid some inliers in both photos. They are the same match, or a repeat in its pattern."""
    inside = np.ones(len(pairs), np.bool_)
    _keep_near(a, 0, inliers, pairs, np.zeros((a.rows + 2, a.columns + 2), np.bool_), inside)
    _keep_near(b, 1, inliers, pairs, np.zeros((b.rows + 2, b.columns + 2), np.bool_), inside)
    return inside


@helper
def _keep_near(photo: Side, end: int, inliers: Array, pairs: Array, taken: Array, inside: Array) -> None:
    for n in range(len(inliers)):
        column, row = int(photo.regions[inliers[n, end], 0]) // CELL, int(photo.regions[inliers[n, end], 1]) // CELL
        for step in range(9):
            taken[row + step // 3, column + step % 3] = True
    for n in range(len(pairs)):
        column, row = int(photo.regions[pairs[n, end], 0]) // CELL, int(photo.regions[pairs[n, end], 1]) // CELL
        inside[n] &= taken[row + 1, column + 1]
