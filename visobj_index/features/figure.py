"""Telling the thing in an image from the ground that it lies on."""

import cv2
import numpy as np

from ..compiled import Array
from .contours import Contours, signal, trace

RIM = 2  # px
BINS = np.array([16, 6, 6])  # levels of light and of the chromas that count as one colour
COMMON = 0.08  # of the rim; a thing that only touches the box covers less
CLEAR = 40  # levels between the sides of a thing's contour; the grain of a table has fewer
GAP = 5  # px between contours of one thing
SMALLEST = 40  # px along a thing's diagonal
MOST_FIGURES = 8
PLAIN, PLAIN_IF_BOXED = 30, 100  # parts of a thumbnail. A thing fills its box, and a printed carton has 150
BUSY = 150  # with more, keypoints miss nothing that contours would find


def count_parts(thumbnail: Array) -> int:
    return len(trace(thumbnail))


def is_plain(parts: int, boxed: bool) -> bool:
    """Whether an image shows little but a few contours. Keypoints cannot say: any grain or noise is full of them."""
    return parts <= (PLAIN_IF_BOXED if boxed else PLAIN)


def find_ground(pixels: Array) -> Array:
    """A mask of what has a colour that is common along the rim, and reaches the rim through such colours."""
    binned = (signal(cv2.GaussianBlur(pixels, (5, 5), 1.5)).clip(0, 255) / BINS).astype(np.intp)
    rim = np.ones(pixels.shape[:2], bool)
    rim[RIM:-RIM, RIM:-RIM] = False
    shape = tuple(255 // BINS + 1)
    cells = np.ravel_multi_index(tuple(np.moveaxis(binned, -1, 0)), shape)
    shares = np.bincount(cells[rim], minlength=np.prod(shape)).reshape(shape) / rim.sum()
    for axis in range(3):  # with the next colours, since a ground may lie across the border of two
        alone = np.moveaxis(shares, axis, 0)
        summed = alone.copy()
        summed[1:] += alone[:-1]
        summed[:-1] += alone[1:]
        shares = np.moveaxis(summed, 0, axis)
    common = shares.ravel()[cells] >= COMMON
    count, regions = cv2.connectedComponents(common.astype(np.uint8), connectivity=4)
    reaching = np.bincount(regions[rim & common], minlength=count) > 0
    return reaching[regions]


def find_figures(contours: Contours) -> list[Array]:
    """The corners of boxes that may each hold one thing: the largest clusters of clear contours."""
    drawn = np.zeros(contours.size[::-1], np.uint8)
    cv2.polylines(drawn, list(contours.ends[contours.contrasts > CLEAR].astype(np.int32)), False, (1,), GAP)
    boxes = cv2.connectedComponentsWithStats(drawn)[2][1:, :4]
    diagonals = np.hypot(*boxes[:, 2:].T)
    largest = boxes[np.argsort(-diagonals, kind="stable")[: min(MOST_FIGURES, (diagonals >= SMALLEST).sum())]]
    return [np.array([box[:2], box[:2] + box[2:]]) for box in largest]
