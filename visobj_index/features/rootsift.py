"""Lowe's SIFT descriptor of a normalised region, with the square root of Arandjelović and Zisserman."""

import math

import numpy as np

from ..compiled import Array, helper, kernel
from .pyramid import Pyramid, patch_grid, patch_window, polar_gradients, sample_patch

SIDE = 22  # 20 gradients across
RADIUS = 6.0  # in sigmas
BLUR = 0.4  # of the level sampled, in sigmas: less than the distance between samples would alias
CELLS, BINS = 4, 8
LENGTH = CELLS * CELLS * BINS
CLIP = 0.2  # Lowe's limit on one bin, against glare and hard shadows
GRID = patch_grid(SIDE, RADIUS)
WINDOW = patch_window(SIDE, 1.0)
# POOLING[cell, i]: how much of row or column i goes to that cell.
_centres = (np.arange(SIDE) - 0.5) * CELLS / (SIDE - 2) - 0.5
POOLING = np.maximum(0, 1 - abs(_centres - np.arange(CELLS)[:, None])).astype(np.float32)


@kernel
def describe(pyramid: Pyramid, regions: Array) -> Array:
    """One row of 128 floats, of unit length, for each region."""
    descriptors = np.zeros((len(regions), LENGTH), np.float32)
    patch, scratch = np.empty(SIDE * SIDE, np.float32), np.zeros((5, 2 * SIDE * SIDE), np.float32)
    binned, columns = np.empty((SIDE, SIDE * BINS), np.float32), np.empty((CELLS, SIDE * BINS), np.float32)
    for i in range(len(regions)):
        sigma = math.sqrt(regions[i, 2] * regions[i, 5] - regions[i, 3] * regions[i, 4])
        sample_patch(pyramid, regions[i], BLUR * sigma, GRID, patch, scratch)
        polar_gradients(patch, SIDE, WINDOW, BINS, scratch)
        _pool_rows(scratch, binned, columns)
        _pool_columns(columns, descriptors[i])
        _take_root(descriptors[i])
    return descriptors


@helper
def _pool_rows(gradients: Array, binned: Array, columns: Array) -> None:
    """Sum the gradients down the patch: a histogram of directions for each column of each row of cells."""
    for y in range(1, SIDE - 1):
        for k in range(SIDE * BINS):
            binned[y, k] = 0
        for x in range(1, SIDE - 1):
            length, direction = gradients[0, y * SIDE + x], gradients[1, y * SIDE + x]
            whole = np.int32(direction)
            share = length * (direction - np.float32(whole))
            binned[y, x * BINS + (whole & (BINS - 1))] = length - share
            binned[y, x * BINS + ((whole + 1) & (BINS - 1))] = share
    for k in range(SIDE * BINS):
        for cell in range(CELLS):
            total = np.float32(0)
            for y in range(1, SIDE - 1):
                if POOLING[cell, y] > 0:
                    total += POOLING[cell, y] * binned[y, k]
            columns[cell, k] = total


@helper
def _pool_columns(columns: Array, descriptor: Array) -> None:
    for row in range(CELLS):
        for cell in range(CELLS):
            for k in range(BINS):
                total = np.float32(0)
                for x in range(1, SIDE - 1):
                    if POOLING[cell, x] > 0:
                        total += POOLING[cell, x] * columns[row, x * BINS + k]
                descriptor[(row * CELLS + cell) * BINS + k] = total


@helper
def _take_root(descriptor: Array) -> None:
    squares, total = np.float32(0), np.float32(1e-20)
    for k in range(LENGTH):
        squares += descriptor[k] * descriptor[k]
    limit = np.float32(CLIP * math.sqrt(squares))
    for k in range(LENGTH):
        descriptor[k] = min(descriptor[k], limit)
        total += descriptor[k]
    for k in range(LENGTH):
        descriptor[k] = math.sqrt(descriptor[k] / total)
