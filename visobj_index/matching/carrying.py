"""Carrying an outline from one view to another through a fragment."""

from typing import NamedTuple

import numpy as np

from ..compiled import Array
from ..features.view import View
from ..polygons import area, clip, hull, inside
from ..settings import Settings
from .appearance import Likeness, colour_weight, likeness
from .growth import robust_fit
from .homography import project
from .verification import points_and_places

WHOLE = 0.3  # of an outline that the inliers must span before the map is trusted with all of it


class Carried(NamedTuple):
    outline: Array  # in working pixels of the view it was carried to
    seen: Array  # the hull of the inliers there
    places: int
    support: float  # the same, less where the colours differ
    coverage: float  # the share of the outline that they span
    likeness: Likeness  # over all of the outline that the other view shows


def carry(source: View, target: View, outline: Array, pairs: Array, settings: Settings) -> Carried | None:
    """`pairs` are a fragment's inliers, the source's keypoints first. Only those within the outline count."""
    a, b = source.keypoints.regions, target.keypoints.regions
    pairs = pairs[inside(outline, a[pairs[:, 0], :2])]
    if len(pairs) < settings.min_inliers:
        return None
    here, there, places = points_and_places(a, b, pairs)
    seen, spanned = hull(there), hull(here)
    if places < settings.min_inliers or not area(seen):
        return None
    model, coverage = robust_fit(a, b, pairs), area(spanned) / area(outline)
    alike = likeness(source, target, outline, model)
    in_front = (outline @ model[2, :2] + model[2, 2] > 0.2 * (here.mean(axis=0) @ model[2, :2] + model[2, 2])).all()
    whole = clip(hull(np.r_[project(model, outline), seen]), target.frame) if coverage >= WHOLE and in_front else seen
    support = places * colour_weight(source, target, alike) if settings.colour else places
    return Carried(hull(whole), seen, places, support, coverage, alike) if support else None
