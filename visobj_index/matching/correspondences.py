"""Pairs of keypoints that look alike, and the local affine map that each implies."""

import numpy as np

from ..compiled import Array, helper, kernel
from .hamming import nearest_both_ways


@kernel
def correspond(codes_a: Array, codes_b: Array, focus: Array) -> Array:
    """Rows i, j in order of i, where either keypoint is the other's nearest. The focus lists the i that take part.

    There is no ratio test, and no demand that the choice be mutual: both would discard a thing that is there twice.
    """
    of_a, of_b = nearest_both_ways(codes_a, codes_b, focus)
    first, following = np.empty(len(of_a), np.int64), np.empty(len(of_b), np.int64)  # the j that chose each i
    for i in range(len(of_a)):
        first[i] = -1
    for j in range(len(of_b)):
        if of_b[j] >= 0:
            following[j], first[of_b[j]] = first[of_b[j]], j
    pairs, count = np.empty((len(of_a) + len(of_b), 2), np.int64), 0
    for i in range(len(of_a)):
        chosen, j = of_a[i], first[i]
        if chosen >= 0:
            pairs[count, 0], pairs[count, 1], count = focus[i], chosen, count + 1
        while j >= 0:
            if j != chosen:
                pairs[count, 0], pairs[count, 1], count = focus[i], j, count + 1
            j = following[j]
    return pairs[:count]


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
