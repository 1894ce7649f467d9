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

    def where(self, chosen: Array) -> "Keypoints":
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
    def from_bytes(cls, size: tuple[int, int], data: bytes) -> "Keypoints":
        count = int.from_bytes(data[:4], "little")
        codes = np.frombuffer(data, "<u8", 2 * count, 4).reshape(2, count).copy()
        shapes, words = unpack(data[4 + CODE_BYTES * count :], SHAPE, "<u4")
        shapes["y"] = shapes["y"].cumsum(dtype=np.uint16)
        return cls(size, shapes, codes, words)


def centres_in(data: bytes) -> Array:
    """(n, 2) uint16: the x and y of stored keypoints, in SUBPIXELS."""
    count = int.from_bytes(data[:4], "little")
    centres = leading(data[4 + CODE_BYTES * count :], count, "<u4").view("<u2").reshape(-1, 2)
    centres[:, 1] = centres[:, 1].cumsum(dtype=np.uint16)
    return centres


def pack_shapes(regions: Array, r: int) -> Array:
    """Quantise regions, and note for each how far its neighbourhood of r keypoints reaches."""
    x, y, a, b, c, d = regions.T
    turning, stretching = np.hypot(a + d, c - b), np.hypot(a - d, c + b)
    angle = np.arctan2(c - b, a + d)
    columns = {
        "x": x * SUBPIXELS,
        "y": y * SUBPIXELS,
        "scale": SCALE_STEPS * np.log2(a * d - b * c) / 2,
        "angle": angle * 128 / np.pi,
        "stretch": STRETCH_STEPS * np.log2((turning + stretching) / (turning - stretching)),
        "axis": (np.arctan2(c + b, a - d) + angle) * 128 / np.pi,
        "reach": _reaches(x.copy(), y.copy(), r),
    }
    shapes = np.empty(len(regions), SHAPE)
    for name, values in columns.items():
        shapes[name] = np.rint(values).astype(np.int64)  # angles wrap around
    return shapes


@kernel
def _reaches(xs: Array, ys: Array, r: int) -> Array:
    """Eq. 1 as a radius: for each point, the least of 64 steps whose circle holds its r nearest neighbours."""
    reaches, squares = np.empty(len(xs), np.int64), np.empty_like(xs)
    for i in range(len(xs)):
        for j in range(len(xs)):
            squares[j] = (xs[j] - xs[i]) ** 2 + (ys[j] - ys[i]) ** 2
        step = reaches[i - 1] if i else 0  # the last answer is a near guess
        while step < 63 and _count_within(squares, step) <= r:
            step += 1
        while step > 0 and _count_within(squares, step - 1) > r:
            step -= 1
        reaches[i] = step
    return reaches


@helper
def _count_within(squares: Array, step: int) -> int:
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
