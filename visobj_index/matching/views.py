"""Step B for two views: correspondences, a matcher, and a look at the colours."""

from dataclasses import replace

import numpy as np

from ..compiled import Array, kernel
from ..features.view import View
from ..polygons import share_within
from ..settings import Settings
from .appearance import likeness, weight
from .correspondences import correspond, local_maps
from .geometric import match_geometric
from .growth import side
from .seeds import local_seeds
from .topological import match_topological
from .triangles import triangle_seeds
from .verification import SURE, Match

CROWDED = 1500  # keypoints in a view
GAIN = 1.25  # times the places of a flat fragment, for a bent one to stand in for it


def match_views(a: View, b: View, settings: Settings, focus: Array | None = None) -> list[Match]:
    """The fragments of two views, the best supported first. With a focus, they start from those keypoints of a."""
    needed, one, other = inliers_needed(a, b, settings), a.keypoints, b.keypoints
    pairs, maps, seeds = _seeded(
        *(one.codes, other.codes, one.regions, other.regions),
        *(np.arange(len(one)) if focus is None else focus, needed),
        settings.matcher != "topological" and settings.seeds != "triangles",
    )
    if len(pairs) < 4:
        return []
    if settings.matcher != "topological" and settings.seeds == "triangles":
        seeds = triangle_seeds(maps)
    if settings.matcher == "geometric" and not len(seeds):
        return []
    sides = side(one), side(other)
    matches = match_geometric(*sides, pairs, seeds, needed)
    if settings.matcher != "geometric" and not (matches and matches[0].places >= SURE):
        matches = _best_of_both(matches, match_topological(*sides, pairs, maps, needed))
    if settings.colour:
        matches = [
            replace(match, weight=match.weight * weight(a, b, likeness(a, b, match.hull_a, match.homography)))
            for match in matches
        ]
    return sorted((match for match in matches if match.weight), key=lambda match: -match.support)


@kernel
def _seeded(
    codes_a: Array, codes_b: Array, regions_a: Array, regions_b: Array, focus: Array, needed: int, local: bool
) -> tuple[Array, Array, Array]:
    """The correspondences, their maps and, if wanted, their local seeds. Most pairs of views end here, in one call."""
    pairs = correspond(codes_a, codes_b, focus)
    maps = local_maps(regions_a, regions_b, pairs)
    return pairs, maps, local_seeds(maps[: len(maps) if local else 0], needed)


def inliers_needed(a: View, b: View, settings: Settings) -> int:
    """Fewer keypoints give chance fewer tries, so plain things need fewer inliers; but never under three fifths."""
    crowding = (len(a.keypoints) * len(b.keypoints) / CROWDED**2) ** 0.125
    return max(4, round(settings.min_inliers * min(1.0, max(0.6, crowding))))


def _best_of_both(flat: list[Match], bent: list[Match]) -> list[Match]:
    """A bent fragment replaces the flat ones under it, if it explains clearly more than the best of them."""
    matches = flat
    for match in bent:
        under = [other for other in flat if _overlap(match, other)]
        if match.places > GAIN * max((other.places for other in under), default=0):
            matches = [*(other for other in matches if other not in under), match]
    return matches


def _overlap(one: Match, other: Match) -> bool:
    ends = (one.hull_a, other.hull_a), (one.hull_b, other.hull_b)
    return all(share_within(*end) > 0.5 for end in ends)
