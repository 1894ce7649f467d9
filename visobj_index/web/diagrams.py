"""The geometry of the page that explains a link."""

import math
from collections.abc import Mapping
from functools import reduce
from typing import NamedTuple

import cv2
import numpy as np

from ..compiled import Array
from ..drawing.canvas import evenly
from ..outlines import centre, surface
from ..results import Link, Photo, Polygon, Step
from .tiles import Tile, tile_of

SIZE = 720  # px
LINES = 30
SIDE, GAP = 100, 4  # of the two squares in a diagram, in its own units
AROUND = 0.45  # the margin of the second picture of a flip, which may turn and must still fill the first


class Flip(NamedTuple):
    tile: Tile  # of the second sighting
    matrix: list[float]  # 3 x 3, from the unit square that this tile fills to the one that the first is fitted into


class Diagram(NamedTuple):
    pair: Link | Step
    step: Step | None
    a: Tile
    b: Tile
    lines: list[list[float]]  # x, y, x, y
    flip: Flip | None


def diagrams_of(link: Link, photos: Mapping[int, Photo]) -> list[Diagram]:
    """One for each step, after one for the two ends unless a single step joins them."""
    each = [_diagram(step, step, np.array(step.homography), photos) for step in link.steps]
    return each if len(each) == 1 else [_diagram(link, None, _end_to_end(link), photos), *each]


def _diagram(pair: Link | Step, step: Step | None, onward: Array | None, photos: Mapping[int, Photo]) -> Diagram:
    a, b = tile_of(photos[pair.photo_a], pair.polygon_a, SIZE), tile_of(photos[pair.photo_b], pair.polygon_b, SIZE)
    lines, flip = [], None
    if step:
        ends = np.hstack([_in_square(a, step.points_a), _in_square(b, step.points_b) + np.array([SIDE + GAP, 0])])
        lines = list(evenly(sorted(ends.round(2).tolist(), key=lambda line: line[1]), LINES))
    if onward is not None:
        wide, back = tile_of(photos[pair.photo_b], pair.polygon_b, 2 * SIZE, AROUND), np.linalg.pinv(onward)
        depth = back[2] @ (*centre(pair.polygon_b), 1)  # a browser draws only what has a positive one
        flip = Flip(wide, (_to_unit(a) @ (back / (depth or 1)) @ _from_unit(wide)).ravel().tolist())
    return Diagram(pair, step, a, b, lines, flip)


def _end_to_end(link: Link) -> Array | None:
    """The maps of a chain, one after the other, if they still take one outline near the other. Errors add up."""
    onward = reduce(np.matmul, (np.array(step.homography) for step in reversed(link.steps)), np.eye(3))
    landed = cv2.perspectiveTransform(np.array([link.polygon_a], float), onward)[0].tolist()
    area = surface(link.polygon_b)
    is_near = math.dist(centre(landed), centre(link.polygon_b)) < area**0.5 / 2
    return onward if link.steps and is_near and area / 3 < surface(landed) < 3 * area else None


def _in_square(tile: Tile, points: Polygon) -> Array:
    """Where they lie once the crop is fitted into a square."""
    return SIDE * (np.reshape(points, (-1, 2)) @ _to_unit(tile)[:2, :2] + _to_unit(tile)[:2, 2])


def _to_unit(tile: Tile) -> Array:
    x, y, width, height = tile.frame or (0, 0, 1, 1)
    side = max(width, height)
    return np.array([[1, 0, (side - width + 1) / 2 - x], [0, 1, (side - height + 1) / 2 - y], [0, 0, side]]) / side


def _from_unit(tile: Tile) -> Array:
    x, y, width, height = tile.frame or (0, 0, 1, 1)
    return np.array([[width, 0, x - 0.5], [0, height, y - 0.5], [0, 0, 1]])
