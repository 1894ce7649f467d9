"""Image topology similarity (Eq. 1 to 3), computed from postings alone.

A keypoint's neighbourhood is kept as the radius that holds its r nearest neighbours, so no photo needs loading.
"""

import math

import numpy as np

from ..compiled import Array, brief, helper, kernel
from ..features.keypoints import REACH_STEPS, SCALE_STEPS, SUBPIXELS, Keypoints

# A place is 32 bits: x, y, the reach, the scale and the angle. Lengths are in 256ths of the longer side.
_X, _Y, _REACH, _SCALE, _ANGLE = 0, 8, 16, 22, 27
_SQUARED_REACH = 2 ** (2 * np.arange(64) / REACH_STEPS)
_ZOOMS = 2 ** (((np.arange(32) + 16) % 32 - 16) / 4)  # by the difference of two scales
_COS, _SIN = np.cos(np.arange(32) * np.pi / 16), np.sin(np.arange(32) * np.pi / 16)
MAX_TURN = 3  # 32nds of a circle by which two pairs on one surface may differ
MAX_ZOOM = 2  # quarters of an octave
CONVINCING = 12  # agreeing neighbours; counting more of them only takes time
MAX_SHIFT = 0.5  # of the distance between them; a tilt, which a place does not record, takes much of it


def pack_places(keypoints: Keypoints) -> Array:
    side = max(keypoints.size)
    octaves = math.log2(side / 256)
    return _places(keypoints.shapes, side, round(REACH_STEPS * octaves), round(SCALE_STEPS * octaves))


@brief
def _places(shapes: Array, side: int, reach_of_step: int, scale_of_step: int) -> Array:
    places = np.empty(len(shapes), np.uint32)
    for i in range(len(shapes)):
        shape = shapes[i]
        x, y = np.int64(shape.x) * 256 // (SUBPIXELS * side), np.int64(shape.y) * 256 // (SUBPIXELS * side)
        reach = min(max(int(np.int64(shape.reach)) - reach_of_step, 0), 63)
        scale = (np.int64(shape.scale) - scale_of_step) * 4 // SCALE_STEPS & 31
        places[i] = x << _X | y << _Y | reach << _REACH | scale << _SCALE | np.int64(shape.angle) >> 3 << _ANGLE
    return places


@kernel
def neighbouring_pairs(photos: Array, here: Array, there: Array, agreeing: bool) -> Array:
    """Eq. 2 times r: for each pair of places, how many of its photo's other pairs lie in both neighbourhoods.

    The pairs run by photo, then top to bottom in the query. With `agreeing`, which the paper does not ask, a
    neighbour must turn, scale and lie as the pair implies. The neighbourhood is then the other photo's, carried
    over, so that a thing which fills the query is found where it is small.
    """
    counts = np.zeros(len(photos), np.int32)
    for n in range(len(photos)):
        zoom, far = _ZOOMS[_change(here, there, n, _SCALE)], _SQUARED_REACH[there[n] >> _REACH & 63]
        near = 2 * far * zoom**2 if agreeing else _SQUARED_REACH[here[n] >> _REACH & 63]
        for step in (-1, 1):
            other = n + step
            while 0 <= other < len(photos) and photos[other] == photos[n] and _gap(here, n, other, _Y) ** 2 <= near:
                if _is_near(there, n, other, far) and _is_near(here, n, other, near):
                    counts[n] += not agreeing or _agrees(here, there, n, other, zoom)
                other += step
                if agreeing and counts[n] >= CONVINCING:
                    break
    return counts


@helper
def _gap(places: Array, n: int, other: int, shift: int) -> int:
    return int(np.int64(places[n] >> shift & 255) - np.int64(places[other] >> shift & 255))


@helper
def _change(here: Array, there: Array, n: int, shift: int) -> int:
    return int((np.int64(here[n] >> shift) - np.int64(there[n] >> shift)) & 31)


@helper
def _is_near(places: Array, n: int, other: int, squared_reach: float) -> bool:
    """One blob found twice is not its own neighbour."""
    return 1 < _gap(places, n, other, _X) ** 2 + _gap(places, n, other, _Y) ** 2 <= squared_reach


@helper
def _agrees(here: Array, there: Array, n: int, other: int, zoom: float) -> bool:
    turn = _change(here, there, n, _ANGLE)
    more_turn = turn - _change(here, there, other, _ANGLE)
    more_zoom = _change(here, there, n, _SCALE) - _change(here, there, other, _SCALE)
    if (more_turn + MAX_TURN) & 31 > 2 * MAX_TURN or (more_zoom + MAX_ZOOM) & 31 > 2 * MAX_ZOOM:
        return False
    dx, dy = zoom * _gap(there, n, other, _X), zoom * _gap(there, n, other, _Y)
    u, v = _COS[turn] * dx - _SIN[turn] * dy, _SIN[turn] * dx + _COS[turn] * dy
    error = (u - _gap(here, n, other, _X)) ** 2 + (v - _gap(here, n, other, _Y)) ** 2
    return error <= MAX_SHIFT**2 * (u * u + v * v) + 1 + zoom**2


@helper
def cell_of(place: int, across: int) -> int:
    """In a square grid."""
    return (place >> _Y & 255) * across // 256 * across + (place >> _X & 255) * across // 256
