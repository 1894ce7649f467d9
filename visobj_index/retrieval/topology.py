"""Image topology similarity (Eq. 1 to 3), computed from postings alone.

A keypoint's neighbourhood is kept as the radius that holds its r nearest neighbours, so no photo needs loading.
"""

import numpy as np

from ..compiled import Array, helper, kernel
from ..features.keypoints import REACH_STEPS, SCALE_STEPS, SUBPIXELS, Keypoints

# A place is 32 bits: x and y in 256ths of the longer side, the reach, the scale and the angle.
_X, _Y, _REACH, _SCALE, _ANGLE = 0, 8, 16, 22, 27
_SQUARED_REACH = 2 ** (2 * np.arange(64) / REACH_STEPS)
MAX_TURN = 3  # 32nds of a circle by which two pairs on one surface may differ
MAX_ZOOM = 2  # quarters of an octave


def pack_places(keypoints: Keypoints) -> Array:
    step = max(keypoints.size) / 256
    x, y, reach, scale, angle = (
        keypoints.shapes[name].astype(np.int64) for name in ("x", "y", "reach", "scale", "angle")
    )
    x, y = ((values / (SUBPIXELS * step)).astype(np.int64) for values in (x, y))
    reach = np.clip(reach - round(REACH_STEPS * np.log2(step)), 0, 63)
    scale = scale * 4 // SCALE_STEPS & 31
    return (x << _X | y << _Y | reach << _REACH | scale << _SCALE | angle >> 3 << _ANGLE).astype(np.uint32)


@kernel
def neighbouring_pairs(photos: Array, here: Array, there: Array, agreeing: bool) -> Array:
    """Eq. 2 times r: for each pair of places, how many of its photo's other pairs lie in both neighbourhoods.

    The pairs run by photo, then top to bottom in the query. With `agreeing`, a neighbour counts only if it also
    turns and scales the same way, which the paper does not ask.
    """
    counts = np.zeros(len(photos), np.int32)
    for n in range(len(photos)):
        reach = _SQUARED_REACH[here[n] >> _REACH & 63]
        for step in (-1, 1):
            other = n + step
            while 0 <= other < len(photos) and photos[other] == photos[n] and _gap(here, n, other, _Y) ** 2 <= reach:
                if _is_near(here, n, other) and _is_near(there, n, other):
                    counts[n] += not agreeing or _agrees(here, there, n, other)
                other += step
    return counts


@helper
def _gap(places: Array, n: int, other: int, shift: int) -> int:
    return int(np.int64(places[n] >> shift & 255) - np.int64(places[other] >> shift & 255))


@helper
def _is_near(places: Array, n: int, other: int) -> bool:
    """One blob found twice is not its own neighbour."""
    return (
        1
        < _gap(places, n, other, _X) ** 2 + _gap(places, n, other, _Y) ** 2
        <= _SQUARED_REACH[places[n] >> _REACH & 63]
    )


@helper
def _agrees(here: Array, there: Array, n: int, other: int) -> bool:
    turn = _gap(here, n, other, _ANGLE) - _gap(there, n, other, _ANGLE)
    zoom = _gap(here, n, other, _SCALE) - _gap(there, n, other, _SCALE)
    return (turn + MAX_TURN) & 31 <= 2 * MAX_TURN and (zoom + MAX_ZOOM) & 31 <= 2 * MAX_ZOOM


def cells(places: Array, across: int) -> Array:
    """The cell that each place lies in, in a square grid."""
    return (places >> _Y & 255) * across // 256 * across + (places >> _X & 255) * across // 256
