"""Pairs of keypoints that look alike, and the local affine map that each implies."""

import numpy as np

from ..compiled import Array, helper, kernel, popcount

MAX_DISTANCE = 30  # differing bits of 128
_SHIFT = 16  # a key holds a distance above a keypoint's number
_NUMBER = (1 << _SHIFT) - 1
_FAR = 129 << _SHIFT


@kernel
def correspond(codes_a: Array, codes_b: Array, focus: Array) -> Array:
    """Rows i, j in order of i, where either keypoint is the other's nearest. The focus lists the i that take part.

    There is no ratio test, and no demand that the choice be mutual: both would discard a thing that is there twice.
    """
    keys_a, keys_b = _nearest_both_ways(codes_a, codes_b, focus)
    first, following = np.empty(len(keys_a), np.int64), np.empty(len(keys_b), np.int64)  # the j that chose each i
    for i in range(len(keys_a)):
        first[i] = -1
    for j in range(len(keys_b)):
        if keys_b[j] >> _SHIFT <= MAX_DISTANCE:
            following[j], first[keys_b[j] & _NUMBER] = first[keys_b[j] & _NUMBER], j
    pairs, count = np.empty((len(keys_a) + len(keys_b), 2), np.int64), 0
    for i in range(len(keys_a)):
        chosen, j = np.int64(keys_a[i] & _NUMBER), first[i]
        if keys_a[i] >> _SHIFT <= MAX_DISTANCE:
            pairs[count, 0], pairs[count, 1], count = focus[i], chosen, count + 1
        while j >= 0:
            if j != chosen:
                pairs[count, 0], pairs[count, 1], count = focus[i], j, count + 1
            j = following[j]
    return pairs[:count]


@kernel
def _nearest_both_ways(codes_a: Array, codes_b: Array, focus: Array) -> tuple[Array, Array]:
    """The codes come as 32-bit words, and all stays that narrow, so that a vector holds twice as many."""
    u, count = np.uint32, codes_b.shape[1] // 2
    keys_a, keys_b, quarters = np.empty(len(focus), u), np.empty(count, u), np.empty((4, count), u)
    for j in range(count):
        keys_b[j] = _FAR
        quarters[0, j], quarters[1, j], quarters[2, j], quarters[3, j] = _code(codes_b, j)
    for i in range(0, len(focus), 2):  # two rows share each load
        k = min(i + 1, len(focus) - 1)
        one, other, least, next_least = _code(codes_a, focus[i]), _code(codes_a, focus[k]), u(_FAR), u(_FAR)
        for j in range(count):
            first, second = _key(one, quarters, j), _key(other, quarters, j)
            least, next_least = min(least, u(first | u(j))), min(next_least, u(second | u(j)))
            keys_b[j] = min(keys_b[j], min(u(first | u(i)), u(second | u(k))))
        keys_a[i], keys_a[k] = least, next_least
    return keys_a, keys_b


@helper
def _code(codes: Array, i: int) -> tuple[int, int, int, int]:
    return codes[0, 2 * i], codes[0, 2 * i + 1], codes[1, 2 * i], codes[1, 2 * i + 1]


@helper
def _key(code: tuple[int, int, int, int], quarters: Array, j: int) -> np.uint32:
    u = np.uint32
    low = popcount(u(code[0] ^ quarters[0, j])) + popcount(u(code[1] ^ quarters[1, j]))
    return u((low + popcount(u(code[2] ^ quarters[2, j])) + popcount(u(code[3] ^ quarters[3, j]))) << _SHIFT)


@kernel
def local_maps(regions_a: Array, regions_b: Array, pairs: Array) -> Array:
    """A row for each pair: x, y in one photo, x, y in the other, and the matrix that takes frame to frame."""
    maps = np.empty((len(pairs), 8), np.float32)
    for n in range(len(pairs)):
        i, j = pairs[n, 0], pairs[n, 1]
        maps[n, 0], maps[n, 1], maps[n, 2], maps[n, 3] = (
            regions_a[i, 0],
            regions_a[i, 1],
            regions_b[j, 0],
            regions_b[j, 1],
        )
        maps[n, 4], maps[n, 5], maps[n, 6], maps[n, 7] = frame_to_frame(regions_a, i, regions_b, j)
    return maps


Matrix = tuple[float, float, float, float]


@helper
def frame_to_frame(regions_a: Array, i: int, regions_b: Array, j: int) -> Matrix:
    p, q, r, s = regions_a[i, 2], regions_a[i, 3], regions_a[i, 4], regions_a[i, 5]
    a, b, c, d = regions_b[j, 2], regions_b[j, 3], regions_b[j, 4], regions_b[j, 5]
    det = p * s - q * r
    return (a * s - b * r) / det, (b * p - a * q) / det, (c * s - d * r) / det, (d * p - c * q) / det


@helper
def map_at(maps: Array, n: int) -> Matrix:
    return maps[n, 4], maps[n, 5], maps[n, 6], maps[n, 7]


@helper
def disagreement(one: Matrix, other: Matrix) -> float:
    """The squared difference of two linear maps, relative to their size. A turn of 25 degrees gives 0.19."""
    difference = (
        (one[0] - other[0]) ** 2 + (one[1] - other[1]) ** 2 + (one[2] - other[2]) ** 2 + (one[3] - other[3]) ** 2
    )
    sizes = (one[0] * one[3] - one[1] * one[2]) * (other[0] * other[3] - other[1] * other[2])
    return difference / (2 * np.sqrt(max(sizes, 1e-20)))
