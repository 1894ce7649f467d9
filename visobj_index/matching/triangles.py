"""The paper's seeds: triangles of correspondences vote in a six-dimensional histogram of affine maps."""

import numpy as np

from ..compiled import Array
from .seeds import SEED_SIZE, agreeing_neighbours

CORNER_CHOICES = 8  # neighbours of a correspondence that it forms triangles with
MIN_FATNESS = 0.15  # a triangle's height over its longest side; thinner ones give wild maps
BIN_WIDTHS = np.array([np.pi / 12, 0.2, 0.25, 0.25, 64, 64])  # in the order of decompose()
MIN_VOTES = 3
MAX_PEAKS = 400


def triangle_seeds(maps: Array) -> Array:
    """A row for each peak, the highest first: the corners of the triangles that voted for it, padded with -1."""
    corners = triangles(maps)
    parameters = decompose(affine_maps(maps[corners, :2], maps[corners, 2:4]))
    seeds = [np.unique(corners[voters]) for voters in histogram_peaks(parameters)]
    padded = np.full((len(seeds), SEED_SIZE), -1)
    for row, seed in zip(padded, seeds):
        row[: len(seed)] = seed if len(seed) <= SEED_SIZE else seed[np.arange(SEED_SIZE) * len(seed) // SEED_SIZE]
    return padded


def triangles(maps: Array) -> Array:
    """(n, 3) correspondences. Those whose own local maps contradict each other are refused before they vote."""
    neighbours, _ = agreeing_neighbours(maps)
    second, third = np.triu_indices(CORNER_CHOICES, 1)
    corners = neighbours[:, np.stack([0 * second, second + 1, third + 1], axis=1)].reshape(-1, 3)
    corners = np.unique(np.sort(corners[corners[:, 2] >= 0], axis=1), axis=0)
    here, there = _fatness(maps[corners, :2]), _fatness(maps[corners, 2:4])
    return corners[(here * there > 0) & (np.minimum(abs(here), abs(there)) > MIN_FATNESS)]  # not mirrored, not thin


def _fatness(points: Array) -> Array:
    """Negative where the corners run the other way round."""
    sides = points - np.roll(points, 1, axis=1)
    doubled_area = sides[:, 0, 0] * sides[:, 1, 1] - sides[:, 0, 1] * sides[:, 1, 0]
    return doubled_area / (sides**2).sum(axis=2).max(axis=1)


def affine_maps(here: Array, there: Array) -> Array:
    """(n, 2, 3) for triangles (n, 3, 2). The origin is amid them, where a wrong angle moves the translation least."""
    centred = here - here.sum(axis=(0, 1)) / max(1, 3 * len(here))
    return np.linalg.solve(np.concatenate([centred, np.ones((len(here), 3, 1))], axis=2), there).transpose(0, 2, 1)


def decompose(affine: Array) -> Array:
    """Split maps into turn(phi) * scale(s1, s2) * turn(theta) and a translation: six parameters a row.

    Phi and theta alone are arbitrary when s1 = s2, so the columns are phi + theta, the log of the mean scale,
    log(s1 / s2) as a vector in the direction 2 theta, and the translation.
    """
    a, b, tx, c, d, ty = affine.reshape(-1, 6).T
    turning, stretching = np.hypot(a + d, c - b) / 2, np.hypot(a - d, c + b) / 2
    s1, s2 = turning + stretching, turning - stretching
    total, difference = np.arctan2(c - b, a + d), np.arctan2(c + b, a - d)
    stretch, axis = np.log(s1 / s2), total - difference
    return np.stack([total, np.log(s1 * s2) / 2, stretch * np.cos(axis), stretch * np.sin(axis), tx, ty], axis=1)


def histogram_peaks(parameters: Array) -> list[Array]:
    """The voters of the fullest bins. A second grid, shifted by half a bin, catches peaks on the first one's edges."""
    scaled = parameters / BIN_WIDTHS
    cells = np.floor(np.concatenate([scaled, scaled + 0.5])).astype(np.int64)
    cells[:, 0] %= round(2 * np.pi / BIN_WIDTHS[0])
    keys = (cells % 512) @ 512 ** np.arange(6) * 2 + np.repeat([0, 1], len(scaled))
    order = np.argsort(keys, kind="stable")
    _, starts, votes = np.unique(keys[order], return_index=True, return_counts=True)
    fullest = np.argsort(-votes, kind="stable")[: min(MAX_PEAKS, np.count_nonzero(votes >= MIN_VOTES))]
    return [order[starts[peak] : starts[peak] + votes[peak]] % len(scaled) for peak in fullest]
