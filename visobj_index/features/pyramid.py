"""The Gaussian scale space that regions are found in and sampled from."""

import math
import threading
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..compiled import Array, aligned, brief, helper, kernel

STEPS = 3  # levels from one octave to the next
LEVELS = STEPS + 2  # a peak needs a level below it and one above

BASE_SIGMA = 1.6
CAMERA_SIGMA = 0.5  # the blur that a sharp photo already has
SMALLEST_SIDE = 16
TAPS = 7  # to each side, in the widest blur
SLACK = 16  # px after each row. Rows of 1,024 would all fall in one set of the cache, which holds about eight
_kept = threading.local()


class Pyramid(NamedTuple):
    """All levels in one flat array, so that a kernel takes them as one argument."""

    pixels: Array  # float32, from 0 to 1
    octaves: Array  # (n, 3): where the octave starts in `pixels`, its width, its height


@brief
def octave(pyramid: Pyramid, number: int) -> Array:
    """A view of shape (LEVELS, height, width + SLACK). The slack holds anything."""
    start, stride, height = pyramid.octaves[number, 0], pyramid.octaves[number, 1] + SLACK, pyramid.octaves[number, 2]
    return pyramid.pixels[start : start + LEVELS * stride * height].reshape(LEVELS, height, stride)


def level_sigma(level: float) -> float:
    """The blur of a level, in pixels of its octave."""
    return BASE_SIGMA * 2 ** (level / STEPS)


def blur_radius(sigma: float) -> int:
    return math.ceil(2.8 * sigma)


def _taps(sigma: float) -> Array:
    offsets = np.arange(TAPS + 1)
    weights = np.exp(-(offsets**2) / (2 * sigma**2)) * (offsets <= blur_radius(sigma))
    return weights / (2 * weights.sum() - weights[0])


# The blur that takes the image to the first level, and each level to the next.
_SIGMAS = [CAMERA_SIGMA, *map(level_sigma, range(LEVELS))]
_BLURS = np.array([_taps(math.sqrt(after**2 - before**2)) for before, after in pairwise(_SIGMAS)], np.float32)


