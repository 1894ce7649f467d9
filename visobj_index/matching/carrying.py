"""Carrying an outline from one view to another through a fragment."""

from typing import NamedTuple

import numpy as np

from ..compiled import Array
from ..features.view import View
from ..polygons import area, clip, hull, inside
from ..settings import Settings
from .appearance import Likeness, likeness, weight
from .growth import robust_fit
from .homography import project
from .verification import hulls_and_places
from .views import inliers_needed

MIN_COVERAGE = 0.15
MIN_LIGHT, PROVING_LIGHT = 0.35, 0.55  # correlations


class Carried(NamedTuple):
    outline: Array  # in working pixels of the view it was carried to
    seen: Array  # the hull of the inliers there
    places: int
    support: float  # the same, less where the colours differ
    coverage: float  # the share of the outline that they span
    likeness: Likeness  # over all of the outline that the other view shows

    @property
    def is_whole(self) -> bool:
        """Whether the outline holds the same thing, and not just something with the same mark on it.

        The light must agree over all of it. If the inliers span little of it, the light alone must prove the rest.
        """
        light, trust = self.likeness.light, self.likeness.trust
        return light >= MIN_LIGHT * trust if self.coverage >= MIN_COVERAGE else light * trust >= PROVING_LIGHT


def carry(source: View, target: View, outline: Array, pairs: Array, settings: Settings) -> Carried | None:
    """`pairs` are a fragment's inliers, the source's keypoints first. Only those within the outline count."""
    a, b = source.keypoints.regions, target.keypoints.regions
    pairs = pairs[inside(outline, a[pairs[:, 0], :2])]
    if len(pairs) < (needed := inliers_needed(source, target, settings)):
        return None
    spanned, seen, places = hulls_and_places(a, b, pairs)
    if places < needed or not area(seen):
        return None
    model, coverage = robust_fit(a, b, pairs), area(spanned) / area(outline)
    alike = likeness(source, target, outline, model)
    middle = a[pairs[:, 0], :2].mean(axis=0)
    in_front = (outline @ model[2, :2] + model[2, 2] > 0.2 * (middle @ model[2, :2] + model[2, 2])).all()
    whole = clip(hull(np.r_[project(model, outline), seen]), target.frame) if in_front else seen
    support = places * weight(source, target, alike) if settings.colour else places
    return Carried(hull(whole), seen, places, support, coverage, alike) if support else None
