"""Borràs and Lladós's parts: each vector of an image's contours, with its fourteen features."""

import math
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from ..compiled import Array, brief, helper, kernel
from .vectors import lengths, vectorise

AREA = 640 * 480  # px of the image that a photo's contours are traced in, at most
MOST_PARTS = 376  # two photos' parts then fill three pages of the database

# The ten local features, a byte each. The four global ones (x, y, angle and length) are kept as a vector's two ends.
TURN_IN, TURN_OUT, ROOM_LEFT, ROOM_RIGHT = range(4)
GEOMETRY, LEFT, RIGHT = slice(0, 4), slice(4, 7), slice(7, 10)  # each side has light, red-green and yellow-blue
CHROMAS = [5, 6, 8, 9]
LOCAL = 10
END_BYTES = 3  # twelve bits a coordinate
PART_BYTES = 2 * END_BYTES + LOCAL

JOINT = 5.0  # px from an end to a vector that goes on from there
INFLUENCE = 2.0  # times its length: how far the influence area reaches to each side of a vector
ROOM_STEPS = 48  # an octave
DARK = 60  # added to a colour's sum, because the hue of dark pixels is noise


@dataclass(frozen=True, eq=False)
class Contours:
    """The parts of one image, the most salient first."""

    size: tuple[int, int]  # of the image that they were traced in
    ends: Array  # (n, 2, 2) float32
    features: Array  # (n, LOCAL) uint8

    def __len__(self) -> int:
        return len(self.ends)

    @property
    def contrasts(self) -> Array:
        """How far the signal on one side of each vector is from that on the other."""
        return np.linalg.norm(self.features[:, LEFT].astype(float) - self.features[:, RIGHT], axis=1)

    def where(self, chosen: Array | slice) -> Contours:
        return Contours(self.size, self.ends[chosen], self.features[chosen])

    def to_bytes(self) -> bytes:
        x, y = self.ends.reshape(-1, 2).astype("<u4").T
        ends = (x | y << 12).view(np.uint8).reshape(-1, 4)[:, :END_BYTES]
        return np.array(self.size, "<u2").tobytes() + self.features.tobytes() + ends.tobytes()

    @classmethod
    def from_bytes(cls, data: bytes) -> Contours:
        count, raw = (len(data) - 4) // PART_BYTES, bytearray(data) + b"\0"
        packed = np.ndarray((count, 2), "<u4", raw, 4 + count * LOCAL, (2 * END_BYTES, END_BYTES))
        ends = np.empty((count, 2, 2), np.float32)
        ends[..., 0], ends[..., 1] = packed & 4095, packed >> 12 & 4095
        width, height = np.frombuffer(raw, "<u2", 2).tolist()
        return cls((width, height), ends, np.ndarray((count, LOCAL), np.uint8, raw, 4))


def is_sound(data: bytes) -> bool:
    """Whether these bytes are whole parts that lie within their image."""
    if len(data) % PART_BYTES != 4:
        return False
    contours = Contours.from_bytes(data)
    return bool((contours.ends < contours.size).all() and lengths(contours.ends).all())


def find_contours(pixels: Array) -> Contours:
    return trace(shrunk(pixels, math.sqrt(AREA / (pixels.shape[0] * pixels.shape[1]))))


def shrunk(pixels: Array, scale: float) -> Array:
    width, height = (max(1, round(side * min(scale, 1))) for side in pixels.shape[1::-1])
    while pixels.shape[1] > 2 * width and min(pixels.shape[:2]) > 1:  # averaging is quick only for whole factors
        halved = pixels.shape[1] // 2, pixels.shape[0] // 2
        pixels = cv2.resize(pixels, halved)
    return cv2.resize(pixels, (width, height))


def trace(pixels: Array) -> Contours:
    """The parts of an RGB image, at its own size."""
    ends, colours = vectorise(pixels, MOST_PARTS)
    return Contours((pixels.shape[1], pixels.shape[0]), ends, _as_bytes(geometry(ends), signal(colours)))


