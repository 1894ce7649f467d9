"""How well a scene bears out an alignment: the paper's IGFS, and what else tells a thing from a chance fit."""

import math

import cv2
import numpy as np

from ..compiled import Array, helper, kernel
from ..features.contours import LEFT, RIGHT
from ..polygons import is_inside
from .alignment import SLACK, TURNED, carried, radius_of
from .model import PART, RIM
from .similarity import COS, HALF, SIN, VALUE, WEIGHT, X, Y, gfs, squared_distance

TOLERANCE = 0.04  # of the radius
GREY = 60  # squared levels of chroma that noise and a cast give to grey
BOTH_GREY = 0.85  # the concordance of two grey things: so many are grey that it says less than a shared colour
SPACING = 0.1  # of the radius: the stretch of contour that one point stands for
FIGURE_ALONE = 0.9  # the worth of a correlation that leaves out the ground: it is a second try for chance
EVEN = 20**2  # squared levels by which glare and shadows vary a plain surface
FLAT = 25  # squared levels by which the light of a flat thing varies


@kernel
def pair_points(
    alignment: Array, opposite: int, asked: Array, points: Array, vectors: Array, columns: Array
) -> tuple[Array, Array, Array, Array]:
    """For each point: its place, its best GFS over the scene, that vector or -1, and its part as oriented there."""
    places, values = np.empty((len(points), 2), np.float32), np.zeros(len(points), np.float32)
    partners, parts = np.full(len(points), -1), np.zeros(len(points), np.int64)
    tolerance, squares = np.float32(SLACK + TOLERANCE * radius_of(alignment)), np.empty(len(vectors), np.float32)
    for n in range(len(points)):
        at = carried(alignment, points, n)
        places[n, X], places[n, Y] = at[0], at[1]
        for j in range(len(vectors)):
            squares[j] = squared_distance(vectors, j, at[0], at[1])
        for j in range(len(vectors)):
            if squares[j] < tolerance * tolerance:
                against = int(at[2] * vectors[j, COS] + at[3] * vectors[j, SIN] < 0)
                part, worth = int(points[n, PART]) + against, 1 if against == opposite else TURNED * points[n, RIM]
                value = worth * gfs(asked, part, at, vectors, columns, j, tolerance)
                if value > values[n]:
                    values[n], partners[n], parts[n] = value, j, part
    return places, values, partners, parts


@kernel
def igfs(points: Array, values: Array) -> tuple[float, float]:
    """The mean GFS; and the same with each point weighted by how far it runs across the model's main direction."""
    cosine = sine = total = across = weights = 0.0
    for n in range(len(points)):  # doubled angles, so that opposite directions add up
        cosine, sine = cosine + points[n, COS] ** 2 - points[n, SIN] ** 2, sine + 2 * points[n, COS] * points[n, SIN]
    main = math.atan2(sine, cosine) / 2
    for n in range(len(points)):
        weight = (points[n, SIN] * math.cos(main) - points[n, COS] * math.sin(main)) ** 2
        total, across, weights = total + values[n], across + weight * values[n], weights + weight
    return total / len(points), across / (weights + 1e-9)


@kernel
def colours(asked: Array, columns: Array, values: Array, partners: Array, parts: Array) -> tuple[float, float]:
    """The concordance of the chromas beside the paired points, and the scene's contrast there over the query's."""
    common = squares = weights = here = there = 0.0
    for n in range(len(values)):
        j = partners[n]
        if j >= 0:
            part = asked[parts[n]]
            for k in (LEFT.start + 1, LEFT.start + 2, RIGHT.start + 1, RIGHT.start + 2):
                a, b, weight = part[VALUE, k] - 128, columns[k, j] - 128.0, values[n] * part[WEIGHT, k]
                common, squares = common + 2 * weight * a * b, squares + weight * (a * a + b * b)
                weights += weight / 2
            here, there = here + _contrast(part[VALUE]), there + _contrast(columns[:, j])
    return (common + BOTH_GREY * GREY * weights) / (squares + GREY * weights + 1e-9), there / (here + 1e-9)


@kernel
def coverage(
    vectors: Array, outline: Array, radius: float, places: Array, values: Array, partners: Array
) -> tuple[float, float]:
    """How many vectors were paired, each counted by its GFS, and their share of the contours within the outline."""
    count = paired = others = 0.0
    for j in range(len(vectors)):
        x, y, cosine, sine, half = vectors[j, X], vectors[j, Y], vectors[j, COS], vectors[j, SIN], vectors[j, HALF]
        first, last, total, points = np.inf, -np.inf, 0.0, 0
        for n in range(len(partners)):
            if partners[n] == j:
                along = (places[n, X] - x) * cosine + (places[n, Y] - y) * sine
                first, last, total, points = min(first, along), max(last, along), total + values[n], points + 1
        used = min(last - first + SPACING * radius + SLACK, 2 * half) if points else 0.0
        count, paired = count + total / max(points, 1), paired + used
        within = 0.0
        for step in (-0.75, -0.25, 0.25, 0.75):
            within += half / 2 * is_inside(outline, x + step * half * cosine, y + step * half * sine)
        others += max(within - used, 0)
    return count, paired / (paired + others + 1e-9)


def shades_at(thumbnail: Array, places: Array) -> Array:
    return cv2.remap(thumbnail, places[None].astype(np.float32), None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)[0]


def light(shades: Array, seen: Array, opposite: int) -> float:
    """The correlation of a model's shades with those seen at their places.

    The ground within the outline shows the thing's shape, but only if it is about as light as in the query. So the
    thing alone is compared too.
    """
    expected, figure = shades[:, 2], shades[:, 3] > 0
    whole = _correlation(expected, seen) * (-1 if opposite else 1)
    return max(whole, FIGURE_ALONE * _correlation(expected[figure], seen[figure])) if figure.any() else whole


def shading(expected: Array, seen: Array) -> float:
    """A correlation by which two nearly even surfaces agree, and two different pictures do not."""
    (one, common), (_, other) = np.cov(expected, seen) + EVEN
    return float(common / math.sqrt(one * other))


def _correlation(a: Array, b: Array) -> float:
    a, b = a - a.sum() / len(a), b - b.sum() / len(b)
    return float(a @ b / math.sqrt((a @ a + FLAT * len(a)) * (b @ b + FLAT * len(a))))


@helper
def _contrast(features: Array) -> float:
    square = 0.0
    for k in range(3):
        square += (np.float64(features[LEFT.start + k]) - np.float64(features[RIGHT.start + k])) ** 2
    return math.sqrt(square)
