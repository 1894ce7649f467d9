"""An image's contours, approximated by polygons. Each side of a polygon is a vector."""

import math

import cv2
import numpy as np

from ..compiled import Array, brief, helper, kernel
from .borders import follow_borders
from .polylines import polygon_sides

BLUR = 1.0  # px
FAINT_EDGE, CLEAR_EDGE = 30, 70  # Canny's thresholds: Sobel's response to steps of about 12 and 28 levels
SHORTEST = 5  # px
ASIDE = 2.5  # px from a vector to where its sides are read: past the blur, and still within a thin stroke
ALONG = np.linspace(0.15, 0.85, 5, dtype=np.float32)
_LIGHT = np.array([0.3, 0.5, 0.2], np.float32)


def vectorise(pixels: Array, most: int) -> tuple[Array, Array]:
    """The most salient vectors as (n, 2 ends, 2), and their RGB colours as (n, left and right, 3).

    Each runs with its lighter side on the left. The most salient comes first.
    """
    smooth = cv2.GaussianBlur(pixels, (5, 5), BLUR)
    ends = polygon_sides(*follow_borders(find_edges(smooth), 4 * SHORTEST))
    colours = beside(smooth, ends)
    dullness, count = _dullness(ends, colours)
    kept = np.argsort(dullness, kind="stable")[: min(count, most)]
    return ends.take(kept, axis=0), colours.take(kept, axis=0)


@brief
def _dullness(ends: Array, colours: Array) -> tuple[Array, int]:
    """Minus the salience of each vector, or 0 for one that is left out; and how many are not."""
    dullness, count = np.zeros(len(ends), np.float32), 0
    for n in range(len(ends)):
        length = math.sqrt((ends[n, 1, 0] - ends[n, 0, 0]) ** 2 + (ends[n, 1, 1] - ends[n, 0, 1]) ** 2)
        light = square = np.float32(0)
        for channel in range(3):
            step = colours[n, 0, channel] - colours[n, 1, channel]
            light, square = light + _LIGHT[channel] * step, square + step * step
        if length >= SHORTEST and light > 0:  # a thin edge is traced there and back, so this keeps each stretch once
            dullness[n], count = -length * square ** np.float32(0.375), count + 1
    return dullness, count


def lengths(ends: Array) -> Array:
    return np.hypot(*(ends[:, 1] - ends[:, 0]).T)


@kernel
def beside(image: Array, ends: Array) -> Array:
    """The mean of each channel of an image along both sides of each vector, as (n, left and right, channels)."""
    (height, width, channels), f = image.shape, np.float32
    means = np.zeros((len(ends), 2, channels), f)
    for n in range(len(ends)):
        dx, dy = ends[n, 1, 0] - ends[n, 0, 0], ends[n, 1, 1] - ends[n, 0, 1]
        for side in range(2):
            reach = f(-ASIDE if side else ASIDE) / np.sqrt(dx * dx + dy * dy)
            for channel in range(channels):
                total = 0
                for share in ALONG:
                    x = min(max(int(ends[n, 0, 0] + share * dx + f(0.5) + reach * dy), 0), width - 1)
                    y = min(max(int(ends[n, 0, 1] + share * dy + f(0.5) - reach * dx), 0), height - 1)
                    total += image[y, x, channel]
                means[n, side, channel] = total / len(ALONG)
    return means


def find_edges(pixels: Array) -> Array:
    """Canny's edges, by the channel that changes most at each pixel. OpenCV takes twice as long to choose it."""
    dx, dy = _steepest_gradients(pixels)
    return cv2.Canny(dx, dy, FAINT_EDGE, CLEAR_EDGE, L2gradient=True)


@kernel
def _steepest_gradients(pixels: Array) -> Array:
    """Sobel's, across and down. Beyond the frame, its last pixels repeat."""
    (height, width, _), f = pixels.shape, np.float32
    gradients, lines = np.empty((2, height, width), np.int16), np.empty((2, 3, width + 2), f)
    rows = pixels.reshape(height, 3 * width)
    for y in range(height):
        _smooth_and_step(rows[max(y - 1, 0)], rows[y], rows[min(y + 1, height - 1)], lines)
        for x in range(width):
            dx = dy = f(0)
            for channel in range(3):
                u = lines[0, channel, x + 2] - lines[0, channel, x]
                v = lines[1, channel, x] + f(2) * lines[1, channel, x + 1] + lines[1, channel, x + 2]
                dx, dy = (u, v) if u * u + v * v > dx * dx + dy * dy else (dx, dy)
            gradients[0, y, x], gradients[1, y, x] = dx, dy
    return gradients


@helper
def _smooth_and_step(above: Array, row: Array, below: Array, lines: Array) -> None:
    """Down the columns of three rows, with each channel in a line of its own."""
    f, width = np.float32, len(row) // 3
    for x in range(width):
        for channel in range(3):
            upper, lower = f(above[3 * x + channel]), f(below[3 * x + channel])
            lines[0, channel, x + 1] = upper + f(2) * f(row[3 * x + channel]) + lower
            lines[1, channel, x + 1] = lower - upper
    for kind in range(2):
        for channel in range(3):
            lines[kind, channel, 0], lines[kind, channel, -1] = lines[kind, channel, 1], lines[kind, channel, width]
