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


@kernel
def local_seeds(maps: Array, min_inliers: int) -> Array:
    """Rows of correspondences that agree with the first of the row, padded with -1; the best supported first."""
    seeds, support = agreeing_neighbours(maps)
    best, count = np.empty_like(seeds), 0
    for size in range(SEED_SIZE, min(MIN_SEED, min_inliers * 2 // 5) - 1, -1):
        for n in range(len(seeds)):
            if support[n] == size:
                for k in range(SEED_SIZE):
                    best[count, k] = seeds[n, k]
                count += 1
    return best[:count]


@kernel
def agreeing_neighbours(maps: Array) -> tuple[Array, Array]:
    """For each correspondence (they run top to bottom): itself and those near that agree with it, and their count."""
    seeds, support = np.empty((len(maps), SEED_SIZE), np.int64), np.zeros(len(maps), np.int64)
    columns, agreeing, top, bottom = by_column(maps), np.empty(len(maps), np.bool_), 0, 0
    for n in range(len(maps)):
        top, bottom = band_around(maps, n, top, bottom)
        seeds[n, 0], count = n, 1
        left = 0 if support[n] else mark_near_map(columns, n, top, bottom, FRAME_ERROR, agreeing) - 1
        for step in (1, -1):
            other = n + step
            while left > 0 and count < SEED_SIZE and top <= other < bottom:
                if agreeing[np.uint64(other)]:
                    left -= 1
                    is_like = disagreement(map_at(maps, n), map_at(maps, other)) < MAX_DISAGREEMENT
                    if is_like and _is_new_place(maps, seeds[n], count, other):
                        seeds[n, count], count = other, count + 1
                other += step
        support[n] = count
        for k in range(1, SEED_SIZE):
            if k >= count:
                seeds[n, k] = -1
            elif count == SEED_SIZE and seeds[n, k] > n:  # the members of a full seed need none of their own
                support[seeds[n, k]] = 1
    return seeds, support


@kernel
def by_column(maps: Array) -> Array:
    columns = np.empty((8, len(maps)), np.float32)
    for n in range(len(maps)):
        for k in range(8):
            columns[k, n] = maps[n, k]
    return columns


@helper
def band_around(maps: Array, n: int, top: int, bottom: int) -> tuple[int, int]:
    """Move the run of correspondences that are near enough in height on to number n."""
    while maps[top, 1] < maps[n, 1] - NEIGHBOURHOOD:
        top += 1
    while bottom < len(maps) and maps[bottom, 1] <= maps[n, 1] + NEIGHBOURHOOD:
        bottom += 1
    return top, bottom


@helper
def mark_near_map(columns: Array, n: int, top: int, bottom: int, error: float, marks: Array) -> int:
    """Mark and count those in a run that lie where one correspondence's map puts them, itself included."""
    f, count = np.float32, np.int32(0)
    x, y, far_x, far_y = columns[0, n], columns[1, n], columns[2, n], columns[3, n]
    a, b, c, d = columns[4, n], columns[5, n], columns[6, n], columns[7, n]
    for other in range(np.uint64(top), np.uint64(bottom)):
        dx, dy = columns[0, other] - x, columns[1, other] - y
        u, v = a * dx + b * dy, c * dx + d * dy
        across, down = far_x + u - columns[2, other], far_y + v - columns[3, other]
        fits = across * across + down * down <= f(error * error) * (u * u + v * v) + f(SAME_PLACE**2)
        marks[other] = is_near = fits & (abs(dx) <= f(NEIGHBOURHOOD))
        count = np.int32(count + is_near)
    return int(count)


@helper
def _is_new_place(maps: Array, seed: Array, count: int, other: int) -> bool:
    for k in range(count):
        for axis in (0, 2):
            dx, dy = maps[seed[k], axis] - maps[other, axis], maps[seed[k], axis + 1] - maps[other, axis + 1]
            if dx * dx + dy * dy < SAME_PLACE**2:
                return False
    return True
