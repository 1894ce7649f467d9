"""Blobs (Hessian) and corners (Harris) at their characteristic scale, spread over the photo."""

import math

import cv2
import numpy as np

from ..compiled import Array, brief, helper, kernel, lowest_bit
from .pyramid import BASE_SIGMA, LEVELS, SLACK, STEPS, Pyramid, blur_radius, level_sigma, octave

WEAKEST = 0.006  # as a contrast from 0 to 1: below this, peaks are sensor and JPEG noise
HARRIS_ALPHA = 0.04
BORDER = 3
RING = 4  # rows of responses that are kept at a time; a peak needs three
CELL = 32  # px; peaks compete within cells of this size
CONTRAST_POWER = 0.4  # low, so that a faint thing beside a busy one keeps its share
SCALE_POWER = 0.3  # larger regions survive more changes of distance
_NORMS = np.array([level_sigma(level) ** 4 for level in range(LEVELS)], np.float32)


def hessian_peaks(pyramid: Pyramid) -> Array:
    """Maxima of the Hessian's absolute determinant over position and scale: blobs, and saddles too."""
    return _peaks(pyramid, 0, len(pyramid.octaves), np.empty((0, 0, 0), np.float32))


def harris_peaks(pyramid: Pyramid) -> Array:
    """Maxima of Harris's measure over position, where the Laplacian peaks over scale (Mikolajczyk and Schmid)."""
    found = (_peaks(pyramid, n, n + 1, _cornerness(octave(pyramid, n))) for n in range(len(pyramid.octaves)))
    return np.concatenate([np.empty((0, 4), np.float32), *found])


def _cornerness(padded: Array) -> Array:
    levels = padded[:, :, :-SLACK]
    cornerness = np.zeros((levels.shape[1], LEVELS, levels.shape[2]), np.float32)
    for level in range(1, LEVELS - 1):
        # The level below supplies the derivatives: their scale is 0.8 of the scale of integration.
        gx, gy = (
            cv2.Sobel(levels[level - 1], cv2.CV_32F, dx, 1 - dx, ksize=1, scale=level_sigma(level - 1) / 2)
            for dx in (1, 0)
        )
        sigma = level_sigma(level)
        xx, xy, yy = (
            cv2.GaussianBlur(product, (2 * blur_radius(sigma) + 1,) * 2, sigma, borderType=cv2.BORDER_REPLICATE)
            for product in (gx * gx, gx * gy, gy * gy)
        )
        cornerness[:, level] = np.sqrt(np.maximum(xx * yy - xy * xy - HARRIS_ALPHA * (xx + yy) ** 2, 0))
    return cornerness


DETECTORS = {"hessian": hessian_peaks, "harris": harris_peaks}


def detect(pyramid: Pyramid, detector: str, limit: int) -> Array:
    """Up to `limit` rows of x, y and sigma, the most useful first."""
    peaks = DETECTORS[detector](pyramid)
    worth = peaks[:, 3] ** (CONTRAST_POWER / 2) * peaks[:, 2] ** SCALE_POWER
    return peaks.take(np.argsort(_merit(peaks, worth, np.argsort(worth)))[: -limit - 1 : -1], axis=0)[:, :3]


