"""Measures of the polygons that users see, in plain Python."""

import math

from .results import Polygon

Frame = tuple[int, int, int, int]  # x, y, width, height


def bounds(polygon: Polygon) -> tuple[float, float, float, float]:
    """As a box."""
    xs, ys = zip(*polygon)
    return min(xs), min(ys), round(max(xs) - min(xs), 1), round(max(ys) - min(ys), 1)


def centre(polygon: Polygon) -> tuple[float, float]:
    """A point inside, since outlines are convex."""
    xs, ys = zip(*polygon)
    return sum(xs) / len(xs), sum(ys) / len(ys)


def surface(polygon: Polygon) -> float:
    return abs(sum(x * v - y * u for (x, y), (u, v) in zip(polygon, polygon[1:] + polygon[:1]))) / 2


def around(polygon: Polygon, size: tuple[int, int], margin: float, square: bool = False) -> Frame:
    """A box of whole pixels inside a photo of that size. It is square only as far as the photo allows."""
    x, y, width, height = bounds(polygon)
    spans = []
    for start, length, room in ((x, width, size[0]), (y, height, size[1])):
        wanted = (max(width, height) if square else length) * (1 + 2 * margin)
        if square:  # the margin gives way before the shape does
            wanted = max(min(wanted, *size), length)
        span = max(1, min(math.ceil(wanted), room))
        spans.append((max(0, min(round(start + (length - span) / 2), room - span)), span))
    return spans[0][0], spans[1][0], spans[0][1], spans[1][1]
