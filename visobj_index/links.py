"""Why two sightings are one object: a short chain of stored fragments from one to the other."""

import json
from collections.abc import Container, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np

from .compiled import Array
from .errors import VisobjError
from .features.keypoints import SUBPIXELS
from .matching.verification import score
from .outlines import centre, surface
from .polygons import hull, rescale, to_list
from .results import Link, Polygon, Step
from .store import fragments, graph, identities, photos
from .store.database import Store
from .store.graph import Bridge

MOST_VISITED = 2000  # sightings whose fragments are looked at
SUPPORTS = (20, 8, 0)  # the least that each fragment of a chain must have, tried in turn
LEAST_POINTS = 4  # correspondences on the thing itself
DETOURS = 5
LARGER = 3  # times the area of the sighting: a fragment of the scene around it
REACH = 0.25  # of a sighting's size: how far outside its fragment, or its twin, its middle may lie


class Spot(NamedTuple):
    photo_id: int
    polygon: str  # JSON


Point = Sequence[float] | None


def explain(store: Store, object_id: int, a: int, b: int, at_a: Point, at_b: Point) -> Link:
    search = _Search(store, object_id)
    start, goal = search.spot(a, at_a), search.spot(b, at_b)
    if start == goal:
        raise VisobjError("those are the same sighting; choose two")
    steps = search.steps(start, goal)
    if steps:
        reason = "direct" if len(steps) == 1 else "chain"
    elif len(identities.merged_into(store, object_id)) > 1:
        reason = "merged"
    elif any(graph.is_enrolled_in(store, object_id, photo_id) for photo_id in (a, b)):
        reason = "enrolled"
    else:
        reason = "kept" if identities.identity(store, object_id).kept else "indirect"
    return Link(object_id, reason, a, b, json.loads(start.polygon), json.loads(goal.polygon), steps)


class _Search:
    def __init__(self, store: Store, object_id: int) -> None:
        self._store, self._object_id = store, object_id
        self._polygons = graph.polygons_of(store, object_id)
        self._avoided: set[tuple[Spot, Spot]] = set()

    def spot(self, photo_id: int, at: Point) -> Spot:
        for polygon in self._polygons.get(photo_id, []):
            if at is None or _distance(hull(np.array(json.loads(polygon))), at) == 0:
                return Spot(photo_id, polygon)
        where = " at that point" if photo_id in self._polygons else ""
        raise VisobjError(f"object {self._object_id} has no sighting{where} in photo {photo_id}")

    def steps(self, start: Spot, goal: Spot) -> list[Step]:
        """A fragment of the scene may cover a thing and match nothing on it. Such steps are avoided if they can be."""
        steps: list[Step] = []
        for _ in range(DETOURS):
            if not (pairs := list(pairwise(self._chain(start, goal)))):
                break
            steps = [self._step(*pair) for pair in pairs]
            if not (hollow := [pair for pair, step in zip(pairs, steps) if len(step.points_a) < LEAST_POINTS]):
                break
            self._avoided |= {*hollow, *(pair[::-1] for pair in hollow)}
        return steps

    def _chain(self, start: Spot, goal: Spot) -> list[Spot]:
        """Empty if there is none. A few good matches explain more than fewer faint ones."""
        if any(other == goal for other, _ in self._neighbours(start, {}, 0)):
            return [start, goal]
        return next(filter(None, (self._shortest(start, goal, least) for least in SUPPORTS)), [])

    def _step(self, a: Spot, b: Spot) -> Step:
        """By the fragment that has most correspondences in the two outlines."""
        numbers = {
            bridge.fragment_id
            for here, there in ((a, b), (b, a))
            for other, bridge in self._neighbours(here, {}, 0)
            if other == there
        }
        return max((self._step_by(a, b, number) for number in sorted(numbers)), key=lambda step: len(step.points_a))

    def _shortest(self, start: Spot, goal: Spot, least: float) -> list[Spot]:
        """Breadth first, from both ends at once."""
        trails, fronts, visited = [{start: [start]}, {goal: [goal]}], [[start], [goal]], 0
        while all(fronts) and visited < MOST_VISITED:
            side = int(len(fronts[1]) < len(fronts[0]))
            front, fronts[side] = fronts[side], []
            for spot in front:
                visited += 1
                for other, _ in self._neighbours(spot, trails[side], least):
                    trails[side][other] = [*trails[side][spot], other]
                    fronts[side].append(other)
                    if other in trails[1 - side]:
                        return trails[0][other] + trails[1][other][-2::-1]
        return []

    def _neighbours(self, spot: Spot, known: Container[Spot], least: float) -> Iterator[tuple[Spot, Bridge]]:
        """The sightings that a fragment at this one carries it onto."""
        polygon = json.loads(spot.polygon)
        middle, reach = centre(polygon), REACH * surface(polygon) ** 0.5
        for bridge in graph.bridges(self._store, spot.photo_id, least):
            for other in (Spot(bridge.other_photo, text) for text in self._polygons.get(bridge.other_photo, [])):
                if other in known or (spot, other) in self._avoided:
                    continue
                if not _touches(fragments.outline_from(bridge.outline), polygon, middle, reach):
                    continue
                x, y, depth = fragments.map_from(bridge.map) @ (*middle, 1)
                there = json.loads(other.polygon)
                if depth and _distance(np.array(there, "f4"), (x / depth, y / depth)) <= REACH * surface(there) ** 0.5:
                    yield other, bridge

    def _step_by(self, a: Spot, b: Spot, fragment_id: int) -> Step:
        region = fragments.region(self._store, a.photo_id, fragment_id)
        pairs, polygons = fragments.pairs_from(region.inliers, region.side), [json.loads(one.polygon) for one in (a, b)]
        points, inside = [], np.ones(len(pairs), bool)
        for side, (spot, polygon) in enumerate(zip((a, b), polygons)):
            view, outline = photos.view_of(self._store, spot.photo_id), np.array(polygon, "f4")
            shapes = view.keypoints.shapes[pairs[:, side]]  # not `regions`, whose kernel takes 0.2 s to load
            points.append(rescale(np.c_[shapes["x"], shapes["y"]] / SUBPIXELS, view.keypoints.size, view.size))
            inside &= np.array([_distance(outline, point) < 1 for point in points[side].tolist()], bool)
        kind = "larger" if region.area > LARGER * surface(polygons[0]) else "match"
        return Step(
            *(a.photo_id, b.photo_id, polygons[0], polygons[1], to_list(points[0][inside]), to_list(points[1][inside])),
            homography=fragments.map_from(region.map).tolist(),
            score=score(region.support),
            kind=region.nature if region.nature in ("copy", "burst") else kind,
        )


def _touches(region: Array, polygon: Polygon, middle: Sequence[float], reach: float) -> bool:
    """Whether a fragment covers the middle of a sighting, or lies in it."""
    return _distance(region, middle) <= reach or _distance(np.array(polygon, "f4"), region.mean(axis=0).tolist()) == 0


def _distance(outline: Array, point: Sequence[float]) -> float:
    """0 inside."""
    return max(0.0, -cv2.pointPolygonTest(outline, (float(point[0]), float(point[1])), True))