def build_pyramid(grey: Array) -> Pyramid:
    """The scale space of an 8-bit image. Pixel (x, y) of octave o lies at (x, y) * 2**o in the image.

    A thread's next pyramid overwrites it: fresh memory would cost as much as the blurs.
    """
    height, width = grey.shape
    octaves, total = [], 0
    while min(width, height) >= SMALLEST_SIDE:
        octaves.append((total, width, height))
        total += LEVELS * (width + SLACK) * height
        width, height = (width + 1) // 2, (height + 1) // 2
    if not hasattr(_kept, "pixels") or len(_kept.pixels) < total:
        _kept.pixels = aligned(total + total // 16, np.float32)
    pyramid = Pyramid(_kept.pixels[:total], np.array(octaves, np.int64).reshape(-1, 3))
    _fill(pyramid, grey)
    return pyramid


@kernel
def _fill(pyramid: Pyramid, grey: Array) -> None:
    levels = np.empty((0, 0, 0), np.float32)
    for number in range(len(pyramid.octaves)):
        larger, levels = levels, octave(pyramid, number)
        height, width = levels.shape[1], levels.shape[2] - SLACK
        for y in range(height):
            if number:
                for x in range(width):
                    levels[0, y, x] = larger[STEPS, 2 * y, 2 * x]
            else:
                for x in range(width):
                    levels[1, y, x] = grey[y, x] * np.float32(1 / 255)
        for level in range(1 if number else 0, LEVELS):
            _blur(levels[level - 1 if level else 1], _BLURS[level], levels[level])


@kernel
def _blur(image: Array, taps: Array, out: Array) -> None:
    """Down and then across, a row at a time. The number of taps is fixed, so that their loops unroll."""
    height, width = image.shape[0], image.shape[1] - SLACK
    line = np.empty(width + 2 * TAPS, np.float32)
    for y in range(height):
        for x in range(width):
            total = taps[0] * image[y, x]
            for k in range(1, TAPS + 1):
                total += taps[k] * (image[max(y - k, 0), x] + image[min(y + k, height - 1), x])
            line[x + TAPS] = total
        for k in range(TAPS):
            line[k], line[width + TAPS + k] = line[TAPS], line[width + TAPS - 1]
        for x in range(width):
            total = taps[0] * line[x + TAPS]
            for k in range(1, TAPS + 1):
                total += taps[k] * (line[x + TAPS - k] + line[x + TAPS + k])
            out[y, x] = total


def patch_grid(side: int, radius: float) -> Array:
    """Where a square patch is sampled, in a region's own units: (2, side * side).

    The outermost samples serve only the gradients; those inside them tile the square of the given radius.
    """
    steps = (np.arange(side) - (side - 1) / 2) * 2 * radius / (side - 2)
    return np.array(np.meshgrid(steps, steps), np.float32).reshape(2, -1)


def patch_window(side: int, sigma: float) -> Array:
    """Gaussian weights for a patch (sigma as a share of its radius), and 0 where there is no gradient."""
    u, v = patch_grid(side, 1.0)
    return (np.exp(-(u * u + v * v) / (2 * sigma**2)) * (np.maximum(abs(u), abs(v)) < 1)).astype(np.float32)


@helper
def sample_patch(pyramid: Pyramid, region: Array, sigma: float, grid: Array, patch: Array, scratch: Array) -> None:
    """Fill `patch` with a region (x, y, a, b, c, d), read bilinearly from the level whose blur is nearest `sigma`.

    `scratch` has five rows, each twice as long as the patch.
    """
    step = max(0, int(STEPS * math.log2(sigma / BASE_SIGMA) + 0.5))
    octave = min(step // STEPS, len(pyramid.octaves) - 1)
    width, height = pyramid.octaves[octave, 1], pyramid.octaves[octave, 2]
    start = pyramid.octaves[octave, 0] + min(step - octave * STEPS, LEVELS - 1) * (width + SLACK) * height
    shrink, zero = np.float32(0.5**octave), np.float32(0)
    x, y = region[0] * shrink, region[1] * shrink
    a, b, c, d = region[2] * shrink, region[3] * shrink, region[4] * shrink, region[5] * shrink
    right, bottom, stride = np.float32(width - 1.01), np.float32(height - 1.01), np.float32(width + SLACK)
    # Three loops, so that all but the bare loads vectorise.
    for i in range(len(patch)):
        px = min(max(x + a * grid[0, i] + b * grid[1, i], zero), right)
        py = min(max(y + c * grid[0, i] + d * grid[1, i], zero), bottom)
        column, row = np.floor(px), np.floor(py)
        scratch[0, i], scratch[1, i], scratch[2, i] = row * stride + column, px - column, py - row
    pixels, one, down = pyramid.pixels[start:], np.uint64(1), np.uint64(width + SLACK)
    for i in range(len(patch)):
        at = np.uint64(np.uint32(scratch[0, i]))
        scratch[3, 2 * i], scratch[3, 2 * i + 1] = pixels[at], pixels[at + one]
        scratch[4, 2 * i], scratch[4, 2 * i + 1] = pixels[at + down], pixels[at + down + one]
    for i in range(len(patch)):
        upper = scratch[3, 2 * i] + scratch[1, i] * (scratch[3, 2 * i + 1] - scratch[3, 2 * i])
        lower = scratch[4, 2 * i] + scratch[1, i] * (scratch[4, 2 * i + 1] - scratch[4, 2 * i])
        patch[i] = upper + scratch[2, i] * (lower - upper)


@helper
def polar_gradients(patch: Array, side: int, window: Array, bins: int, out: Array) -> None:
    """Write each sample's weighted gradient length to out[0], and its direction, from 0 to `bins`, to out[1]."""
    f = np.float32
    left, right, above, below = patch[side - 1 :], patch[side + 1 :], patch, patch[2 * side :]
    weights, lengths, directions = window[side:], out[0, side:], out[1, side:]
    for i in range(len(below)):
        gx, gy = right[i] - left[i], below[i] - above[i]
        # A polynomial arctangent, in turns, good to 0.3 degrees: the library's does not vectorise.
        ratio = min(abs(gx), abs(gy)) / (max(abs(gx), abs(gy)) + f(1e-12))
        turn = ratio * (f(0.125) + f(0.04345) * (f(1) - ratio))
        turn = f(0.25) - turn if abs(gy) > abs(gx) else turn
        turn = f(0.5) - turn if gx < 0 else turn
        turn = f(1) - turn if gy < 0 else turn
        lengths[i], directions[i] = weights[i] * math.sqrt(gx * gx + gy * gy), turn * f(bins)
