"""A photo's regions as they are stored and matched."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..compiled import Array, brief, helper, kernel
from ..packing import leading, pack, unpack

SUBPIXELS = 16
LONGEST_SIDE = 2**16 // SUBPIXELS  # of the working image
SCALE_STEPS = 24  # an octave
STRETCH_STEPS = 64
REACH_STEPS = 5
# A frame is scale * (a stretch along an axis) * (a turn by an angle), a byte each.
SHAPE = np.dtype(
    [("x", "<u2"), ("y", "<u2"), *((name, "u1") for name in ("scale", "angle", "stretch", "axis", "reach"))]
)
CODE_BYTES = 16


@dataclass(frozen=True, eq=False)
class Keypoints:
    """The keypoints of one photo, top to bottom, in pixels of its working image."""

    size: tuple[int, int]  # of the working image
    shapes: Array  # (n,) of SHAPE
    codes: Array  # (2, n) uint64: the descriptors as 128 bits
    words: Array  # (n,) uint32: their cells in the vocabulary

    def __len__(self) -> int:
        return len(self.shapes)

    def __reduce__(self) -> tuple[object, ...]:
        return Keypoints.from_bytes, (self.size, self.to_bytes())

    @cached_property
    def regions(self) -> Array:
        """(n, 6): x, y and the frame a, b, c, d."""
        return _unpack(self.shapes)

    def where(self, chosen: Array) -> Keypoints:
        return Keypoints(
            self.size, self.shapes[chosen], np.ascontiguousarray(self.codes[:, chosen]), self.words[chosen]
        )

    def to_bytes(self) -> bytes:
        """Their number, the codes, and the rest packed, with each y as the step from the last."""
        shapes = self.shapes.copy()
        shapes["y"][1:] = np.diff(self.shapes["y"])
        return (
            len(self).to_bytes(4, "little")
            + self.codes.astype("<u8").tobytes()
            + pack(shapes, self.words.astype("<u4"))
        )

    @classmethod
    def from_bytes(cls, size: tuple[int, int], data: bytes) -> Keypoints:
        count = int.from_bytes(data[:4], "little")
        codes = np.frombuffer(bytearray(data[4 : 4 + CODE_BYTES * count]), "<u8").reshape(2, count)
        shapes, words = unpack(data[4 + CODE_BYTES * count :], SHAPE, "<u4")
        _sum_steps(shapes.view(np.uint8), SHAPE.itemsize)
        return cls(size, shapes, codes, words)


def centres_in(data: bytes) -> Array:
    """(n, 2) uint16: the x and y of stored keypoints, in SUBPIXELS."""
    count = int.from_bytes(data[:4], "little")
    centres = leading(data[4 + CODE_BYTES * count :], count, "<u4")
    _sum_steps(centres.view(np.uint8), centres.itemsize)
    return centres.view("<u2").reshape(-1, 2)


@brief
def _sum_steps(data: Array, width: int) -> None:
    """From steps to y, which is the third and fourth of every `width` bytes."""
    y = 0
    for at in range(2, len(data), width):
        y += data[at] + 256 * data[at + 1]
        data[at], data[at + 1] = y & 255, y >> 8 & 255


def pack_shapes(regions: Array, r: int) -> Array:
    """Quantise regions, and note for each how far its neighbourhood of r keypoints reaches."""
    _pack(regions.T.copy(), r, shapes := np.empty(len(regions), SHAPE))
    return shapes


@kernel
def _pack(columns: Array, r: int, shapes: Array) -> None:
    squares, reach = np.empty_like(columns[0]), np.int64(0)
    for i in range(len(shapes)):
        shape, a, b, c, d = shapes[i], columns[2, i], columns[3, i], columns[4, i], columns[5, i]
        turning, stretching = math.sqrt((a + d) ** 2 + (c - b) ** 2), math.sqrt((a - d) ** 2 + (c + b) ** 2)
        angle = math.atan2(c - b, a + d)
        shape.x, shape.y = round(columns[0, i] * SUBPIXELS), round(columns[1, i] * SUBPIXELS)
        shape.scale = round(SCALE_STEPS * math.log2(a * d - b * c) / 2)
        shape.stretch = round(STRETCH_STEPS * math.log2((turning + stretching) / (turning - stretching)))
        shape.angle = round(angle * 128 / math.pi)  # angles wrap around
        shape.axis = round((math.atan2(c + b, a - d) + angle) * 128 / math.pi)
        shape.reach = reach = _reach(columns[0], columns[1], i, r, reach, squares)


@helper
def _reach(xs: Array, ys: Array, i: int, r: int, guess: np.int64, squares: Array) -> np.int64:
    """Eq. 1 as a radius: the least of 64 steps whose circle holds a point's r nearest neighbours."""
    for j in range(len(xs)):
        squares[j] = (xs[j] - xs[i]) ** 2 + (ys[j] - ys[i]) ** 2
    step = guess
    while step < 63 and _count_within(squares, step) <= r:
        step += 1
    while step > 0 and _count_within(squares, step - 1) > r:
        step -= 1
    return step


@helper
def _count_within(squares: Array, step: np.int64) -> int:
    limit, count = np.float32(math.exp2(2 * step / REACH_STEPS)), np.float32(0)
    for j in range(len(squares)):
        count += np.float32(squares[j] <= limit)
    return int(count)


_COS, _SIN = np.cos(np.arange(256) * np.pi / 128), np.sin(np.arange(256) * np.pi / 128)
_SCALES, _HALF_STRETCHES = 2 ** (np.arange(256) / SCALE_STEPS), np.arange(256) * math.log(2) / STRETCH_STEPS / 2
_COSH, _SINH = np.cosh(_HALF_STRETCHES), np.sinh(_HALF_STRETCHES)


@brief
def _unpack(shapes: Array) -> Array:
    regions = np.empty((len(shapes), 6), np.float32)
    for i in range(len(shapes)):
        shape = shapes[i]
        turning, stretching = _SCALES[shape.scale] * _COSH[shape.stretch], _SCALES[shape.scale] * _SINH[shape.stretch]
        mirror = (np.int64(shape.axis) - np.int64(shape.angle)) & 255
        e, h = turning * _COS[shape.angle], turning * _SIN[shape.angle]
        f, g = stretching * _COS[mirror], stretching * _SIN[mirror]
        regions[i, 0], regions[i, 1] = shape.x / SUBPIXELS, shape.y / SUBPIXELS
        regions[i, 2], regions[i, 3], regions[i, 4], regions[i, 5] = e + f, g - h, g + h, e - f
    return regions
