"""Telling print on a sheet of paper from things in a scene."""

import cv2
import numpy as np

from ..features.view import View
from .evidence import Box

LIGHT = 150  # of 255, in the darkest channel
TINT = 30  # between the channels
EVEN = 14  # between a pixel and the lightest near it
NEAR = np.ones((7, 7), np.uint8)
MOSTLY = 0.4  # blank
INK = 0.3  # lines of print darken their box by no more than this share


class Paper:
    """Where a thumbnail is light, colourless and even."""

    def __init__(self, view: View) -> None:
        red, green, blue = cv2.split(view.colours)
        self._darkest, self._scale = np.minimum(np.minimum(red, green), blue), red.shape[1] / view.size[0]
        self._tint, self._ground = (
            np.maximum(np.maximum(red, green), blue) - self._darkest,
            cv2.dilate(self._darkest, NEAR),
        )
        self._blank = (self._darkest > LIGHT) & (self._tint < TINT) & (self._ground - self._darkest < EVEN)
        self._has_paper = np.count_nonzero(self._blank) > MOSTLY / 4 * red.size

    def holds(self, one: Box, other: Box) -> bool:
        """Whether two boxes, and what lies between them, are mostly blank."""
        return bool(self._blank[self._around(one, other)].mean() > MOSTLY)

    def is_print(self, box: Box) -> bool:
        """Thin dark strokes, and no picture."""
        if not self._has_paper or self._blank[patch := self._around(box)].mean() < MOSTLY / 4:
            return False
        ground = np.percentile(self._ground[patch], 75)
        return bool(
            ground > LIGHT and self._darkest[patch].mean() > (1 - INK) * ground and self._tint[patch].std() < TINT / 6
        )

    def _around(self, *boxes: Box) -> tuple[slice, ...]:
        starts = [
            min(int(max(0, min(box[k] for box in boxes)) * self._scale), self._blank.shape[1 - k] - 1) for k in (0, 1)
        ]
        stops = [int(max(box[k] + box[k + 2] for box in boxes) * self._scale) + 1 for k in (0, 1)]
        return slice(starts[1], stops[1]), slice(starts[0], stops[0])
