"""Refining a peak: fit its map, look for more correspondences where the map says they must be, and repeat."""

import math
from typing import NamedTuple

import numpy as np

from ..compiled import Array, helper, kernel, popcount
from ..features.keypoints import Keypoints
from .correspondences import disagreement, frame_to_frame
from .homography import centre_and_spread, fit, transfer

ROUNDS = 12
STURDY, LOOSER = 12, 3.0  # inliers; times the tolerance
ENOUGH = 60  # inliers to steer by: while a large fragment grows, it looks at only a share of the keypoints
MAX_DISTANCE = 44  # bits; looser than for seeds, since place and frame must agree too
MAX_DISAGREEMENT = 0.4  # between the map of a pair of frames and that of the fragment
TOLERANCE = 3.0  # px
RELIEF = 0.05  # more tolerance, as a share of the fragment's radius, for things that are not quite flat
STRIDE = 3  # how far from its centre a fragment looks in the next round, in radii
MARGIN = 30  # px beyond that, so that a tiny seed can start
ASIDE = 2.5  # tolerances
ABOVE_CHANCE = 2.5
CELL = 16  # px, of the grid that finds keypoints by place


class Side(NamedTuple):
    """A photo's keypoints as the kernels take them."""

    regions: Array
    codes: Array
    first: Array  # (rows, columns): the first keypoint in each cell of the grid, or -1
    following: Array  # the next keypoint in the same cell, or -1


