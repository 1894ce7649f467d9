"""Growth: an outline is completed from the other views of its object, and carried to photos with no prototype of it."""

import math
from collections import defaultdict
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

import cv2
import numpy as np

from ..compiled import Array
from ..matching.carrying import carry
from ..matching.homography import project
from ..polygons import Polygons, area, clip, common_area, consensus, hull, inside, share_within
from ..store import fragments, places, prototypes
from ..store.examples import Placement
from ..store.fragments import outline_from
from ..store.places import Source
from ..store.prototypes import Prototype
from .evidence import LEADING, VOTERS, End, Evidence
from .sample import Traits
from .ties import binding_support

OTHER_VIEWS = 6
REACHING = 0.24  # the outline goes as far out as this share of the views do
LEAST_SEEN_TWICE = 12  # inliers, for an outline of their own
MOST_GAIN = 4  # times its own area; more is a map that has run wild
LEAST_INLIERS = 6
LEAST_SUPPORT = 1.5
SURE_SHARE = 0.2  # of the source's standard. A match with less may be a look-alike, unless the light says not
CHANCE = 8  # places less, for a thing too small for its light to tell
LEAST_REACH = 0.1, CHANCE  # the same two, for a match that the light may yet prove
SAME_LIGHT, SPANNED = 0.55, 0.5
WITHIN = 0.7  # of an outline
TAKEN = 0.2  # of its inliers, in another object of like size
OUTSHONE = 2  # times its support
SEVERAL = 3  # objects
TRIES = 3  # offers of one object
LIKE_SIZE = 6
SAME_PLACE = 0.3  # of the smaller outline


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


def frame_of(evidence: Evidence, photo_id: int) -> Array:
    width, height = evidence.layout(photo_id).size
    return hull(np.array([[0, 0], [width - 1, 0], [width - 1, height - 1], [0, height - 1]]))


def carried_back(end: End, outline: Array, frame: Array) -> Array | None:
    """From the other photo of a fragment to the frame of this one."""
    model = cv2.invert(end.map)[1]
    depths = outline @ model[2, :2] + model[2, 2]
    if not (depths * depths[0] > 0).all():
        return None
    kept = clip(hull(project(model, outline)), frame)
    return hull(kept) if len(kept) > 2 and area(kept) else None


def typical(here: list[Prototype]) -> list[Prototype]:
    """Of one object's prototypes at one place, the one that many photos match.

    The best supported may rest on a single photo, in which the thing stands beside the same neighbour.
    """

    def rank(one: Prototype) -> tuple[float, int]:
        return min(one.fragments, VOTERS) ** 2 * one.support, one.lead

    return [
        one
        for one in here
        if one.object_id
        and not any(
            other.object_id == one.object_id
            and other.seen_as == one.seen_as
            and rank(other) > rank(one)
            and share_within(outline_from(one.outline), outline_from(other.outline)) > SAME_PLACE
            for other in here
        )
    ]


def completed(evidence: Evidence, prototype: Prototype, frame: Array) -> Array:
    """Keypoints stop short of a thing's edge, and glare hides some, but in each view at other places."""
    far = prototypes.far_ends(evidence.store, prototype)
    voters = evidence.voters(prototype.prototype_id)
    voters = [end for end in voters if far[end.region.fragment_id].object_id == prototype.object_id]
    views = [_seen_twice(voters, outline_from(prototype.outline))]
    for end in voters:
        if len(views) <= OTHER_VIEWS:
            carried = carried_back(end, outline_from(far[end.region.fragment_id].lead_outline), frame)
            if carried is not None and area(carried) < MOST_GAIN * area(views[0]):
                views.append(carried)
    return consensus(views, REACHING)


def _seen_twice(voters: list[End], otherwise: Array) -> Array:
    """What only one other photo matches may be a neighbour, or the background."""
    if len(voters) > 1:
        numbers, points = (np.concatenate(some) for some in zip(*((end.pairs[:, 0], end.points) for end in voters)))
        twice = points[np.bincount(numbers)[numbers] > 1]
        if len(twice) >= LEAST_SEEN_TWICE and area(outline := hull(twice)):
            return outline
    return otherwise


