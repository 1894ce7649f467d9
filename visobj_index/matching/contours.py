"""Borràs and Lladós's matcher: where a model lies in a scene, and how much speaks for each place."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from ..compiled import Array
from ..features.contours import Contours
from ..features.scene import Scene
from ..polygons import hull, inside, rescale, share_within
from . import agreement
from .alignment import IGFS, PX, PY, SEED, A, B, C, D, align, as_homography
from .homography import project
from .model import FEWEST_PARTS, LEVEL, ORIENTATION, Model
from .nearest import global_features, tabulate
from .similarity import local_similarities

LEAST_IGFS = 0.25
MOST_STRETCH = 3.0  # of one axis over the other: a tilt of 70 degrees
MOST_PERSPECTIVE = 0.3  # the change of distance over one radius
SMALLEST = 0.45  # of the size that a level was traced at
MOST_PLACES = 12  # in one scene

VECTOR_WORTH = 8  # in places of keypoints, so that both methods' scores mean the same
SURE = 7  # support. Chance reached 5.4 in 80,000 pairs of a query and an unrelated photo
LIKELY = 0.25  # support under which an alignment is not worth showing
# Any two frames fit each other, whatever is within them. So the squarer a model, the closer the rest must agree.
SQUARENESS = 0.45, 0.7
LEAST = (0.35, 0.6), (0.4, 0.8), (-1, 0.5)  # IGFS, light, and the shading of a middle with too few contours
CORE, SOME_CORE = 0.55, 0.08  # the middle of an outline, and the share of the points there that is enough to judge it
SURE_CORE = 0.6  # of IGFS
NEAR_ONE = 0.15  # a correlation this far under 1 leaves about half of the support
OTHER_COLOURS = 0.15  # the least that the concordance of colours counts as
WIDE = 36  # px of radius; a smaller thing has few pixels to differ in
FIRM, ROUND = 0.06, 0.25  # a firmness that counts in full, and what a ring or an arc still counts for
OPPOSITE = 0.8  # the worth of light and dark exchanged


class Fit(NamedTuple):
    """A model's place in a scene, in pixels of the image that the scene was traced in."""

    homography: Array  # from the model's places
    outline: Array
    points: Array  # the model's points that found a partner
    igfs: float
    support: float
    verified: bool


def match_contours(model: Model, scene: Scene, colour: bool = True) -> list[Fit]:
    """Each verified place, the best supported first. If there is none, the likeliest, if any is likely."""
    model, contours, found = model if colour else model.colour_blind(), scene.contours, list[Fit]()
    while len(found) < MOST_PLACES and (fit := _best_fit(model, scene, contours, colour)):
        if not fit.verified:
            return _best_first(found) or [fit]
        if any(share_within(fit.outline, other.outline) > 0.5 for other in found):
            break
        found.append(fit)
        # Its parts would draw every alignment again, and hide a second copy.
        contours = contours.where(~inside(_scaled(fit.outline, 1.1), contours.ends.mean(axis=1)))
    return _best_first(found)