def side(keypoints: Keypoints) -> Side:
    first = np.full((keypoints.size[1] // CELL + 1, keypoints.size[0] // CELL + 1), -1, np.int32)
    return Side(keypoints.regions, keypoints.codes, first, _chain_cells(keypoints.regions, first))


@kernel
def _chain_cells(regions: Array, first: Array) -> Array:
    following = np.empty(len(regions), np.int32)
    for i in range(len(regions)):
        row, column = int(regions[i, 1]) // CELL, int(regions[i, 0]) // CELL
        following[i], first[row, column] = first[row, column], i
    return following


@kernel
def grow(a: Side, b: Side, seed: Array) -> tuple[Array, Array]:
    """From a seed's rows i, j to the fragment's rows i, j, distance and its homography. A false seed withers."""
    pairs = np.zeros((len(seed), 3), np.int64)
    for n in range(len(seed)):
        pairs[n, 0], pairs[n, 1] = seed[n, 0], seed[n, 1]
    pairs, model = _spread(a, b, pairs)
    if STURDY <= len(pairs) < 2 * ENOUGH:
        # A map that fits one corner may just miss the rest of the thing, so reach out once more with a looser rule.
        more = _inliers(a, b, model, pairs, 1, LOOSER)
        if len(more) > 1.1 * len(pairs):
            more, other = _spread(a, b, more)
            if len(more) > 1.1 * len(pairs):
                pairs, model = more, other
    if len(pairs) >= STURDY:
        kept = _above_chance(a, b, model, pairs)
        if 4 <= len(kept) < len(pairs):
            model = robust_fit(a.regions, b.regions, kept)
        pairs = kept
    return pairs, model


@kernel
def _above_chance(a: Side, b: Side, model: Array, pairs: Array) -> Array:
    """In print, some like letter lies near any place that is asked. So ask with the map a little off too, across and
    down, and keep the inliers only where the true map finds far more than that.
    """
    x, y, radius = centre_and_spread(a.regions, pairs, 0)
    _u, _v, local = transfer(model, x, y)
    shift = ASIDE * _tolerance(math.sqrt(abs(local[0] * local[3] - local[1] * local[2])), radius)
    counts, step = np.zeros((3, a.first.shape[0] // 2 + 3, a.first.shape[1] // 2 + 3)), 1 + len(pairs) // (4 * ENOUGH)
    _tally(a, pairs, counts[2], 1)
    for axis in range(2):
        wrong = model.copy()
        for k in range(3):
            wrong[axis, k] += shift * model[2, k]
        _tally(a, _inliers(a, b, wrong, pairs, step, 1.0), counts[axis], step)
    kept, count = np.empty_like(pairs), 0
    for n in range(len(pairs)):
        column, row = int(a.regions[pairs[n, 0], 0]) // (2 * CELL) + 1, int(a.regions[pairs[n, 0], 1]) // (2 * CELL) + 1
        if counts[2, row, column] >= ABOVE_CHANCE * (max(counts[0, row, column], counts[1, row, column]) - step):
            kept[count, 0], kept[count, 1], kept[count, 2], count = pairs[n, 0], pairs[n, 1], pairs[n, 2], count + 1
    return kept[:count]


@helper
def _tally(a: Side, pairs: Array, counts: Array, weight: int) -> None:
    """Each pair counts in its own cell of a coarse grid and in the eight around it."""
    for n in range(len(pairs)):
        column, row = int(a.regions[pairs[n, 0], 0]) // (2 * CELL), int(a.regions[pairs[n, 0], 1]) // (2 * CELL)
        for near in range(9):
            counts[row + near // 3, column + near % 3] += weight


@helper
def _tolerance(zoom: float, radius: float) -> float:
    return TOLERANCE * max(zoom, 1.0) + RELIEF * radius * zoom


@kernel
def _spread(a: Side, b: Side, pairs: Array) -> tuple[Array, Array]:
    model = robust_fit(a.regions, b.regions, pairs)
    step, estimate, striding = 1, 0, True
    for number in range(ROUNDS):
        pairs = _inliers(a, b, model, pairs, step, 1.0)
        if len(pairs) < 4:
            break
        model = robust_fit(a.regions, b.regions, pairs)
        before, estimate = estimate, len(pairs) * step
        if estimate <= 1.02 * before and step == 1:
            break
        striding = striding and estimate > 1.04 * before and number < ROUNDS - 3
        step = 1 + estimate // ENOUGH if striding else 1
    return pairs, model


@kernel
def robust_fit(regions_a: Array, regions_b: Array, pairs: Array) -> Array:
    weights = np.ones(len(pairs))
    for _ in range(3 if len(pairs) < 50 else 1):
        model = fit(regions_a, regions_b, pairs, weights)
        for n in range(len(pairs)):
            u, v, _local = transfer(model, regions_a[pairs[n, 0], 0], regions_a[pairs[n, 0], 1])
            error = (u - regions_b[pairs[n, 1], 0]) ** 2 + (v - regions_b[pairs[n, 1], 1]) ** 2
            weights[n] = 1 / (1 + error / TOLERANCE**2)
    return model


@kernel
def _inliers(a: Side, b: Side, model: Array, known: Array, step: int, slack: float) -> Array:
    """Every `step`th keypoint near the known ones, with its best partner at the place that the model predicts."""
    x, y, radius = centre_and_spread(a.regions, known, 0)
    found, count = np.empty((len(a.regions), 3), np.int64), 0
    for i in range(0, len(a.regions), step):
        if (a.regions[i, 0] - x) ** 2 + (a.regions[i, 1] - y) ** 2 < (STRIDE * radius + MARGIN) ** 2:
            j, distance = _partner(a, b, i, model, radius, slack)
            if j >= 0:
                found[count, 0], found[count, 1], found[count, 2] = i, j, distance
                count += 1
    return found[:count]


@helper
def hamming(a: Side, i: int, b: Side, j: int) -> int:
    return popcount(a.codes[0, i] ^ b.codes[0, j]) + popcount(a.codes[1, i] ^ b.codes[1, j])


@helper
def _partner(a: Side, b: Side, i: int, model: Array, radius: float, slack: float) -> tuple[int, int]:
    u, v, local = transfer(model, a.regions[i, 0], a.regions[i, 1])
    best, least, (rows, columns) = -1, MAX_DISTANCE + 1, b.first.shape
    zoom = math.sqrt(local[0] * local[3] - local[1] * local[2])  # NaN where the map mirrors
    if not (zoom < 16 and 0 <= u < columns * CELL and 0 <= v < rows * CELL):
        return best, least
    tolerance = slack * _tolerance(zoom, radius)
    for row in range(max(int(v - tolerance) // CELL, 0), min(int(v + tolerance) // CELL + 1, rows)):
        for column in range(max(int(u - tolerance) // CELL, 0), min(int(u + tolerance) // CELL + 1, columns)):
            j = b.first[row, column]
            while j >= 0:
                distance = hamming(a, i, b, j)
                if (
                    distance < least
                    and (b.regions[j, 0] - u) ** 2 + (b.regions[j, 1] - v) ** 2 < tolerance**2
                    and disagreement(local, frame_to_frame(a.regions, i, b.regions, j)) < MAX_DISAGREEMENT
                ):
                    best, least = j, distance
                j = b.following[j]
    return best, least
