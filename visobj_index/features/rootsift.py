"""Lowe's SIFT descriptor of a normalised region, with the square root of Arandjelović and Zisserman."""

import math
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic

from ..compiled import Array, helper, kernel, vector_at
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
        _bin(scratch, binned)
        for x in range(1, SIDE - 1):
            _pool(binned, x * BINS, SIDE * BINS, columns, x * BINS, SIDE * BINS)
        for row in range(CELLS):
            _pool(columns, row * SIDE * BINS, BINS, descriptors, i * LENGTH + row * CELLS * BINS, BINS)
        _take_root(descriptors[i])
    return descriptors


@helper
def _bin(gradients: Array, binned: Array) -> None:
    """A histogram of directions for each sample: its gradient, shared between the two nearest."""
    for y in range(1, SIDE - 1):
        for k in range(SIDE * BINS):
            binned[y, k] = 0
        for x in range(1, SIDE - 1):
            length, direction = gradients[0, y * SIDE + x], gradients[1, y * SIDE + x]
            whole = np.int32(direction)
            share = length * (direction - np.float32(whole))
            binned[y, x * BINS + (whole & (BINS - 1))] = length - share
            binned[y, x * BINS + ((whole + 1) & (BINS - 1))] = share


@intrinsic
def _pool(_context: Any, histograms: Any, first: Any, step: Any, out: Any, at: Any, out_step: Any) -> Any:
    """Share a row or column of histograms out among the cells. A loop as short as a histogram is never vectorised."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        histogram, flags = ir.VectorType(ir.FloatType(), BINS), ["contract"]

        def address(array: int, n: int) -> Any:
            data = context.make_array(signature.args[array])(context, builder, arguments[array]).data
            start, stride = arguments[array + 1 : array + 3]
            return vector_at(builder, data, builder.add(start, builder.mul(stride, stride.type(n))), histogram)

        inner = {n: builder.load(address(0, n), align=4) for n in range(1, SIDE - 1)}
        for cell, shares in enumerate(POOLING.tolist()):
            total = histogram(0)
            for n in (n for n in inner if shares[n]):
                total = builder.fadd(total, builder.fmul(inner[n], histogram(shares[n]), flags=flags), flags=flags)
            builder.store(total, address(3, cell), align=4)
        return context.get_dummy_value()

    return numba.void(histograms, numba.int64, numba.int64, out, numba.int64, numba.int64), emit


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