def promise(model: Model, scene: Scene) -> float:
    """The mean ILFS of the seeds, each in its better orientation. It is far quicker than a match."""
    table = local_similarities(model.seed_parts, np.ascontiguousarray(scene.contours.features.T), len(scene.contours))
    return float(table.reshape(len(table) // 2, 2 * table.shape[1]).max(axis=1, initial=0).mean())


def _best_first(found: list[Fit]) -> list[Fit]:
    return sorted(found, key=lambda fit: -fit.support)


def _best_fit(model: Model, scene: Scene, contours: Contours, colour: bool) -> Fit | None:
    if len(contours) < FEWEST_PARTS:
        return None
    vectors, columns = global_features(contours.ends), np.ascontiguousarray(contours.features.T)
    table = tabulate(vectors, *contours.size)
    alignments = align(model.asked, model.points, model.seeds, model.seed_parts, vectors, columns, table)
    fits = (_judge(model, scene, vectors, columns, one, colour) for one in alignments if one[IGFS] > LEAST_IGFS)
    return max(filter(None, fits), key=lambda fit: (fit.verified, fit.support), default=None)


def _judge(model: Model, scene: Scene, vectors: Array, columns: Array, alignment: Array, colour: bool) -> Fit | None:
    level, opposite = map(int, model.seeds[int(alignment[SEED]), LEVEL : ORIENTATION + 1])
    radius, points = _radius_if_plausible(alignment.tolist()), model.points[level]
    if radius < SMALLEST * model.radii[level]:
        return None
    homography = as_homography(alignment)
    outline = hull(project(homography, model.outline))
    places, values, partners, parts = agreement.pair_points(alignment, opposite, model.asked, points, vectors, columns)
    igfs, across = agreement.igfs(points, values)
    count, purity = agreement.coverage(vectors, outline, radius, places, values, partners)
    chroma, contrast = agreement.colours(model.asked, columns, values, partners, parts)
    support = (
        VECTOR_WORTH * count * igfs**1.5
        * min(1, across / (igfs + 1e-9)) ** 0.4  # any two long lines fit a long thing: its ends must fit too
        * purity**0.3
        * min(1, max(ROUND, float(model.firmness[level]) / FIRM))
        * min(1, contrast, radius / WIDE) ** 0.6
        * (_worth(chroma) * max(chroma, OTHER_COLOURS) ** 0.5 if colour else _worth(1 - NEAR_ONE))
        * OPPOSITE**opposite
    )  # fmt: skip
    if support < LIKELY:
        return None
    in_thumbnail = rescale(project(homography, model.shades[:, :2]), scene.contours.size, scene.shades.shape[::-1])
    seen = agreement.shades_at(scene.shades, in_thumbnail)
    light = agreement.light(model.shades, seen, opposite)
    support *= _worth(light)
    verified = bool(support >= SURE) and _leaves_no_doubt(model, level, values, seen, light)
    return Fit(homography, outline, points[values > 0, :2], igfs, support, verified) if support >= LIKELY else None


def _leaves_no_doubt(model: Model, level: int, values: Array, seen: Array, light: float) -> bool:
    """Signs, badges and frames share their rims, and differ in the middle. What covers a thing mostly hides an edge."""
    least_igfs, least_light, least_shading = (np.interp(model.squareness[level], SQUARENESS, ends) for ends in LEAST)
    outline = _scaled(model.outline * 100, CORE)  # `inside` has a slack that is made for pixels
    core, shaded = (inside(outline, places[:, :2] * 100) for places in (model.points[level], model.shades))
    shaded &= model.shades[:, 3] > 0
    if core.mean() >= SOME_CORE:
        middle = values[core].mean() >= SURE_CORE * values.mean()
    else:
        middle = shaded.sum() < 2 or agreement.shading(model.shades[shaded, 2], seen[shaded]) >= least_shading
    return bool(middle and values.mean() >= least_igfs and light >= least_light)


def _scaled(outline: Array, factor: float) -> Array:
    moments = cv2.moments(outline := hull(outline))
    centre = np.array([moments["m10"], moments["m01"]]) / (moments["m00"] or 1)
    return hull(centre + factor * (outline - centre))


def _radius_if_plausible(row: list[float]) -> float:
    """0 for a mirror image, a sliver, or more perspective than a camera gives."""
    turning, stretching = math.hypot(row[A] + row[D], row[C] - row[B]), math.hypot(row[A] - row[D], row[C] + row[B])
    longer, shorter = (turning + stretching) / 2, (turning - stretching) / 2
    plausible = longer < MOST_STRETCH * shorter and math.hypot(row[PX], row[PY]) < MOST_PERSPECTIVE
    return math.sqrt(longer * shorter) if plausible else 0


def _worth(correlation: float) -> float:
    """Steepest near 1: chance often reaches 0.6, and seldom 0.9."""
    return (NEAR_ONE / (NEAR_ONE + 1 - correlation)) ** 0.8
