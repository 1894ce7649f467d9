"""Convex polygons, as (n, 2) float32 arrays."""

import math

import numpy as np

from .compiled import Array, brief, helper

_DIRECTIONS = np.array([turn(np.arange(32) * np.pi / 16) for turn in (np.cos, np.sin)], np.float32)


def hull(points: Array) -> Array:
    return wrap(np.array(points, np.float32, order="C"))


@brief
def wrap(points: Array) -> Array:
    """The hull, by Jarvis's gift wrapping. Kernels cannot call that of OpenCV, which also gives up the GIL."""
    corners, first = np.empty((len(points), 2), np.float32), 0
    for n in range(len(points)):
        if points[n, 0] > points[first, 0] or (points[n, 0] == points[first, 0] and points[n, 1] > points[first, 1]):
            first = n
    at, count = first, 0
    while count < len(points) and not (count and at == first):
        corners[count, 0], corners[count, 1], count = points[at, 0], points[at, 1], count + 1
        at = _next_corner(points, at)
    return corners[:count].copy()


@helper
def _next_corner(points: Array, at: int) -> int:
    """The farthest of the points that have no other to their right."""
    best, x, y, across, down = at, np.float64(points[at, 0]), np.float64(points[at, 1]), 0.0, 0.0
    for n in range(len(points)):
        dx, dy = points[n, 0] - x, points[n, 1] - y
        if across * dy < down * dx or (across * dy == down * dx and dx * dx + dy * dy > across * across + down * down):
            best, across, down = n, dx, dy
    return best


@helper
def least_box(polygon: Array) -> tuple[float, float]:
    """The shorter and the longer side of the smallest rectangle around it. One of them lies along an edge."""
    least, width, length = np.inf, 0.0, 0.0
    for edge in range(len(polygon) if len(polygon) > 2 else 0):
        x, y = np.float64(polygon[edge - 1, 0]), np.float64(polygon[edge - 1, 1])
        dx, dy, back, forth, height = polygon[edge, 0] - x, polygon[edge, 1] - y, 0.0, 0.0, 0.0
        for n in range(len(polygon)):
            along = dx * (polygon[n, 0] - x) + dy * (polygon[n, 1] - y)
            back, forth = min(back, along), max(forth, along)
            height = max(height, dx * (polygon[n, 1] - y) - dy * (polygon[n, 0] - x))
        unit = math.sqrt(dx * dx + dy * dy)
        one, other = (forth - back) / unit, height / unit
        if one * other < least:
            least, width, length = one * other, min(one, other), max(one, other)
    return width, length


@brief
def area(polygon: Array) -> float:
    twice = 0.0
    for n in range(len(polygon)):
        twice += np.float64(polygon[n - 1, 0]) * polygon[n, 1] - np.float64(polygon[n - 1, 1]) * polygon[n, 0]
    return abs(twice) / 2


@brief
def common_area(one: Array, other: Array) -> float:
    return area(clip(one, other))


def overlap(one: Array, other: Array) -> float:
    """Intersection over union."""
    common = common_area(one, other)
    return common and common / (area(one) + area(other) - common)


def share_within(one: Array, other: Array) -> float:
    """How much of the smaller lies in the larger."""
    common = common_area(one, other)
    return common and common / min(area(one), area(other))


@helper
def is_inside(polygon: Array, x: float, y: float) -> bool:
    for n in range(len(polygon)):
        if not _is_left_of(polygon[n - 1, 0], polygon[n - 1, 1], polygon[n, 0], polygon[n, 1], x, y):
            return False
    return True


@helper
def _is_left_of(px: float, py: float, qx: float, qy: float, x: float, y: float) -> bool:
    return not (qx - px) * (y - py) < (qy - py) * (x - px) - np.float32(0.5)


@brief
def inside(polygon: Array, points: Array) -> Array:
    held = np.empty(len(points), np.bool_)
    _mark_inside(polygon, _by_axis(points), held)
    return held


@brief
def count_inside(polygon: Array, points: Array) -> int:
    held, count = inside(polygon, points), 0
    for n in range(len(held)):
        count += held[n]
    return count


