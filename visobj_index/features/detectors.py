"""Blobs (Hessian) and corners (Harris) at their characteristic scale, spread over the photo."""

import math

import cv2
import numpy as np

from ..compiled import Array, helper, kernel
from .pyramid import BASE_SIGMA, LEVELS, STEPS, Pyramid, blur, level_sigma

WEAKEST = 0.006  # as a contrast from 0 to 1: below this, peaks are sensor and JPEG noise
HARRIS_ALPHA = 0.04
BORDER = 3
CELL = 32  # px; peaks compete within cells of this size
CONTRAST_POWER = 0.4  # low, so that a faint thing beside a busy one keeps its share
SCALE_POWER = 0.3  # larger regions survive more changes of distance


def hessian_peaks(pyramid: Pyramid, octave: int) -> Array:
    """Maxima of the Hessian's absolute determinant over position and scale: blobs, and saddles too."""
    determinant = _hessian(pyramid.octave(octave), False)
    return _peaks(determinant, determinant, 1)


def harris_peaks(pyramid: Pyramid, octave: int) -> Array:
    """Maxima of Harris's measure over position, where the Laplacian peaks over scale (Mikolajczyk and Schmid)."""
    levels = pyramid.octave(octave)
    cornerness = np.zeros_like(levels)
    for level in range(1, LEVELS - 1):
        # The level below supplies the derivatives: their scale is 0.8 of the scale of integration.
        gx, gy = (
            cv2.Sobel(levels[level - 1], cv2.CV_32F, dx, 1 - dx, ksize=1, scale=level_sigma(level - 1) / 2)
            for dx in (1, 0)
        )
        xx, xy, yy = (blur(product, level_sigma(level)) for product in (gx * gx, gx * gy, gy * gy))
        cornerness[level] = np.sqrt(np.maximum(xx * yy - xy * xy - HARRIS_ALPHA * (xx + yy) ** 2, 0))
    return _peaks(cornerness, _hessian(levels, True), 0)


DETECTORS = {"hessian": hessian_peaks, "harris": harris_peaks}


def detect(pyramid: Pyramid, detector: str, limit: int) -> Array:
    """Up to `limit` rows of x, y and sigma, the most useful first."""
    found = [np.empty((0, 4), np.float32)]
    for octave in range(len(pyramid.octaves)):
        peaks = DETECTORS[detector](pyramid, octave)
        peaks[:, :3] *= 2**octave
        found.append(peaks)
    peaks = np.concatenate(found)
    return peaks[np.argsort(-_merit(peaks))[:limit], :3]


def _merit(peaks: Array) -> Array:
    """A peak's worth, divided by its rank in its cell: a crowd of strong peaks says little more than its best."""
    columns, rows = (peaks[:, :2] // CELL).astype(np.int64).T
    cells = rows * (columns.max(initial=0) + 1) + columns
    worth = peaks[:, 3] ** (CONTRAST_POWER / 2) * peaks[:, 2] ** SCALE_POWER
    order = np.argsort(cells + 1 / (2 + worth.astype(float)))
    counts, ranks = np.bincount(cells), np.empty(len(peaks))
    ranks[order] = np.arange(1, len(peaks) + 1) - np.repeat(np.cumsum(counts) - counts, counts)
    return worth / ranks


def _hessian(levels: Array, laplacian: bool) -> Array:
    """The scale-normalised absolute determinant, or trace, at every pixel of an octave."""
    out = np.empty_like(levels)  # numpy asks for huge pages, and numba does not
    _fill_hessian(levels, laplacian, out)
    return out


@kernel
def _fill_hessian(levels: Array, laplacian: bool, out: Array) -> None:
    f = np.float32
    height, width = levels.shape[1:]
    for level in range(len(levels)):
        norm = f((BASE_SIGMA * 2 ** (level / STEPS)) ** 4)
        for y in range(1, height - 1):
            above, row, below, result = levels[level, y - 1], levels[level, y], levels[level, y + 1], out[level, y]
            for x in range(width - 2):
                xx = row[x] + row[x + 2] - f(2) * row[x + 1]
                yy = above[x + 1] + below[x + 1] - f(2) * row[x + 1]
                xy = f(0.25) * (above[x] + below[x + 2] - above[x + 2] - below[x])
                result[x + 1] = norm * ((xx + yy) * (xx + yy) if laplacian else abs(xx * yy - xy * xy))


@kernel
def _peaks(strength: Array, selector: Array, reach: int) -> Array:
    """Rows of x, y, sigma and strength, where `strength` peaks over position and `selector` over scale."""
    height, width = strength.shape[1:]
    found = np.empty((STEPS * (height // 2 + 1) * (width // 2 + 1), 4), np.float32)
    is_peak, count = np.zeros(width - 2 * BORDER, np.uint8), 0
    for level in range(1, LEVELS - 1):
        for y in range(BORDER, height - BORDER):
            _mark_peaks(strength[level], selector, level, y, is_peak)
            for i in range(len(is_peak)):
                if is_peak[i] and _tops_other_scales(selector, level, y, i + BORDER, reach):
                    x, plane = i + BORDER, strength[level]
                    step = vertex(selector[level - 1, y, x], selector[level, y, x], selector[level + 1, y, x])
                    found[count, 0] = x + vertex(plane[y, x - 1], plane[y, x], plane[y, x + 1])
                    found[count, 1] = y + vertex(plane[y - 1, x], plane[y, x], plane[y + 1, x])
                    found[count, 2] = BASE_SIGMA * math.exp2((level + step) / STEPS)
                    found[count, 3] = plane[y, x]
                    count += 1
    return found[:count]


@helper
def _mark_peaks(plane: Array, selector: Array, level: int, y: int, is_peak: Array) -> None:
    """Test one row without a branch, so that it vectorises. Of two equal neighbours the earlier wins."""
    above, row, below = plane[y - 1, BORDER - 1 :], plane[y, BORDER - 1 :], plane[y + 1, BORDER - 1 :]
    finer, here, coarser = selector[level - 1, y, BORDER:], selector[level, y, BORDER:], selector[level + 1, y, BORDER:]
    for i in range(len(is_peak)):
        before = max(max(above[i], above[i + 1]), max(max(above[i + 2], row[i]), np.float32(WEAKEST**2)))
        after = max(max(below[i], below[i + 1]), max(below[i + 2], row[i + 2]))
        is_peak[i] = (row[i + 1] > before) & (row[i + 1] >= after) & (here[i] > finer[i]) & (here[i] >= coarser[i])


@helper
def _tops_other_scales(selector: Array, level: int, y: int, x: int, reach: int) -> bool:
    """Also against the pixels within `reach` on the levels around, or a blob that drifts is found on each."""
    for row in range(y - reach, y + reach + 1):
        for column in range(x - reach, x + reach + 1):
            if max(selector[level - 1, row, column], selector[level + 1, row, column]) > selector[level, y, x]:
                return False
    return True


@helper
def vertex(before: float, peak: float, after: float) -> float:
    """The offset of the top of the parabola through three samples."""
    return 0.5 * (before - after) / (before - 2 * peak + after - 1e-20)
