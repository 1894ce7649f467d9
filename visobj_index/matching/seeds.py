"""Seeds of fragments from single correspondences: each proposes its own affine map, and its neighbours vote."""

import numpy as np

from ..compiled import Array, helper, kernel
from .correspondences import disagreement, map_at

SEED_SIZE = 16  # correspondences in a seed, at most
MIN_SEED = 4  # fewer where few inliers are asked for
NEIGHBOURHOOD = 130.0  # px; a region's frame says little about points farther off
SAME_PLACE = 3.0  # px; one blob found at two scales or angles is one vote
FRAME_ERROR = 0.3  # of the distance
MAX_DISAGREEMENT = 0.35


def local_seeds(maps: Array, min_inliers: int) -> Array:
    """Rows of correspondences that agree with the first of the row, padded with -1; the best supported first."""
    seeds, support = agreeing_neighbours(maps)
    return seeds[
        np.argsort(-support, kind="stable")[: np.count_nonzero(support >= min(MIN_SEED, min_inliers * 2 // 5))]
    ]


@kernel
def agreeing_neighbours(maps: Array) -> tuple[Array, Array]:
    """For each correspondence (they run top to bottom): itself and those near that agree with it, and their count."""
    seeds, support = np.empty((len(maps), SEED_SIZE), np.int64), np.zeros(len(maps), np.int64)
    for n in range(len(maps)):
        seeds[n, 0], count = n, 1
        for step in (1, -1):
            other = n + step
            while support[n] == 0 and count < SEED_SIZE and 0 <= other < len(maps):
                if abs(maps[other, 1] - maps[n, 1]) > NEIGHBOURHOOD:
                    break
                if _agrees(maps, n, other) and _is_new_place(maps, seeds[n], count, other):
                    seeds[n, count], count = other, count + 1
                other += step
        support[n] = count
        for k in range(1, SEED_SIZE):
            if k >= count:
                seeds[n, k] = -1
            elif count == SEED_SIZE and seeds[n, k] > n:  # the members of a full seed need none of their own
                support[seeds[n, k]] = 1
    return seeds, support


@helper
def _agrees(maps: Array, n: int, other: int) -> bool:
    dx, dy = maps[other, 0] - maps[n, 0], maps[other, 1] - maps[n, 1]
    u, v = maps[n, 4] * dx + maps[n, 5] * dy, maps[n, 6] * dx + maps[n, 7] * dy
    error = (maps[n, 2] + u - maps[other, 2]) ** 2 + (maps[n, 3] + v - maps[other, 3]) ** 2
    if (error > FRAME_ERROR**2 * (u * u + v * v) + SAME_PLACE**2) | (abs(dx) > NEIGHBOURHOOD):
        return False
    return disagreement(map_at(maps, n), map_at(maps, other)) < MAX_DISAGREEMENT


@helper
def _is_new_place(maps: Array, seed: Array, count: int, other: int) -> bool:
    for k in range(count):
        for axis in (0, 2):
            dx, dy = maps[seed[k], axis] - maps[other, axis], maps[seed[k], axis + 1] - maps[other, axis + 1]
            if dx * dx + dy * dy < SAME_PLACE**2:
                return False
    return True