@brief
def _as_bytes(shapes: Array, sides: Array) -> Array:
    features = np.empty((len(shapes), LOCAL), np.uint8)
    for n in range(len(shapes)):
        for k in range(LOCAL):
            value = shapes[n, k] if k < 4 else sides[n, (k - 4) // 3, (k - 4) % 3]
            features[n, k] = min(max(np.rint(value), 0), 255)
    return features


def signal(colours: Array) -> Array:
    """From RGB to light and two chromas that the strength of the light does not change."""
    return _signals(np.ascontiguousarray(colours, np.float32).reshape(-1, 3)).reshape(colours.shape)


@brief
def _signals(colours: Array) -> Array:
    signals = np.empty_like(colours)
    for n in range(len(colours)):
        red, green, blue = colours[n, 0], colours[n, 1], colours[n, 2]
        red_green, yellow_blue = _chromas(red, green, blue)
        signals[n, 0] = (red + green + blue) / 3
        signals[n, 1], signals[n, 2] = 128 + 220 * red_green, 128 + 125 * yellow_blue
    return signals


def chromas(red: Any, green: Any, blue: Any) -> tuple[Any, Any]:
    """Of numbers, or of arrays."""
    total = red + green + blue + DARK
    return (red - green) / total, (red + green - 2 * blue) / total


_chromas = helper(chromas)


def opposite(features: Array) -> Array:
    """The local features of the same vectors, run the other way."""
    turned = swap_sides(features)
    turned[:, :2] = 255 - turned[:, :2]
    return turned


def swap_sides(columns: Array) -> Array:
    """Anything that has a column for each local feature, with ends and sides exchanged."""
    return np.ascontiguousarray(columns[:, [1, 0, 3, 2, 7, 8, 9, 4, 5, 6]])


@helper
def _within_reach(middles: Array, i: int, near: Array) -> int:
    """List the other vectors that may touch an influence area, and return their number."""
    count, reach = 0, INFLUENCE * middles[2, i] + JOINT
    for j in range(middles.shape[1]):
        near[count] = j
        count += (j != i) & (
            (middles[0, j] - middles[0, i]) ** 2 + (middles[1, j] - middles[1, i]) ** 2
            <= (reach + middles[2, j] / 2) ** 2
        )
    return count


@kernel
def geometry(ends: Array) -> Array:
    """From the vectors in each influence area: the turns at both ends, and the free room to both sides."""
    middles = np.empty((3, len(ends)), np.float32)  # a row each for x, y and length
    for i in range(len(ends)):
        middles[0, i], middles[1, i] = (ends[i, 0, 0] + ends[i, 1, 0]) / 2, (ends[i, 0, 1] + ends[i, 1, 1]) / 2
        middles[2, i] = math.hypot(ends[i, 1, 0] - ends[i, 0, 0], ends[i, 1, 1] - ends[i, 0, 1])
    found, near = np.empty((len(ends), 4), np.float32), np.empty(len(ends) + 1, np.int64)
    for i in range(len(ends)):
        x, y = ends[i, 0, 0], ends[i, 0, 1]
        dx, dy = ends[i, 1, 0] - x, ends[i, 1, 1] - y
        square = dx * dx + dy * dy
        gap_in = gap_out = JOINT**2 / square
        turn_in, turn_out, left, right = 0.0, 0.0, INFLUENCE, INFLUENCE
        for n in range(2 * _within_reach(middles, i, near)):  # from either end, in a frame where this runs from 0 to 1
            j = 2 * near[n >> 1] + (n & 1)
            px, py = ends[j >> 1, j & 1, 0] - x, ends[j >> 1, j & 1, 1] - y
            qx, qy = ends[j >> 1, ~j & 1, 0] - x, ends[j >> 1, ~j & 1, 1] - y
            u, v = (px * dx + py * dy) / square, (py * dx - px * dy) / square
            s, t = (qx * dx + qy * dy) / square, (qy * dx - qx * dy) / square
            if u * u + v * v < gap_in:
                gap_in, turn_in = u * u + v * v, -math.atan2(v - t, u - s)
            if (u - 1) * (u - 1) + v * v < gap_out:
                gap_out, turn_out = (u - 1) * (u - 1) + v * v, math.atan2(t - v, s - u)
            if u < 0.5 <= s:
                room = v + (t - v) * (0.5 - u) / (s - u)
                left, right = -room if 0 < -room < left else left, room if 0 < room < right else right
        found[i, TURN_IN], found[i, TURN_OUT] = 127.5 * (1 + turn_in / math.pi), 127.5 * (1 + turn_out / math.pi)
        found[i, ROOM_LEFT] = 255 + ROOM_STEPS * math.log2(left / INFLUENCE)
        found[i, ROOM_RIGHT] = 255 + ROOM_STEPS * math.log2(right / INFLUENCE)
    return found
