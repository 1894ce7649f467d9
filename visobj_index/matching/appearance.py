"""Whether a fragment's two regions look the same between the keypoints too, judged on thumbnails."""

import math
from typing import NamedTuple

import numpy as np

from ..compiled import Array, brief, helper, kernel
from ..features.view import View
from ..polygons import area, is_inside
from .homography import project, transfer

SAMPLES = 18  # across the outline's box
FLAT_COLOUR = 0.035  # chroma varies this much through noise and uneven light alone
STEP = 0.05  # of the range of light: a clear change between two samples
FLAT_LIGHT = 0.15  # squashed steps vary this much through noise alone
TRUSTED = 26  # px of a thumbnail across a region; at half of this, JPEG has left no colour layout
OTHER_COLOURS, SAME_COLOURS = -0.05, 0.9  # correlations
SAME_LIGHT = 0.6
OTHER_LIGHT = 0.25  # a weight
WIDE = 400  # px; the keypoints of a smaller patch overlap, and say less than as many spread out
UNKNOWN_COLOURS = 0.7  # the weight of a grey or toned copy: a match in the right colours still comes first


class Likeness(NamedTuple):
    """Two correlations, from -1 to 1, that a cast of light or colour does not change, and what they rest on."""

    light: float
    colour: float
    trust: float  # from 0 for a few pixels of a thumbnail, to 1
    extent: float  # px across the region, in the view where it is larger


def likeness(a: View, b: View, outline: Array, model: Array) -> Likeness:
    """Of an outline in one view, and what the model takes it to in the other."""
    scale_a, scale_b = (view.colours.shape[1] / view.keypoints.size[0] for view in (a, b))
    across_a, across_b = area(outline) ** 0.5, area(project(model, outline).astype(np.float32)) ** 0.5
    trust = min(1.0, max(0.0, min(scale_a * across_a, scale_b * across_b) / TRUSTED * 2 - 1))
    return Likeness(
        *_correlations(a.colours, b.colours, outline, model, scale_a, scale_b), trust, max(across_a, across_b)
    )


def weight(a: View, b: View, alike: Likeness) -> float:
    """What a match's places are worth, from 0 to 1."""
    # Solid things fit a flat map badly, so light that disagrees lowers a match but does not refuse it.
    light = 1 - alike.trust * (1 - OTHER_LIGHT) * (1 - min(1.0, max(0.0, alike.light / SAME_LIGHT)))
    return _colour_weight(a, b, alike) * light * min(1.0, alike.extent / WIDE) ** 0.5


def _colour_weight(a: View, b: View, alike: Likeness) -> float:
    """0 for the same design in other colours."""
    weight = min(1.0, (alike.colour - OTHER_COLOURS) / (SAME_COLOURS - OTHER_COLOURS))
    if weight < UNKNOWN_COLOURS and (a.is_monochrome or b.is_monochrome):
        return UNKNOWN_COLOURS
    return alike.trust * max(weight, 0.0) + (1 - alike.trust) * max(weight, UNKNOWN_COLOURS)


@brief
def _correlations(
    one: Array, other: Array, outline: Array, model: Array, scale_a: float, scale_b: float
) -> tuple[float, float]:
    samples, shown = _sample(one, other, outline, model, scale_a, scale_b)
    sums = np.zeros((3, 6))  # of the changes of light, and of the two chromas
    for n in range(len(shown)):
        if shown[n]:
            for k in (1, 2):
                _add(sums[k], samples[0, n, k], samples[1, n, k])
            # Steps between neighbours, squashed: a glare or a shadow then spoils only its own rim.
            for before in (n - 1 if n % SAMPLES else -1, n - SAMPLES):
                if before >= 0 and shown[before]:
                    a, b = samples[0, n, 0] - samples[0, before, 0], samples[1, n, 0] - samples[1, before, 0]
                    _add(sums[0], a / (abs(a) + STEP), b / (abs(b) + STEP))
    for k in range(3):  # to variances and a covariance
        count = sums[k, 5] + 1e-9
        a, b = sums[k, 0] / count, sums[k, 1] / count
        sums[k, 2], sums[k, 3] = sums[k, 2] / count - a * a, sums[k, 3] / count - b * b
        sums[k, 4] = sums[k, 4] / count - a * b
    light = _correlation(sums[0, 2], sums[0, 3], sums[0, 4], FLAT_LIGHT)
    return light, _correlation(sums[1, 2] + sums[2, 2], sums[1, 3] + sums[2, 3], sums[1, 4] + sums[2, 4], FLAT_COLOUR)


@kernel
def _sample(
    one: Array, other: Array, outline: Array, model: Array, scale_a: float, scale_b: float
) -> tuple[Array, Array]:
    """Light and chroma in both thumbnails on a grid over the outline, and which points of the grid both show."""
    left, top, right, bottom = outline[0, 0], outline[0, 1], outline[0, 0], outline[0, 1]
    for n in range(len(outline)):
        left, right = min(left, outline[n, 0]), max(right, outline[n, 0])
        top, bottom = min(top, outline[n, 1]), max(bottom, outline[n, 1])
    samples, shown = np.empty((2, SAMPLES**2, 3)), np.zeros(SAMPLES**2, np.bool_)
    for n in range(SAMPLES**2):
        x, y = (
            left + (n % SAMPLES + 0.5) / SAMPLES * (right - left),
            top + (n // SAMPLES + 0.5) / SAMPLES * (bottom - top),
        )
        u, v, _local = transfer(model, x, y)
        if is_inside(outline, x, y) and 0 <= u * scale_b < other.shape[1] and 0 <= v * scale_b < other.shape[0]:
            samples[0, n, 0], samples[0, n, 1], samples[0, n, 2] = _light_and_chroma(one, x * scale_a, y * scale_a)
            samples[1, n, 0], samples[1, n, 1], samples[1, n, 2] = _light_and_chroma(other, u * scale_b, v * scale_b)
            shown[n] = True
    return samples, shown


@helper
def _add(sums: Array, a: float, b: float) -> None:
    sums[0], sums[1], sums[2] = sums[0] + a, sums[1] + b, sums[2] + a * a
    sums[3], sums[4], sums[5] = sums[3] + b * b, sums[4] + a * b, sums[5] + 1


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
