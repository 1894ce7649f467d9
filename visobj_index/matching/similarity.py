"""Borràs and Lladós's fuzzy similarities: of a feature (FS), of two parts (LFS), and of aligned parts (GFS)."""

import math
from typing import Any

import numpy as np

from ..compiled import Array, helper, kernel
from ..features.contours import LEFT, LOCAL

# A query's part is a (3, LOCAL) array: each local feature's value, its tolerance, and its weight.
VALUE, TOLERANCE, WEIGHT = range(3)
# A scene's vector is a row of its global features: the middle, the direction's cosine and sine, and half the length.
X, Y, COS, SIN, HALF = range(5)
SIGNAL = LEFT.start  # the first feature of signal
ANGLE = np.float32(0.55)  # the tolerance of the sine between two vectors: about 33 degrees
Real = Any  # a float of 32 bits. Python's own would turn each sum into one of 64
ZERO, ONE = np.float32(0), np.float32(1)


@helper
def fs(difference: Real, tolerance: Real) -> Real:
    """The ramp: 1 for equal values, down to 0 at the tolerance."""
    return max(ZERO, ONE - abs(difference) / tolerance)


@helper
def lfs(asked: Array, i: int, columns: Array, j: int, first: int) -> Real:
    """The weighted mean of FS over the local features from `first` on. `columns` is (LOCAL, a scene's parts)."""
    total = weights = ZERO
    for k in range(first, LOCAL):
        total += asked[i, WEIGHT, k] * fs(np.float32(columns[k, j]) - asked[i, VALUE, k], asked[i, TOLERANCE, k])
        weights += asked[i, WEIGHT, k]
    return total / weights


@kernel
def local_similarities(asked: Array, columns: Array, count: int) -> Array:
    """LFS of each part of a query with the first `count` of a scene. A row's maximum is that part's ILFS."""
    table = np.empty((len(asked), count), np.float32)
    for i in range(len(asked)):
        for j in range(count):
            table[i, j] = lfs(asked, i, columns, j, 0)
    return table


@helper
def squared_distance(vectors: Array, j: int, x: Real, y: Real) -> Real:
    """From a point to the nearest point of a vector."""
    x, y = x - vectors[j, X], y - vectors[j, Y]
    beyond = max(ZERO, abs(x * vectors[j, COS] + y * vectors[j, SIN]) - vectors[j, HALF])
    aside = y * vectors[j, COS] - x * vectors[j, SIN]
    return beyond * beyond + aside * aside


@helper
def gfs(asked: Array, i: int, at: tuple[float, ...], vectors: Array, columns: Array, j: int, tolerance: Real) -> Real:
    """The least of LFS and the global features' FS, at one point (x, y, cosine, sine) of an aligned part.

    A curve is cut into other vectors in each photo. So place and length are judged together, by how near the point is
    to the vector, and LFS is left with the signal: the alignment itself tests the geometry.
    """
    near = fs(math.sqrt(squared_distance(vectors, j, at[0], at[1])), tolerance)
    placed = min(near, fs(at[2] * vectors[j, SIN] - at[3] * vectors[j, COS], ANGLE))
    return min(placed, lfs(asked, i, columns, j, SIGNAL))
