"""Affine adaptation: from a round peak to an oriented ellipse that follows the surface as the view changes.

A region is a row x, y, a, b, c, d: the frame [[a, b], [c, d]] takes the unit circle to an ellipse of area pi sigma².
"""

import math

import numpy as np

from ..compiled import Array, helper, kernel
from ..workers import in_shares
from .detectors import vertex
from .pyramid import Pyramid, patch_grid, patch_window, polar_gradients, sample_patch

SIDE = 15
RADIUS = 5.0  # in sigmas
GRID = patch_grid(SIDE, RADIUS)
WINDOW = patch_window(SIDE, 0.5)
SHAPE_STEPS = 3
BLUR = 0.5  # of the level sampled, in sigmas
MAX_STRETCH = 5.0  # longer ellipses lie on edges, and slide along them
DIRECTIONS = 36


def adapt(pyramid: Pyramid, peaks: Array, limit: int, threads: int) -> Array:
    """The regions of the first peaks (x, y, sigma) that have a stable shape, up to `limit` of them."""
    # Those that are sure to be needed go top to bottom, so that each finds its pixels in the cache.
    first = peaks.take(np.argsort(peaks[:limit, 1]), axis=0)
    regions = in_shares(lambda some: _stable_regions(pyramid, some, limit), first, threads)
    return np.concatenate([regions, _stable_regions(pyramid, peaks[limit:].copy(), limit - len(regions))])


@kernel
def _stable_regions(pyramid: Pyramid, peaks: Array, limit: int) -> Array:
    regions, count = np.empty((len(peaks), 6), np.float32), 0
    region, histogram = np.empty(6, np.float32), np.empty(DIRECTIONS + 4, np.float32)
    patch, scratch = np.empty(SIDE * SIDE, np.float32), np.zeros((5, 2 * SIDE * SIDE), np.float32)
    for i in range(len(peaks)):
        if count == limit:
            break
        sigma = peaks[i, 2]
        region[0], region[1], region[2], region[3], region[4], region[5] = peaks[i, 0], peaks[i, 1], sigma, 0, 0, sigma
        for step in range(SHAPE_STEPS + 1):
            sample_patch(pyramid, region, BLUR * sigma, GRID, patch, scratch)
            if step == SHAPE_STEPS or _round_off(region, patch) or not _stretch(region) <= MAX_STRETCH:
                break
        if not _stretch(region) <= MAX_STRETCH:
            continue
        angle = _main_direction(patch, scratch, histogram)
        _compose(region, math.cos(angle), -math.sin(angle), math.sin(angle), math.cos(angle), regions[count])
        count += 1
    return regions[:count]


@helper
def _round_off(region: Array, patch: Array) -> bool:
    """One step of Baumberg's iteration: reshape the region so that its gradients favour no direction.

    Returns True, and changes nothing, if they already favour none.
    """
    xx = xy = yy = np.float32(0)
    left, right, below, weights = patch[SIDE - 1 :], patch[SIDE + 1 :], patch[2 * SIDE :], WINDOW[SIDE:]
    for i in range(len(below)):
        gx, gy = right[i] - left[i], below[i] - patch[i]
        xx, xy, yy = xx + weights[i] * gx * gx, xy + weights[i] * gx * gy, yy + weights[i] * gy * gy
    root = math.sqrt(abs(xx * yy - xy * xy) + 1e-30)
    if xx + yy < 2.005 * root:
        return True
    # The inverse square root of the second moment matrix, scaled to determinant 1.
    norm = 1 / math.sqrt(root * (xx + yy + 2 * root))
    across, skew, down = float((yy + root) * norm), float(-xy * norm), float((xx + root) * norm)
    _compose(region, across, skew, skew, down, region)
    return False


@helper
def _compose(region: Array, p: float, q: float, r: float, s: float, out: Array) -> None:
    """Write to `out` the region with its frame multiplied by [[p, q], [r, s]]."""
    a, b, c, d = region[2], region[3], region[4], region[5]
    out[0], out[1] = region[0], region[1]
    out[2], out[3], out[4], out[5] = a * p + b * r, a * q + b * s, c * p + d * r, c * q + d * s


@helper
def _stretch(region: Array) -> float:
    """The ellipse's long axis over its short one."""
    a, b, c, d = region[2], region[3], region[4], region[5]
    half = (a * a + b * b + c * c + d * d) / (2 * abs(a * d - b * c))
    return half + math.sqrt(max(half * half - 1, 0.0))


@helper
def _main_direction(patch: Array, scratch: Array, histogram: Array) -> float:
    """The commonest direction of the gradients, in radians. A second one would cost a place its region."""
    polar_gradients(patch, SIDE, WINDOW, DIRECTIONS, scratch)
    for k in range(len(histogram)):
        histogram[k] = 0
    for i in range(SIDE, SIDE * (SIDE - 1)):
        k = int(scratch[1, i])
        share = scratch[0, i] * (scratch[1, i] - np.float32(k))
        histogram[k + 1] += scratch[0, i] - share
        histogram[k + 2] += share
    histogram[1] += histogram[DIRECTIONS + 1]
    for _ in range(4):  # smooth it around the circle; bins 0 and DIRECTIONS + 1 repeat the far ends
        before, histogram[DIRECTIONS + 1] = histogram[DIRECTIONS], histogram[1]
        for k in range(1, DIRECTIONS + 1):
            before, histogram[k] = histogram[k], before + histogram[k] + histogram[k + 1]
    histogram[0], histogram[DIRECTIONS + 1], best = histogram[DIRECTIONS], histogram[1], 1
    for k in range(2, DIRECTIONS + 1):
        best = k if histogram[k] > histogram[best] else best
    return 2 * math.pi / DIRECTIONS * (best - 1 + vertex(histogram[best - 1], histogram[best], histogram[best + 1]))
