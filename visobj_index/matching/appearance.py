"""Whether a fragment's two regions look the same between the keypoints too, judged on thumbnails."""

import math
from typing import NamedTuple

import numpy as np

from ..compiled import Array, helper, kernel
from ..features.view import View
from ..polygons import area, is_inside
from .homography import project, transfer

SAMPLES = 18  # across the outline's box
FLAT_COLOUR = 0.035  # chroma varies this much through noise and uneven light alone
FLAT_LIGHT = 0.02
TRUSTED = 26  # px of a thumbnail across a region; at half of this, JPEG has left no colour layout
OTHER_COLOURS, SAME_COLOURS = -0.1, 0.8  # correlations
UNKNOWN_COLOURS = 0.7  # the weight of a grey or toned copy: a match in the right colours still comes first


class Likeness(NamedTuple):
    """Correlations, from -1 to 1. A cast of light or colour changes neither."""

    light: float
    colour: float
    trust: float  # from 0 for a few pixels of a thumbnail, to 1


def likeness(a: View, b: View, outline: Array, model: Array) -> Likeness:
    """Of an outline in one view, and what the model takes it to in the other."""
    scale_a, scale_b = (view.colours.shape[1] / view.keypoints.size[0] for view in (a, b))
    across = min(scale_a * area(outline) ** 0.5, scale_b * area(project(model, outline).astype(np.float32)) ** 0.5)
    trust = min(1.0, max(0.0, across / TRUSTED * 2 - 1))
    return Likeness(*_correlations(a.colours, b.colours, outline, model, scale_a, scale_b), trust)


def colour_weight(a: View, b: View, alike: Likeness) -> float:
    """What a match is worth, from 0 for the same design in other colours to 1."""
    weight = min(1.0, (alike.colour - OTHER_COLOURS) / (SAME_COLOURS - OTHER_COLOURS))
    if weight < UNKNOWN_COLOURS and (a.is_monochrome or b.is_monochrome):
        return UNKNOWN_COLOURS
    return alike.trust * max(weight, 0.0) + (1 - alike.trust) * max(weight, UNKNOWN_COLOURS)


@kernel
def _correlations(
    one: Array, other: Array, outline: Array, model: Array, scale_a: float, scale_b: float
) -> tuple[float, float]:
    left, top, right, bottom = outline[0, 0], outline[0, 1], outline[0, 0], outline[0, 1]
    for n in range(len(outline)):
        left, right = min(left, outline[n, 0]), max(right, outline[n, 0])
        top, bottom = min(top, outline[n, 1]), max(bottom, outline[n, 1])
    sums, count = np.zeros((3, 5)), 1e-9
    for row in range(SAMPLES):
        for column in range(SAMPLES):
            x, y = left + (column + 0.5) / SAMPLES * (right - left), top + (row + 0.5) / SAMPLES * (bottom - top)
            u, v, _local = transfer(model, x, y)
            if is_inside(outline, x, y) and 0 <= u * scale_b < other.shape[1] and 0 <= v * scale_b < other.shape[0]:
                here, there = (
                    _light_and_chroma(one, x * scale_a, y * scale_a),
                    _light_and_chroma(other, u * scale_b, v * scale_b),
                )
                for k in range(3):
                    a, b = here[k], there[k]
                    sums[k, 0], sums[k, 1] = sums[k, 0] + a, sums[k, 1] + b
                    sums[k, 2], sums[k, 3], sums[k, 4] = sums[k, 2] + a * a, sums[k, 3] + b * b, sums[k, 4] + a * b
                count += 1
    for k in range(3):  # to variances and a covariance
        a, b = sums[k, 0] / count, sums[k, 1] / count
        sums[k, 2], sums[k, 3], sums[k, 4] = (
            sums[k, 2] / count - a * a,
            sums[k, 3] / count - b * b,
            sums[k, 4] / count - a * b,
        )
    light = _correlation(sums[0, 2], sums[0, 3], sums[0, 4], FLAT_LIGHT)
    return light, _correlation(sums[1, 2] + sums[2, 2], sums[1, 3] + sums[2, 3], sums[1, 4] + sums[2, 4], FLAT_COLOUR)


@helper
def _correlation(one: float, other: float, common: float, flat: float) -> float:
    """Two flat regions agree; a flat one and a varied one do not."""
    return (common + flat**2) / math.sqrt((one + flat**2) * (other + flat**2))


@helper
def _light_and_chroma(thumbnail: Array, x: float, y: float) -> tuple[float, float, float]:
    x, y = min(max(x - 0.5, 0.0), thumbnail.shape[1] - 1.001), min(max(y - 0.5, 0.0), thumbnail.shape[0] - 1.001)
    red, green, blue = _read(thumbnail, x, y, 0), _read(thumbnail, x, y, 1), _read(thumbnail, x, y, 2)
    total = red + green + blue + 60  # the hue of dark pixels is noise
    return (red + 2 * green + blue) / 1020, 2 * (red - green) / total, (red + green - 2 * blue) / total


@helper
def _read(thumbnail: Array, x: float, y: float, channel: int) -> float:
    column, row = int(x), int(y)
    across, down = x - column, y - row
    upper = thumbnail[row, column, channel] * (1 - across) + thumbnail[row, column + 1, channel] * across
    lower = thumbnail[row + 1, column, channel] * (1 - across) + thumbnail[row + 1, column + 1, channel] * across
    return upper * (1 - down) + lower * down
