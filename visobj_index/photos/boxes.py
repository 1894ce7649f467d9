"""Boxes that users draw on an upright photo."""

import math
from collections.abc import Sequence

from ..errors import VisobjError

Box = tuple[float, float, float, float]  # x, y, width, height
Corners = tuple[int, int, int, int]  # left, top, right, bottom


def as_box(values: Sequence[float | str]) -> Box:
    try:
        x, y, width, height = map(float, values)
    except TypeError, ValueError:
        raise VisobjError("a box is four numbers: x, y, width and height") from None
    if not (width > 0 and height > 0 and math.isfinite(x + y + width + height)):
        raise VisobjError("a box needs a finite place, and a width and a height above 0")
    return x, y, width, height


def within(box: Box, size: tuple[int, int]) -> tuple[int, int, int, int]:
    """The part of a box that lies in the image."""
    x, y, width, height = box
    left, top = max(0, math.floor(x)), max(0, math.floor(y))
    right, bottom = min(size[0], math.ceil(x + width)), min(size[1], math.ceil(y + height))
    if left >= right or top >= bottom:
        raise VisobjError(
            f"the box {x:g},{y:g},{width:g},{height:g} lies outside the image, which is {size[0]} x {size[1]} px"
        )
    return left, top, right - left, bottom - top


def as_stored(box: Box, upright: tuple[int, int], orientation: int, stored: tuple[int, int]) -> Corners:
    """Where the box lies in the pixels as the file holds them, which may be turned, mirrored and smaller."""
    xs, ys = ([box[axis] / upright[axis], (box[axis] + box[axis + 2]) / upright[axis]] for axis in (0, 1))
    if orientation in (2, 3, 6, 7):
        xs = [1 - xs[1], 1 - xs[0]]
    if orientation in (3, 4, 7, 8):
        ys = [1 - ys[1], 1 - ys[0]]
    if orientation in (5, 6, 7, 8):
        xs, ys = ys, xs
    left, top = min(round(xs[0] * stored[0]), stored[0] - 1), min(round(ys[0] * stored[1]), stored[1] - 1)
    return left, top, max(left + 1, round(xs[1] * stored[0])), max(top + 1, round(ys[1] * stored[1]))
