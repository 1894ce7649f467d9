"""Refining a peak: fit its map, look for more correspondences where the map says they must be, and repeat."""

import math
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from ..compiled import Array, brief, helper, kernel, popcount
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
BAND = 2 * CELL  # its rows are taller, since each costs a search
ONE: Any = np.int64(1)  # a plain 1 would have each kernel that takes it compiled twice
KNOWN = 0.5  # of a growing fragment's inliers; with more in earlier fragments, it would only become one of them


class Side(NamedTuple):
    """A photo's keypoints as the kernels take them."""

    regions: Array
    codes: Array
    rows: int  # of cells
    columns: int
    starts: Array  # where each cell of each band begins in `by_cell`
    by_cell: Array  # (n, 3) uint64: a keypoint's code and its number


@lru_cache(8)  # a photo is matched with many in turn
def side(keypoints: Keypoints) -> Side:
    columns, rows = (length // CELL + 1 for length in keypoints.size)
    regions, codes = keypoints.regions, keypoints.codes
    return Side(regions, codes, rows, columns, *_sort_by_cell(regions, codes, rows, columns))


@brief
def _sort_by_cell(regions: Array, codes: Array, rows: int, columns: int) -> tuple[Array, Array]:
    starts = np.zeros((rows * CELL // BAND + 1) * columns + 1, np.uint32)
    cells, by_cell = np.empty(len(regions), np.int64), np.empty((len(regions), 3), np.uint64)
    for i in range(len(regions)):
        cells[i] = int(regions[i, 1]) // BAND * columns + int(regions[i, 0]) // CELL
        starts[cells[i]] += 1
    for cell in range(1, len(starts)):
        starts[cell] += starts[cell - 1]
    for i in range(len(regions)):
        starts[cells[i]] -= 1
        at = starts[cells[i]]
        by_cell[at, 0], by_cell[at, 1], by_cell[at, 2] = codes[0, i], codes[1, i], i
    return starts, by_cell


@kernel
def grow(a: Side, b: Side, seed: Array, partners: Array) -> tuple[Array, Array]:
    """From a seed's rows i, j, distance to those of the fragment, and its homography. A false seed withers.

    `partners` has the j that each i has in earlier fragments, or -1.
    """
    pairs, model = _spread(a, b, seed, partners)
    if STURDY <= len(pairs) < 2 * ENOUGH and not _is_known(pairs, partners):
        # A map that fits one corner may just miss the rest of the thing, so reach out once more with a looser rule.
        asked, radius = _around(a, pairs, ONE)
        more = _inliers(a, b, model, asked, radius, LOOSER)
        if len(more) > 1.1 * len(pairs):
            more, other = _spread(a, b, more, partners)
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
    counts, step = np.zeros((3, a.rows // 2 + 3, a.columns // 2 + 3)), 1 + len(pairs) // (4 * ENOUGH)
    _tally(a, pairs, counts[2], 1)
    asked, count = _around(a, pairs, step)[0], 0
    for i in asked:  # the others would count only in cells that hold no inlier
        asked[count] = i
        count += counts[2, int(a.regions[i, 1]) // (2 * CELL) + 1, int(a.regions[i, 0]) // (2 * CELL) + 1] > 0
    for axis in range(2):
        wrong = model.copy()
        for k in range(3):
            wrong[axis, k] += shift * model[2, k]
        _tally(a, _inliers(a, b, wrong, asked[:count], radius, 1.0), counts[axis], step)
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
def _spread(a: Side, b: Side, pairs: Array, partners: Array) -> tuple[Array, Array]:
    model = robust_fit(a.regions, b.regions, pairs)
    step, estimate, striding = ONE, 0, True
    for number in range(ROUNDS):
        asked, radius = _around(a, pairs, step)
        pairs = _inliers(a, b, model, asked, radius, 1.0)
        if len(pairs) < 4:
            break
        model = robust_fit(a.regions, b.regions, pairs)
        before, estimate = estimate, len(pairs) * step
        is_known = _is_known(pairs, partners)
        if (estimate <= 1.02 * before or is_known) and step == 1:
            break
        striding = striding and estimate > 1.04 * before and number < ROUNDS - 3 and not is_known
        step = 1 + estimate // ENOUGH if striding else 1
    return pairs, model


@helper
def _is_known(pairs: Array, partners: Array) -> bool:
    count = 0
    for n in range(len(pairs)):
        count += partners[pairs[n, 0]] == pairs[n, 1]
    return count >= STURDY and count > KNOWN * len(pairs)


@brief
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
def _around(a: Side, known: Array, step: int) -> tuple[Array, float]:
    """Every `step`th keypoint near the known ones, and the radius of those."""
    x, y, radius = centre_and_spread(a.regions, known, 0)
    near, count = np.empty(len(a.regions), np.uint32), 0
    for i in range(0, len(a.regions), step):
        near[count] = i
        count += (a.regions[i, 0] - x) ** 2 + (a.regions[i, 1] - y) ** 2 < (STRIDE * radius + MARGIN) ** 2
    return near[:count], radius


@kernel
def _inliers(a: Side, b: Side, model: Array, asked: Array, radius: float, slack: float) -> Array:
    """Those of some keypoints that have a partner at the place that the model predicts, each with the best.

    It takes two passes, because a branch that goes wrong would hold up all the arithmetic behind it.
    """
    found, spans = np.empty((len(asked) + 1, 3), np.int64), np.empty((len(asked) + 1, 5), np.uint32)
    right, bottom, shown = b.columns * CELL - 1.0, b.rows * CELL - 1.0, 0
    for i in asked:
        u, v, local = transfer(model, a.regions[i, 0], a.regions[i, 1])
        zoom = math.sqrt(local[0] * local[3] - local[1] * local[2])  # NaN where the map mirrors
        tolerance = slack * _tolerance(zoom, radius)
        spans[shown, 0] = i
        spans[shown, 1], spans[shown, 2] = max(u - tolerance, 0.0) / CELL, min(u + tolerance, right) / CELL + 1
        spans[shown, 3], spans[shown, 4] = max(v - tolerance, 0.0) / BAND, min(v + tolerance, bottom) / BAND + 1
        shown += (zoom < 16) & (u >= 0) & (u <= right) & (v >= 0) & (v <= bottom)
    count, alike = 0, np.empty(len(b.regions) + 1, np.uint64)
    for n in range(shown):
        own = spans[n, 0]
        candidates = _alike_in(a, own, b, spans[n], alike)
        if candidates:
            j, distance = _partner(a, own, b, alike[:candidates], model, radius, slack)
            found[count, 0], found[count, 1], found[count, 2] = own, j, distance
            count += bool(j >= 0)
    return found[:count]


@helper
def hamming(a: Side, i: int, b: Side, j: int) -> int:
    return popcount(a.codes[0, i] ^ b.codes[0, j]) + popcount(a.codes[1, i] ^ b.codes[1, j])


@helper
def _alike_in(a: Side, i: int, b: Side, span: Array, alike: Array) -> np.int64:
    """List the keypoints in some columns of some bands whose codes are near enough, and return their number."""
    low, high, count = a.codes[0, i], a.codes[1, i], np.uint64(0)
    for band in range(np.int64(span[3]), np.int64(span[4])):
        at, end = np.uint64(b.starts[band * b.columns + span[1]]), np.uint64(b.starts[band * b.columns + span[2]])
        while at < end:
            alike[count] = b.by_cell[at, 2]
            count += np.uint64(popcount(low ^ b.by_cell[at, 0]) + popcount(high ^ b.by_cell[at, 1]) <= MAX_DISTANCE)
            at += np.uint64(1)
    return np.int64(count)


@helper
def _partner(a: Side, i: int, b: Side, alike: Array, model: Array, radius: float, slack: float) -> tuple[np.int64, int]:
    u, v, local = transfer(model, a.regions[i, 0], a.regions[i, 1])
    tolerance = slack * _tolerance(math.sqrt(local[0] * local[3] - local[1] * local[2]), radius)
    best, least = np.int64(-1), MAX_DISTANCE + 1
    for j in alike:
        distance, is_near = hamming(a, i, b, j), (b.regions[j, 0] - u) ** 2 + (b.regions[j, 1] - v) ** 2 < tolerance**2
        is_like = disagreement(local, frame_to_frame(a.regions, i, b.regions, j)) < MAX_DISAGREEMENT
        if (distance < least) & is_near & is_like:
            best, least = np.int64(j), distance
    return best, least