class Polygons(list[Array]):
    """Several, to be tested against many points at once."""

    def __init__(self, polygons: list[Array]) -> None:
        super().__init__(polygons)
        self._corners = np.concatenate([np.empty((0, 2), np.float32), *polygons])
        self._starts = np.cumsum([0, *map(len, polygons)])

    def holding(self, points: Array) -> Array:
        """A row for each polygon, and a column for each point."""
        return _holding(self._corners, self._starts, points)


@brief
def _holding(corners: Array, starts: Array, points: Array) -> Array:
    result, axes = np.empty((len(starts) - 1, len(points)), np.bool_), _by_axis(points)
    for row in range(len(result)):
        _mark_inside(corners[starts[row] : starts[row + 1]], axes, result[row])
    return result


@brief
def _by_axis(points: Array) -> Array:
    axes = np.empty((2, len(points)), points.dtype)
    for n in range(len(points)):
        axes[0, n], axes[1, n] = points[n, 0], points[n, 1]
    return axes


@helper
def _mark_inside(polygon: Array, axes: Array, held: Array) -> None:
    """An edge at a time, so that the loops over the points vectorise."""
    left, top, right, bottom = np.inf, np.inf, -np.inf, -np.inf
    for n in range(len(polygon)):
        left, right = min(left, polygon[n, 0] - 1), max(right, polygon[n, 0] + 1)
        top, bottom = min(top, polygon[n, 1] - 1), max(bottom, polygon[n, 1] + 1)
    some = False
    for n in range(len(held)):
        x, y = axes[0, n], axes[1, n]
        held[n] = (left < x) & (x < right) & (top < y) & (y < bottom)
        some |= held[n]
    for edge in range(len(polygon) if some else 0):
        px, py, qx, qy = polygon[edge - 1, 0], polygon[edge - 1, 1], polygon[edge, 0], polygon[edge, 1]
        for n in range(len(held)):
            held[n] &= _is_left_of(px, py, qx, qy, axes[0, n], axes[1, n])


@brief
def clip(one: Array, other: Array) -> Array:
    """Sutherland and Hodgman's clipping, for corners in the order that `hull` gives.

    OpenCV's intersectConvexConvex fails on shared corners, and hulls of the same keypoints are full of them.
    """
    size = 2 * (len(one) + len(other))
    kept, clipped, count = np.empty((size, 2), np.float32), np.empty((size, 2), np.float32), len(one)
    for n in range(count):
        kept[n, 0], kept[n, 1] = one[n, 0], one[n, 1]
    for edge in range(len(other)):
        x, y = other[edge - 1, 0], other[edge - 1, 1]
        dx, dy, left = other[edge, 0] - x, other[edge, 1] - y, 0
        for n in range(count):
            px, py, qx, qy = kept[(n - 1) % count, 0], kept[(n - 1) % count, 1], kept[n, 0], kept[n, 1]
            before, here = dx * (py - y) - dy * (px - x), dx * (qy - y) - dy * (qx - x)
            if before * here < 0 and left < size:
                share = before / (before - here)
                clipped[left, 0], clipped[left, 1], left = px + share * (qx - px), py + share * (qy - py), left + 1
            if here >= 0 and left < size:
                clipped[left, 0], clipped[left, 1], left = qx, qy, left + 1
        kept, clipped, count = clipped, kept, left
    return kept[:count]


def consensus(polygons: list[Array], share: float) -> Array:
    """The hull of the corners that, in some direction, only that share of the polygons reach beyond."""
    if len(polygons) == 1:
        return polygons[0]
    corners = np.concatenate(polygons)
    reaches = corners @ _DIRECTIONS
    farthest = np.maximum.reduceat(reaches, np.cumsum([0, *map(len, polygons[:-1])]))
    limits = np.sort(farthest, axis=0)[-1 - int(share * len(polygons))]
    return hull(corners[np.argmax(reaches == limits, axis=0)])


def rescale(points: Array, size: tuple[int, int], to: tuple[int, int]) -> Array:
    """The same places in a copy of the image at another size. Whole numbers are the centres of pixels."""
    return (points + 0.5) * (np.array(to) / size) - 0.5


def to_list(polygon: Array) -> list[list[float]]:
    return polygon.astype(float).round(1).tolist()
