"""A scene's vectors in a table by place and angle, so that an aligned point finds its partner in one step."""

import math

import numpy as np

from ..compiled import Array, brief, helper, kernel
from .similarity import COS, HALF, SIN, X, Y, squared_distance

CELL = 8  # px
REACH = 18  # px
DIRECTIONS = 16
NONE = 4095  # a cell holds its distance above the twelve bits of a vector's number
ASKEW = 10  # squared px that one direction's difference counts as


@brief
def global_features(ends: Array) -> Array:
    vectors = np.empty((len(ends), 5), np.float32)
    for j in range(len(ends)):
        dx, dy = ends[j, 1, 0] - ends[j, 0, 0], ends[j, 1, 1] - ends[j, 0, 1]
        length = math.sqrt(dx * dx + dy * dy)
        vectors[j, X], vectors[j, Y] = ends[j, 0, 0] + dx / 2, ends[j, 0, 1] + dy / 2
        vectors[j, COS], vectors[j, SIN], vectors[j, HALF] = dx / length, dy / length, length / 2
    return vectors


@kernel
def tabulate(vectors: Array, width: int, height: int) -> Array:
    """For each direction and cell, the nearest vector that runs about that way."""
    table = np.full((DIRECTIONS, height // CELL + 1, width // CELL + 1), 2**31 - 1, np.int32)
    for j in range(len(vectors)):
        direction = _direction(vectors[j, COS], vectors[j, SIN])
        across, down = (
            abs(vectors[j, COS]) * vectors[j, HALF] + REACH,
            abs(vectors[j, SIN]) * vectors[j, HALF] + REACH,
        )
        left, right = _cells(vectors[j, X], across, table.shape[2])
        top, bottom = _cells(vectors[j, Y], down, table.shape[1])
        own = int(direction)
        for row in range(top, bottom):
            for column in range(left, right):
                square = squared_distance(vectors, j, np.float32((column + 0.5) * CELL), np.float32((row + 0.5) * CELL))
                if square < REACH**2:
                    for near in range(own - 1, own + 2):
                        cost = int(4 * (square + ASKEW * (near + 0.5 - direction) ** 2)) << 12 | j
                        table[near % DIRECTIONS, row, column] = min(table[near % DIRECTIONS, row, column], cost)
    return table


@helper
def nearest(table: Array, at: tuple[float, ...], opposite: int) -> int:
    """The vector for a point (x, y, cosine, sine), or NONE."""
    direction = (int(_direction(at[2], at[3])) + opposite * DIRECTIONS // 2) % DIRECTIONS
    row, column = min(max(int(at[1] / CELL), 0), table.shape[1] - 1), min(max(int(at[0] / CELL), 0), table.shape[2] - 1)
    return table[direction, row, column] & NONE


@helper
def _cells(middle: float, reach: float, count: int) -> tuple[int, int]:
    return max(0, int((middle - reach) / CELL + 0.5)), min(count, int((middle + reach) / CELL + 0.5))


@helper
def _direction(cosine: float, sine: float) -> float:
    """Nearly the angle, from 0 to DIRECTIONS, at a fraction of an arc tangent's cost."""
    quarter = sine / (abs(cosine) + abs(sine))
    return (2 - quarter if cosine < 0 else 4 + quarter if quarter < 0 else quarter) * (DIRECTIONS / 4)
