"""A query as the contour method looks for it: its parts at several sizes, weighted by what is distinctive in it."""

import io
import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from ..compiled import Array
from ..features.contours import CHROMAS, GEOMETRY, LEFT, LOCAL, RIGHT, Contours, opposite, shrunk, swap_sides, trace
from ..features.figure import find_ground
from ..features.scene import Scene
from ..features.vectors import beside, lengths
from ..features.view import decode_thumbnail
from ..polygons import hull, inside, rescale
from .similarity import TOLERANCE, VALUE, WEIGHT

DIAGONALS = (360, 210, 120)  # px. At another size a curve falls into other vectors, and fine detail goes
SMALLER, LARGER = 0.7, 1.45  # what each size answers for
SMALLEST, LARGEST = 0.55, 3.0  # and the last and the first
FEWEST_PARTS = 5  # a bare rectangle is in every room
POINTS = 128
SEEDS = 20
GOLDEN = 0.618034  # steps of this share of the contour make any first few points an even sample
MARGIN = 0.08  # of a thing's size, kept around it
SHADED = 80  # px along the diagonal of the picture that is compared with thumbnails

TOLERANCES = np.array([32, 32, 48, 48, *[90, 30, 30] * 2], np.float32)  # 45 degrees, an octave, then levels of 255
GEOMETRY_WEIGHT = 0.8
VIVID = 0.4  # of a chroma, added to its tolerance: strong colours shift most with the light
SATURATED = 50  # levels of chroma at which a colour is rare enough to weigh double
RICH = 60  # parts. With more, shape alone tells a thing apart, and the tolerances of signal widen, up to twice
ON_GROUND = 0.1  # the weight of a part with ground on both sides
GROUND_SIDE = 0.15  # of the colour on a side that is ground: the thing may lie on anything
INNER = 0.8  # of a part with no ground beside it, which may be a reflection
FAINT = 0.2  # parts that weigh less are left out

# A point is x, y, cosine and sine, then its part's row in `asked`, and whether that part borders the ground.
PART, RIM = 4, 5
# A seed is a vector's two ends, then its level, its orientation, and the lengths that its partner may have.
LEVEL, ORIENTATION, SHORTEST, LONGEST = range(4, 8)


class Model(NamedTuple):
    """Places are measured from the thing's centre, in units of its radius."""

    frame: Array  # (3, 3): from those places to the query's pixels
    outline: Array
    asked: Array  # (parts, 3, LOCAL): each part as it runs, and in the next row the opposite way
    points: Array  # (levels, POINTS, 6): spread along the parts by their weights
    radii: Array  # (levels,) px
    seeds: Array  # (n, 8): the weightiest vectors of each level, in both orientations
    seed_parts: Array  # (n, 3, LOCAL)
    shades: Array  # (n, 4): x, y, light, and whether it is figure, on a grid within the outline
    firmness: Array  # (levels,)
    squareness: Array  # (levels,)

    def colour_blind(self) -> Model:
        asked, seed_parts = self.asked.copy(), self.seed_parts.copy()
        asked[:, WEIGHT, CHROMAS] = seed_parts[:, WEIGHT, CHROMAS] = 0
        return self._replace(asked=asked, seed_parts=seed_parts)

    def to_bytes(self) -> bytes:
        np.savez_compressed(file := io.BytesIO(), *self)
        return file.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> Model:
        return cls(*np.load(io.BytesIO(data)).values())


class Level(NamedTuple):
    """The parts of a thing at one size."""

    contours: Contours
    ground: Array  # (parts, left and right): the share of each side that is ground
    strength: Array  # (parts,): the weight of one px of each
    mask: Array  # of the ground, at any size


def make_model(pixels: Array) -> Model | None:
    """Of the thing in an RGB image. None if it has too few contours to be told from anything else."""
    levels = _trace_levels(pixels, DIAGONALS[:1])
    if not levels:
        return None
    size = pixels.shape[1], pixels.shape[0]
    return model_around(pixels, rescale(_outline(levels[0]), levels[0].contours.size, size))


