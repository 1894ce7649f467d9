"""Growth: an object's outline is carried to the photos that have no prototype of it."""

import math
from collections import defaultdict
from dataclasses import replace

import numpy as np

from ..compiled import Array
from ..matching.carrying import carry
from ..polygons import Polygons, area, share_within
from ..store import prototypes
from ..store.examples import Placement
from ..store.fragments import outline_from
from ..store.prototypes import Prototype
from .evidence import LEADING, End, Evidence
from .reaches import CHANCE, LEAST_INLIERS, LIKE_SIZE, OUTSHONE, Reach
from .sample import Traits
from .ties import binding_support

LEAST_SUPPORT = 1.5
SURE_SHARE = 0.2  # of the source's standard. A match with less may be a look-alike, unless the light says not
SAME_LIGHT, SPANNED = 0.55, 0.5
TAKEN = 0.2  # of its inliers, in another object of like size
TRIES = 3  # offers of one object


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