@brief
def _merit(peaks: Array, worth: Array, rising: Array) -> Array:
    """A peak's worth, divided by its rank in its cell: a crowd of strong peaks says little more than its best."""
    cells = 0
    for peak in peaks:
        cells = max(cells, int(max(peak[0], peak[1])) // CELL + 1)
    merit, ranks = np.empty(len(peaks)), np.zeros((cells, cells), np.int32)
    for n in rising[::-1]:
        row, column = int(peaks[n, 1]) // CELL, int(peaks[n, 0]) // CELL
        ranks[row, column] += 1
        merit[n] = worth[n] / np.float64(ranks[row, column])
    return merit


@kernel
def _peaks(pyramid: Pyramid, first: int, stop: int, cornerness: Array) -> Array:
    """Rows of x, y, sigma and strength, from some octaves."""
    room, count = 0, 0
    for number in range(first, stop):
        room += STEPS * (pyramid.octaves[number, 1] // 2 + 1) * (pyramid.octaves[number, 2] // 2 + 1)
    found = np.empty((room, 4), np.float32)
    for number in range(first, stop):
        count += _peaks_in(octave(pyramid, number), cornerness, 1 << number, found[count:])
    return found[:count]


@kernel
def _peaks_in(levels: Array, cornerness: Array, zoom: int, found: Array) -> int:
    """Fill in those of one octave, and count them. With no `cornerness`, the Hessian's determinant is the strength.

    The strength peaks over position, and the selector over scale. Both are indexed by row, level and column, and the
    selector is worked out just ahead of the search, so that it never leaves the cache.
    """
    height, width = levels.shape[1], levels.shape[2] - SLACK
    selector, corners = np.zeros((RING, LEVELS, width + 16), np.float32), len(cornerness) > 0
    strength, rows = (cornerness, -1) if corners else (selector, RING - 1)
    eights, count = np.zeros(width // 8 + 1, np.uint64), 0
    is_peak = eights.view(np.uint8)[: width - 2 * BORDER]
    for y in range(BORDER - 2, height - BORDER):
        for level in range(LEVELS):
            _hessian_row(levels, level, y + 1, corners, selector[(y + 1) % RING, level])
        for level in range(1, LEVELS - 1 if y >= BORDER else 0):
            above, row, below = (
                strength[(y - 1) & rows, level],
                strength[y & rows, level],
                strength[(y + 1) & rows, level],
            )
            scales = selector[y % RING]
            _mark_peaks(above, row, below, scales, level, is_peak)
            for eight in range(len(eights)):
                marks = int(np.int64(eights[eight]))
                while marks:
                    x, marks = BORDER + 8 * eight + lowest_bit(marks) // 8, marks & (marks - 1)
                    if corners or _tops_other_scales(selector, level, y, x):
                        step = vertex(scales[level - 1, x], scales[level, x], scales[level + 1, x])
                        found[count, 0] = zoom * (x + vertex(row[x - 1], row[x], row[x + 1]))
                        found[count, 1] = zoom * (y + vertex(above[x], row[x], below[x]))
                        found[count, 2] = zoom * BASE_SIGMA * math.exp2((level + step) / STEPS)
                        found[count, 3], count = row[x], count + 1
    return count


@helper
def _hessian_row(levels: Array, level: int, y: int, laplacian: bool, out: Array) -> None:
    """The scale-normalised absolute determinant, or trace."""
    f = np.float32
    norm, above, row, below = _NORMS[level], levels[level, y - 1], levels[level, y], levels[level, y + 1]
    for x in range(len(row) - SLACK - 2):
        xx = row[x] + row[x + 2] - f(2) * row[x + 1]
        yy = above[x + 1] + below[x + 1] - f(2) * row[x + 1]
        xy = f(0.25) * (above[x] + below[x + 2] - above[x + 2] - below[x])
        out[x + 1] = norm * ((xx + yy) * (xx + yy) if laplacian else abs(xx * yy - xy * xy))


@helper
def _mark_peaks(above: Array, row: Array, below: Array, scales: Array, level: int, is_peak: Array) -> None:
    """Test one row without a branch, so that it vectorises. Of two equal neighbours the earlier wins."""
    for i in range(len(is_peak)):
        x = i + BORDER
        before = max(max(above[x - 1], above[x]), max(max(above[x + 1], row[x - 1]), np.float32(WEAKEST**2)))
        after = max(max(below[x - 1], below[x]), max(below[x + 1], row[x + 1]))
        here = scales[level, x]
        is_peak[i] = (
            (row[x] > before) & (row[x] >= after) & (here > scales[level - 1, x]) & (here >= scales[level + 1, x])
        )


@helper
def _tops_other_scales(selector: Array, level: int, y: int, x: int) -> bool:
    """Also against the pixels around it on the next levels, or a blob that drifts is found on each."""
    most = np.float32(0)
    for near in range(9):
        row, column = np.uint64((y - 1 + near // 3) & (RING - 1)), np.uint64(x - 1 + near % 3)
        most = max(most, max(selector[row, level - 1, column], selector[row, level + 1, column]))
    return most <= selector[y % RING, level, x]


@helper
def vertex(before: float, peak: float, after: float) -> float:
    """The offset of the top of the parabola through three samples."""
    return 0.5 * (before - after) / (before - 2 * peak + after - 1e-20)