def model_around(pixels: Array, corners: Array) -> Model | None:
    """Of the thing that these corners span. It is cut out, or a loose box would leave it too small to trace."""
    low, high = _box_around(corners, (pixels.shape[1], pixels.shape[0]))
    crop = pixels[low[1] : high[1], low[0] : high[0]]
    diagonal = math.hypot(*crop.shape[:2])
    levels = _trace_levels(crop, [DIAGONALS[0], *(one for one in DIAGONALS[1:] if one < 0.9 * diagonal)])
    return _assemble(levels, crop, low) if levels else None


def model_of_place(scene: Scene, outline: Array) -> Model | None:
    """Of the stored parts within an outline, which is in pixels of the photo."""
    size = scene.contours.size
    outline = hull(rescale(outline, scene.size, size))
    low, high = _box_around(outline, size)
    within = scene.contours.where(inside(outline, scene.contours.ends.mean(axis=1)))
    if len(within) < FEWEST_PARTS:
        return None
    crop = cv2.resize(decode_thumbnail(scene.thumbnail), size)[low[1] : high[1], low[0] : high[0]]
    moved = Contours((crop.shape[1], crop.shape[0]), within.ends - low.astype(np.float32), within.features)
    return _assemble([_weighed(moved, np.zeros((1, 1), np.uint8))], crop, low)


def _box_around(outline: Array, size: tuple[int, int]) -> tuple[Array, Array]:
    margin = MARGIN * np.ptp(outline, axis=0).max() + 4
    return np.clip(outline.min(0) - margin, 0, size).astype(int), np.clip(outline.max(0) + margin, 0, size).astype(int)


def _trace_levels(pixels: Array, diagonals: Sequence[int]) -> list[Level]:
    largest = _sized(pixels, diagonals[0])
    ground, levels = find_ground(_sized(largest, DIAGONALS[1])).astype(np.uint8), []
    for diagonal in diagonals:
        if len(contours := trace(_sized(largest, diagonal))) >= FEWEST_PARTS:
            levels.append(_weighed(contours, ground))
    return [level for level in levels if len(level.contours) >= FEWEST_PARTS]


def _weighed(contours: Contours, mask: Array) -> Level:
    """Faint parts, and those that lie on the ground, weigh little or are left out."""
    ground = np.atleast_3d(cv2.resize(mask, contours.size, interpolation=cv2.INTER_NEAREST))
    sides = beside(ground, contours.ends)[..., 0]
    strength = 1 - (1 - ON_GROUND) * sides.min(axis=1)
    contrast = contours.contrasts + 1
    usual = np.quantile(contrast, 0.5, weights=strength * contrast * lengths(contours.ends), method="inverted_cdf")
    strength *= np.minimum(contrast / usual, 1) ** 0.6
    kept = strength > FAINT * strength.max()
    strength *= INNER + (1 - INNER) * sides.max(axis=1)
    return Level(contours.where(kept), sides[kept], strength[kept], mask)


def adapted(level: Level) -> Array:
    """Each part's values, tolerances and weights, as (parts, both orientations, 3, LOCAL)."""
    asked = np.empty((len(level.contours), 3, LOCAL), np.float32)
    asked[:, VALUE], asked[:, TOLERANCE] = level.contours.features, TOLERANCES
    asked[:, WEIGHT, GEOMETRY] = GEOMETRY_WEIGHT
    for side, ground in zip((LEFT, RIGHT), level.ground.T):
        chromas = slice(side.start + 1, side.stop)
        saturation = np.hypot(*(asked[:, VALUE, chromas] - 128).T)[:, None]
        asked[:, TOLERANCE, chromas] += VIVID * saturation
        asked[:, TOLERANCE, side] *= np.clip(len(asked) / RICH, 1, 2)
        asked[:, WEIGHT, side] = 1 - (1 - GROUND_SIDE) * ground[:, None]
        asked[:, WEIGHT, chromas] *= 1 + np.minimum(saturation / SATURATED, 1)
    turned = opposite(asked[:, VALUE]), swap_sides(asked[:, TOLERANCE]), swap_sides(asked[:, WEIGHT])
    return np.stack([asked, np.stack(turned, axis=1)], axis=1)


