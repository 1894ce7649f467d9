"""Fitting a plane's map from one photo to another. It stays affine until the points demand perspective."""

import math

import numpy as np

from ..compiled import Array, helper, kernel
from .correspondences import Matrix, frame_to_frame

POINT_ERROR = 2.0  # px, of a keypoint's position
FRAME_ERROR = 0.4  # relative, of the local map of one correspondence
PERSPECTIVE = 1 / 1500  # the usual relative change of scale over one px


@kernel
def fit(regions_a: Array, regions_b: Array, pairs: Array, weights: Array) -> Array:
    """The 3 x 3 homography by weighted least squares. The regions' frames steady it where the points are few."""
    ax, ay, spread_a = centre_and_spread(regions_a, pairs, 0)
    bx, by, spread_b = centre_and_spread(regions_b, pairs, 1)
    system, row, steadying = np.zeros((8, 9)), np.zeros(9), (POINT_ERROR / FRAME_ERROR / spread_b) ** 2
    for n in range(len(pairs)):
        i, j = pairs[n, 0], pairs[n, 1]
        x, y = (regions_a[i, 0] - ax) / spread_a, (regions_a[i, 1] - ay) / spread_a
        local = frame_to_frame(regions_a, i, regions_b, j)
        for axis in range(2):
            u = (regions_b[j, axis] - (by if axis else bx)) / spread_b
            own, other = 3 * axis, 3 - 3 * axis
            row[own], row[own + 1], row[own + 2], row[other], row[other + 1], row[other + 2] = x, y, 1.0, 0.0, 0.0, 0.0
            row[6], row[7], row[8] = -u * x, -u * y, u
            _add_equation(system, row, weights[n])
            for k in range(2):
                system[own + k, own + k] += weights[n] * steadying
                system[own + k, 8] += weights[n] * steadying * local[2 * axis + k] * spread_a / spread_b
    for k in range(6, 8):
        system[k, k] += (POINT_ERROR / spread_b / (PERSPECTIVE * spread_a)) ** 2
    _solve(system, row)
    row[8], model = 1.0, np.empty((3, 3))
    for k in range(3):  # undo the centring and scaling, first of one photo's points and then of the other's
        model[k, 0], model[k, 1] = row[3 * k] / spread_a, row[3 * k + 1] / spread_a
        model[k, 2] = row[3 * k + 2] - model[k, 0] * ax - model[k, 1] * ay
    for k in range(3):
        model[0, k], model[1, k] = spread_b * model[0, k] + bx * model[2, k], spread_b * model[1, k] + by * model[2, k]
    return model


@helper
def centre_and_spread(regions: Array, pairs: Array, side: int) -> tuple[float, float, float]:
    """The mean of one side's points, and their root mean square distance from it."""
    x = y = squares = 0.0
    for n in range(len(pairs)):
        px, py = regions[pairs[n, side], 0], regions[pairs[n, side], 1]
        x, y, squares = x + px, y + py, squares + px * px + py * py
    x, y = x / len(pairs), y / len(pairs)
    return x, y, math.sqrt(max(squares / len(pairs) - x * x - y * y, 1.0))


@helper
def _add_equation(system: Array, row: Array, weight: float) -> None:
    for p in range(8):
        for q in range(9):
            system[p, q] += weight * row[p] * row[q]


@helper
def _solve(system: Array, solution: Array) -> None:
    """Gauss-Jordan. The system is positive definite, so it needs no pivoting."""
    for p in range(8):
        for other in range(8):
            if other != p:
                factor = system[other, p] / system[p, p]
                for q in range(9):
                    system[other, q] -= factor * system[p, q]
    for p in range(8):
        solution[p] = system[p, 8] / system[p, p]


@helper
def transfer(model: Array, x: float, y: float) -> tuple[float, float, Matrix]:
    """Where a point goes, and the linear map around it."""
    w = 1 / (model[2, 0] * x + model[2, 1] * y + model[2, 2])
    u, v = (model[0, 0] * x + model[0, 1] * y + model[0, 2]) * w, (model[1, 0] * x + model[1, 1] * y + model[1, 2]) * w
    a, b = (model[0, 0] - u * model[2, 0]) * w, (model[0, 1] - u * model[2, 1]) * w
    return u, v, (a, b, (model[1, 0] - v * model[2, 0]) * w, (model[1, 1] - v * model[2, 1]) * w)


def project(model: Array, points: Array) -> Array:
    moved = points @ model[:, :2].T + model[:, 2]
    return moved[:, :2] / moved[:, 2:]
