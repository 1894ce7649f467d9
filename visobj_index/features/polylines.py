"""Closed contours approximated by polygons, after Douglas and Peucker.

OpenCV's approxPolyDP takes one contour a call. Hundreds of such calls a photo keep every thread waiting for the GIL.
"""

import numpy as np

from ..compiled import Array, helper, kernel

STRAYING = 1.4  # px of a contour from its polygon; under this, the pixel grid itself makes corners


@kernel
def polygon_sides(points: Array, counts: Array) -> Array:
    """The sides as (n, 2 ends, 2). `points` has the pixels of all contours, and `counts` how many each has."""
    sides, count, first = np.empty((len(points), 2, 2), np.float32), 0, 0
    corners, pending = np.empty((len(points) + 1, 2), np.int64), np.empty(len(points) + 2, np.int64)
    path = np.empty((3, 2 * len(points)), np.int64)  # x and y twice around, so that no piece wraps, and a spare row
    for length in counts:
        for n in range(length):
            path[0, n] = path[0, n + length] = points[first + n, 0]
            path[1, n] = path[1, n + length] = points[first + n, 1]
        found = _straighten(corners, _corners(path, length, corners, pending))
        for n in range(found):
            following = n + 1 if n + 1 < found else 0
            for axis in range(2):
                sides[count, 0, axis], sides[count, 1, axis] = corners[n, axis], corners[following, axis]
            count += 1
        first += length
    return sides[:count]


@helper
def _corners(path: Array, length: int, corners: Array, pending: Array) -> int:
    """Cut a contour at two points far apart, and each piece where it strays most. Returns the number of corners."""
    start = opposite = 0
    for _ in range(3):
        start = opposite % length
        opposite = _farthest(path, start, start + length, 0.0)
    pending[0], pending[1], depth, count = start + length, opposite, 1, 0
    while depth >= 0:
        middle = _farthest(path, start, pending[depth], STRAYING)
        if middle < pending[depth]:
            depth += 1
            pending[depth] = middle
        else:
            corners[count, 0], corners[count, 1] = path[0, start], path[1, start]
            start, depth, count = middle, depth - 1, count + 1
    return count


@helper
def _farthest(path: Array, start: int, stop: int, least: float) -> int:
    """The point between two that is farthest from the side that joins them, or `stop` if none is past `least`."""
    x, y = path[0, start], path[1, start]
    dx, dy, most = path[0, stop] - x, path[1, stop] - y, 0
    span = max(dx * dx + dy * dy, 1)
    for n in range(np.uint64(start + 1), np.uint64(stop)):
        u, v = path[0, n] - x, path[1, n] - y
        along = max(u * dx + v * dy, 0)
        beyond = max(along - span, 0)
        path[2, n] = square = (u * u + v * v) * span - along * along + beyond * beyond  # times the span, to stay whole
        most = max(most, square)
    if most > least**2 * span:
        for n in range(start + 1, stop):
            if path[2, n] == most:
                return n
    return stop


@helper
def _straighten(corners: Array, count: int) -> int:
    """Drop the corners that lie on a slanted line between their neighbours. Returns how many are left."""
    corners[count, 0], corners[count, 1] = corners[0, 0], corners[0, 1]
    x, y, kept, may_drop = corners[count - 1, 0], corners[count - 1, 1], 0, True
    for n in range(count):
        u, v, dx, dy = corners[n, 0] - x, corners[n, 1] - y, corners[n + 1, 0] - x, corners[n + 1, 1] - y
        is_on_line = (u * dy - v * dx) ** 2 <= STRAYING**2 / 2 * (dx * dx + dy * dy)
        if may_drop and is_on_line and dx and dy and u * (dx - u) + v * (dy - v) >= 0 and kept + count - n > 2:
            may_drop = False
        else:
            x, y, may_drop = corners[n, 0], corners[n, 1], True
            corners[kept, 0], corners[kept, 1], kept = x, y, kept + 1
    return kept