def _assemble(levels: list[Level], pixels: Array, corner: Array) -> Model:
    size = pixels.shape[1], pixels.shape[0]
    ends = [rescale(level.contours.ends, level.contours.size, size) for level in levels]
    points = np.array([_points(level, its_ends) for level, its_ends in zip(levels, ends)])
    centre = points[..., :2].mean(axis=(0, 1))
    radius = math.sqrt(points[..., :2].var(axis=(0, 1)).sum())
    points[..., :2] = (points[..., :2] - centre) / radius
    seeds, rows, first = [], [], 0
    for number, level in enumerate(levels):
        points[number, :, PART] += first
        length, placed = lengths(level.contours.ends), (ends[number] - centre) / radius
        scales = np.array([SMALLEST if level is levels[-1] else SMALLER, LARGER if number else LARGEST])
        for part in np.argsort(-level.strength * length, kind="stable")[:SEEDS]:
            seeds += [[*placed[part, o], *placed[part, 1 - o], number, o, *scales * length[part]] for o in (0, 1)]
            rows += [first + 2 * part, first + 2 * part + 1]
        first += 2 * len(level.contours)
    asked = np.concatenate([adapted(level) for level in levels]).reshape(-1, 3, LOCAL)
    outline = rescale(_outline(levels[0]), levels[0].contours.size, size)
    shades = _shades(pixels, levels[0].mask, outline)
    shades[:, :2] = (shades[:, :2] - centre) / radius
    x, y = centre + corner
    return Model(
        frame=np.array([[radius, 0, x], [0, radius, y], [0, 0, 1]]),
        outline=(outline - centre) / radius,
        asked=asked,
        points=points.astype(np.float32),
        radii=np.array([radius * level.contours.size[0] / size[0] for level in levels], np.float32),
        seeds=np.array(seeds, np.float32),
        seed_parts=asked[rows],
        shades=shades.astype(np.float32),
        firmness=np.array([_firmness(some) for some in points]),
        squareness=np.array([_squareness(some) for some in points]),
    )


def _points(level: Level, ends: Array) -> Array:
    weights = level.strength * lengths(ends)
    stops = weights.cumsum()
    at = (np.arange(POINTS) + 0.5) * GOLDEN % 1 * stops[-1]
    part = np.searchsorted(stops, at)
    along = ends[part, 1] - ends[part, 0]
    places = ends[part, 1] - along * ((stops[part] - at) / weights[part])[:, None]
    return np.c_[places, along / lengths(ends)[part, None], 2 * part, level.ground[part].max(axis=1) > 0.5]


def _firmness(points: Array) -> float:
    """How far the contours move off themselves under the affine change that moves them least.

    It is 0 for an ellipse or an arc. These fit every round thing, however many vectors they are cut into.
    """
    places = points[:, :2] - points[:, :2].mean(axis=0)
    whitening = np.linalg.inv(np.linalg.cholesky(np.cov(places.T) + 1e-6 * np.eye(2)))
    normals = points[:, 2:4] @ whitening.T @ [[0, 1], [-1, 0]]
    normals /= np.hypot(*normals.T)[:, None]
    moves = (normals[:, :, None] * np.c_[places @ whitening.T, np.ones(len(places))][:, None]).reshape(-1, 6)
    return float(np.linalg.eigvalsh(moves.T @ moves / len(moves))[0])


def _squareness(points: Array) -> float:
    """1 if the contours run in two directions at right angles; about 0 if they run in one, or in many."""
    directions = points[:, 2] + 1j * points[:, 3]
    return float(abs(np.mean(directions**4)) - abs(np.mean(directions**2)) ** 2)


def _outline(level: Level) -> Array:
    return hull(level.contours.ends[level.strength >= level.strength.max() / 2].reshape(-1, 2))


def _shades(pixels: Array, mask: Array, outline: Array) -> Array:
    small = cv2.GaussianBlur(_sized(pixels, SHADED), (3, 3), 0.7).mean(axis=2)
    sizes = (pixels.shape[1], pixels.shape[0]), (small.shape[1], small.shape[0])
    corners = np.rint(rescale(outline, *sizes)).astype(np.int32)
    y, x = np.nonzero(cv2.fillConvexPoly(np.zeros(small.shape, np.uint8), corners, (1,)))
    near_ground = cv2.dilate(cv2.resize(mask, sizes[1], interpolation=cv2.INTER_NEAREST), np.ones((3, 3), np.uint8))
    return np.c_[rescale(np.c_[x, y], sizes[1], sizes[0]), small[y, x], near_ground[y, x] == 0]


def _sized(pixels: Array, diagonal: float) -> Array:
    return shrunk(pixels, diagonal / math.hypot(*pixels.shape[:2]))
