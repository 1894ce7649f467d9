"""Telling print on a sheet of paper from things in a scene."""

from collections.abc import Sequence

import cv2
import numpy as np

from ..compiled import Array
from ..features.view import View

LIGHT = 150  # of 255, in the darkest channel
TINT = 30  # between the channels
EVEN = 14  # between a pixel and the lightest near it
NEAR = np.ones((7, 7), np.uint8)
MOSTLY_BLANK = 0.4
MOSTLY_INK = 0.75
Box = Sequence[int]  # x, y, width, height


class Paper:
    """Where a thumbnail is light, colourless and even, and where it has grey marks on that."""

    def __init__(self, view: View) -> None:
        red, green, blue = cv2.split(view.colours)
        darkest, self._scale = np.minimum(np.minimum(red, green), blue), red.shape[1] / view.size[0]
        grey, ground = np.maximum(np.maximum(red, green), blue) - darkest < TINT, cv2.dilate(darkest, NEAR)
        self._blank = grey & (darkest > LIGHT) & (ground - darkest < EVEN)
        # Thin strokes blur to grey in a thumbnail, where a picture stays dark.
        self._ink = (
            grey & (ground > LIGHT) & (darkest > ground // 2) & (cv2.dilate(self._blank.view(np.uint8), NEAR) > 0)
        )

    def holds(self, one: Box, other: Box) -> bool:
        """Whether two boxes, and what lies between them, are mostly blank."""
        left, top = (max(0, int(min(one[k], other[k]) * self._scale) - 1) for k in (0, 1))
        right, bottom = (int(max(one[k] + one[k + 2], other[k] + other[k + 2]) * self._scale) + 1 for k in (0, 1))
        patch = self._blank[top:bottom, left:right]
        return bool(np.count_nonzero(patch) > MOSTLY_BLANK * patch.size)

    def is_print(self, points: Array) -> bool:
        columns, rows = (points * self._scale).astype(np.intp).T
        return bool(self._ink.take(rows * self._ink.shape[1] + columns, mode="clip").mean() > MOSTLY_INK)
