"""Growth: an outline is completed from the other views of its object, and carried to photos with no prototype of it."""

import math
from collections import defaultdict
from dataclasses import replace
from itertools import groupby

import cv2
import numpy as np

from ..compiled import Array
from ..matching.carrying import carry
from ..matching.homography import project
from ..polygons import Polygons, area, clip, consensus, hull, inside, share_within
from ..store import fragments, places, prototypes
from ..store.examples import Placement
from ..store.fragments import outline_from
from ..store.prototypes import Prototype
from .evidence import LEADING, End, Evidence

OTHER_VIEWS = 6
REACHING = 0.25  # the outline goes as far out as this share of the views do
MOST_GAIN = 4  # times its own area; more is a map that has run wild
LEAST_INLIERS = 6
LEAST_SUPPORT = 1.5
SURE_SHARE = 0.2  # of the source's standard. A match with less may be a look-alike, unless the light says not
SAME_LIGHT, SPANNED = 0.55, 0.5
TAKEN = 0.2  # of its inliers, in another object of like size
OUTSHONE = 2  # times its support
TRIES = 3  # offers of one object
LIKE_SIZE = 6
SAME_PLACE = 0.3  # of the smaller outline


def frame_of(evidence: Evidence, photo_id: int) -> Array:
    width, height = evidence.view(photo_id).size
    return hull(np.array([[0, 0], [width - 1, 0], [width - 1, height - 1], [0, height - 1]]))


def carried_back(end: End, outline: Array, frame: Array) -> Array | None:
    """From the other photo of a fragment to the frame of this one."""
    model = cv2.invert(end.map)[1]
    depths = outline @ model[2, :2] + model[2, 2]
    if not (depths * depths[0] > 0).all():
        return None
    kept = clip(hull(project(model, outline)), frame)
    return hull(kept) if len(kept) > 2 and area(kept) else None


def completed(evidence: Evidence, prototype: Prototype, frame: Array) -> Array:
    """Keypoints stop short of a thing's edge, and glare hides some, but in each view at other places."""
    outline, far = outline_from(prototype.outline), prototypes.far_ends(evidence.store, prototype)
    views = [outline]
    for end in evidence.voters(prototype.prototype_id):
        other = far[end.region.fragment_id]
        if other.object_id == prototype.object_id and len(views) <= OTHER_VIEWS:
            carried = carried_back(end, outline_from(other.lead_outline), frame)
            if carried is not None and area(carried) < MOST_GAIN * area(outline):
                views.append(carried)
    return consensus(views, REACHING)


def grown(evidence: Evidence, photo_id: int, known: list[Placement]) -> list[Placement]:
    """The objects that the photo's fragments reach in other photos, scene-sized ones included, beside the known."""
    store, present = evidence.store, {one.object_id for one in known}
    sources = [row for row in places.sources_for(store, photo_id) if row[1].seen_as not in (None, *present)]
    if not sources:
        return []
    own = prototypes.in_photo(store, photo_id)[:LEADING]
    rivals = Polygons([*(one.outline for one in known), *(outline_from(one.outline) for one in own)])
    bars = [math.inf] * len(known) + [_bar(evidence, one) for one in own]
    offers: dict[int, list[tuple[float, int, int, End, Prototype]]] = defaultdict(list)
    for fragment_id, rows in groupby(sources, key=lambda row: row[0]):
        end = evidence.end(fragments.region(store, photo_id, fragment_id))
        for _, source in rows:
            points = end.points[inside(outline_from(source.outline), end.landed)]
            support = end.support * len(points) / len(end.points)
            if len(points) >= LEAST_INLIERS and not _is_taken(points, support, rivals, bars):
                offers[source.seen_as or 0].append((support, fragment_id, source.lead, end, source))
    found = []
    for object_id, some in offers.items():
        tried = (
            carried_in(evidence, end, outline_from(source.outline), SURE_SHARE * source.standard > support)
            for support, _, _, end, source in sorted(some, key=lambda one: one[:3], reverse=True)[:TRIES]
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


def _is_taken(points: Array, support: float, rivals: Polygons, bars: list[float]) -> bool:
    counts, spanned = rivals.holding(points).sum(axis=1).tolist(), hull(points)
    return any(
        count > TAKEN * len(points) and support < bar and _is_like(spanned, rival)
        for rival, bar, count in zip(rivals, bars, counts)
    )


def carried_in(evidence: Evidence, end: End, outline: Array, in_doubt: bool) -> tuple[Array, float] | None:
    """An outline from the other photo of a fragment, with its support, if it holds the same thing here."""
    there, here = evidence.view(end.region.other_photo), evidence.view(end.region.photo_id)
    outline, pairs = there.in_working(outline), np.ascontiguousarray(end.pairs[:, ::-1])
    carried = carry(there, here, outline, pairs, replace(evidence.settings, min_inliers=LEAST_INLIERS))
    if not carried or carried.support < LEAST_SUPPORT or not carried.is_whole:
        return None
    proven = carried.likeness.light * carried.likeness.trust >= SAME_LIGHT and carried.coverage > SPANNED
    if in_doubt and not proven:
        return None
    return here.in_photo(carried.outline), carried.support
