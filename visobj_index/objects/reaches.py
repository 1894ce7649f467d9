"""The objects of other photos that a photo's fragments land on. Growth and faces both start from these."""

from collections import defaultdict
from itertools import groupby
from typing import NamedTuple

import numpy as np

from ..compiled import Array
from ..polygons import area, common_area, hull, inside
from ..store import fragments, places
from ..store.examples import Placement
from ..store.fragments import outline_from
from ..store.places import Source
from ..store.prototypes import Prototype
from .evidence import VOTERS, End, Evidence
from .outlines import typical
from .ties import binding_support, is_design

LEAST_INLIERS = 6
CHANCE = 8  # places by which a match may fall short, for a thing too small for its light to tell
LEAST_REACH = 0.1, CHANCE  # of the source's standard, less that: nothing proves a fragment with less
WITHIN = 0.7  # of an outline
LIKE_SIZE = 6
OUTSHONE = 2  # times its support
SEVERAL = 3  # objects


class Reach(NamedTuple):
    """The inliers of one of a photo's fragments that land on an object in the other photo."""

    support: float
    end: End
    source: Prototype
    pairs: Array
    points: Array
    spanned: Array  # their hull

    @property
    def object_id(self) -> int:
        return self.source.seen_as or 0


def reaches_from(evidence: Evidence, photo_id: int, known: list[Placement]) -> list[Reach]:
    """To the objects that the photo's fragments meet in other photos, scene-sized ones included, beside the known."""
    store, present, found = evidence.store, {None, *(one.object_id for one in known)}, []
    sources = places.sources_for(store, photo_id, LEAST_REACH)
    sources = [one for one in sources if one.prototype.seen_as not in present]
    sources = _without_designs(_uncontested(sources), sources)
    for fragment_id, rows in groupby(sources, key=lambda one: one.fragment_id):
        end, some = evidence.end(fragments.region(store, photo_id, fragment_id)), {one.prototype: one for one in rows}
        for source in typical(list(some)):
            if _is_explained(end, some[source], known):
                continue
            landing = inside(outline_from(source.outline), end.landed)
            if (count := np.count_nonzero(landing)) >= LEAST_INLIERS:
                points, support = end.points[landing], end.support * count / len(landing)
                found.append(Reach(support, end, source, end.pairs[landing], points, hull(points)))
    return found


def _is_of_its_size(source: Source) -> bool:
    """Whether the fragment is no larger than the prototype: no match of a scene."""
    return WITHIN * source.far_area < source.prototype.lead_area


def _uncontested(sources: list[Source]) -> list[Source]:
    """What matches several things about as well, and none of them fully, is one more that looks like them."""
    best: dict[int | None, dict[int | None, float]] = defaultdict(dict)
    for one in filter(_is_of_its_size, sources):
        supports = best[one.place]
        supports[one.prototype.seen_as] = max(one.support, supports.get(one.prototype.seen_as, 0))
    return [
        one
        for one in sources
        if not _is_of_its_size(one)
        or one.support >= binding_support(one.prototype.standard)
        or sum(support > one.support / OUTSHONE for support in best[one.place].values()) < SEVERAL
    ]


def _without_designs(chosen: list[Source], sources: list[Source]) -> list[Source]:
    """A poor view of an object matches that one again and again. One more of a make matches many things."""
    matching = defaultdict(set)
    for one in sources:
        matching[one.place, one.prototype.seen_as].add(one.fragment_id)
    return [
        one
        for one in chosen
        if not is_design(one.support, one.crowd) or len(matching[one.place, one.prototype.seen_as]) > VOTERS / 2
    ]


def _is_explained(end: End, source: Source, known: list[Placement]) -> bool:
    """Whether a fragment just matches a known thing with one that looks like it. Outlines tell, and cost little."""
    most = LIKE_SIZE * source.prototype.lead_area * end.area / source.far_area if _is_of_its_size(source) else 0
    return any(area(one.outline) < most and common_area(end.outline, one.outline) > WITHIN * end.area for one in known)