def reaches_from(evidence: Evidence, photo_id: int, known: list[Placement]) -> list[Reach]:
    """To the objects that the photo's fragments meet in other photos, scene-sized ones included, beside the known."""
    store, present, found = evidence.store, {None, *(one.object_id for one in known)}, []
    sources = places.sources_for(store, photo_id, LEAST_REACH)
    sources = _uncontested([one for one in sources if one.prototype.seen_as not in present])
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


def _is_explained(end: End, source: Source, known: list[Placement]) -> bool:
    """Whether a fragment just matches a known thing with one that looks like it. Outlines tell, and cost little."""
    most = LIKE_SIZE * source.prototype.lead_area * end.area / source.far_area if _is_of_its_size(source) else 0
    return any(area(one.outline) < most and common_area(end.outline, one.outline) > WITHIN * end.area for one in known)


def grown(evidence: Evidence, photo_id: int, known: list[Placement], reaches: list[Reach]) -> list[Placement]:
    # Where other things look like it, only a match as good as its own will do.
    reaches = [
        one
        for one in reaches
        if not Traits.of(evidence, one.source.object_id).mistakable
        or one.support >= binding_support(one.source.standard)
    ]
    if not reaches:
        return []
    own = prototypes.in_photo(evidence.store, photo_id)[:LEADING]
    rivals = Polygons([*(one.outline for one in known), *(outline_from(one.outline) for one in own)])
    bars = [math.inf] * len(known) + [_bar(evidence, one) for one in own]
    offers: dict[int, list[Reach]] = defaultdict(list)
    for reach in sorted(reaches, key=lambda one: (one.support, one.end.region.fragment_id, one.source.lead))[::-1]:
        if len(offers[reach.object_id]) < TRIES and not _is_taken(reach, rivals, bars):
            offers[reach.object_id].append(reach)
    found = []
    for object_id, some in offers.items():
        tried = (
            carried_in(evidence, end, outline_from(source.outline), SURE_SHARE * source.standard - support)
            for support, end, source, *_ in some
        )
        if result := next(filter(None, tried), None):
            found.append(Placement(object_id, *result))
    kept: list[Placement] = []
    for one in sorted(found, key=lambda one: (-one.support, one.outline.tobytes())):
        if not any(
            share_within(one.outline, other.outline) > 0.5 and _is_like(one.outline, other.outline) for other in kept
        ):
            kept.append(one)
    return kept


def _bar(evidence: Evidence, rival: Prototype) -> float:
    """The support that an offer needs at its place. A part may be the very piece by which the object is seen."""
    is_whole = rival.object_id and evidence.identity(rival.object_id).kind != "part"
    return rival.support if is_whole else rival.support / OUTSHONE


def _is_like(outline: Array, other: Array) -> bool:
    return area(other) < LIKE_SIZE * area(outline)


def _is_taken(reach: Reach, rivals: Polygons, bars: list[float]) -> bool:
    counts = rivals.holding(reach.points).sum(axis=1).tolist()
    return any(
        count > TAKEN * len(reach.points) and reach.support < bar and _is_like(reach.spanned, rival)
        for rival, bar, count in zip(rivals, bars, counts)
    )


def carried_in(evidence: Evidence, end: End, outline: Array, shortfall: float) -> tuple[Array, float] | None:
    """An outline from the other photo of a fragment, with its support, if it holds the same thing here.

    `shortfall` is the support that the match lacks to be beyond doubt.
    """
    there, here = evidence.view(end.region.other_photo), evidence.view(end.region.photo_id)
    outline, pairs = there.in_working(outline), np.ascontiguousarray(end.pairs[:, ::-1])
    carried = carry(there, here, outline, pairs, replace(evidence.settings, min_inliers=LEAST_INLIERS))
    if not carried or carried.support < LEAST_SUPPORT or not carried.is_whole:
        return None
    proven = carried.likeness.light * carried.likeness.trust >= SAME_LIGHT and carried.coverage > SPANNED
    if shortfall > CHANCE * (1 - carried.likeness.trust) and not proven:
        return None
    return here.in_photo(carried.outline), carried.support
