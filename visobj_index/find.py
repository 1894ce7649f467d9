"""Which photos show what an image, a box or an object shows."""

import heapq
import itertools
import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .compiled import Array
from .extraction import Features, extract
from .features.view import View
from .matching.carrying import carry
from .matching.verification import score
from .matching.views import match_views
from .photos.decode import ImageLike, load
from .polygons import inside, share_within, to_list
from .results import Answer, Hit
from .settings import Settings
from .store import configuration, examples, graph, listing, photos, places
from .sync import Parts
from .workers import cores, libraries_on_one_thread, pool

import os
EFFORT = int(os.environ.get("FM", 16)) * 2500  # a query's keypoints times the photos it is matched with: a small one can afford more
MOST_MATCHED = 200
FAINT = int(os.environ.get("FAINT", 5))  # inliers that do not verify a hit, but put it first among the look-alikes
VIEWS_OF_AN_OBJECT = 3
HOP = float(os.environ.get("HOP", 0.7))  # the share of its support that a hit passes on to one reached through it


class Query(NamedTuple):
    features: Features
    outlined: bool  # its frame is the thing's outline, and not just where the picture ends
    mirrored: bool = False


class Lead(NamedTuple):
    """A verified place in a photo, in its working pixels."""

    photo_id: int
    outline: Array
    seen: Array  # the part that matched. Only this is passed on, so that a chain cannot drift to other things
    support: float
    mirrored: bool = False


def find(
    parts: Parts,
    query: ImageLike | int,
    box: Sequence[float] | None,
    limit: int | None,
    method: str,
    verified_only: bool,
    mirror: bool,
) -> Answer[Hit]:
    store = parts.store
    with store.reading(), libraries_on_one_thread():
        settings = configuration.usable_settings(store).for_queries(method)
        listing.require_photos(store)
        parts.cache.refresh()
        queries, leads = (
            _of_object(parts, query) if isinstance(query, int) else (_of_image(query, box, mirror, settings), [])
        )
        offered = [_offered(parts, one, limit, settings) for one in queries]
        leads += _direct(parts, queries, offered, settings)
        found = _Expansion(parts, settings).best(leads, limit)
        hits = [_hit(parts, lead) for lead in found]
        seen = {lead.photo_id for lead in found}
        if not verified_only and (limit is None or len(seen) < limit):
            rest = [[photo_id for photo_id in photo_ids if photo_id not in seen] for photo_ids in offered]
            for photo_id in _lookalikes(parts, queries, rest, settings)[: limit and limit - len(seen)]:
                hits.append(Hit(photo_id, *listing.path_and_date(store, photo_id), None, 0.0, False))
    return Answer(hits, too_little_texture=not found and not any(one.features.has_texture(settings) for one in queries))


def _of_image(image: ImageLike, box: Sequence[float] | None, mirror: bool, settings: Settings) -> list[Query]:
    picture = load(image, settings.side, box)
    queries = [Query(extract(picture, settings), box is not None)]
    if mirror:
        flipped = replace(picture, pixels=np.ascontiguousarray(picture.pixels[:, ::-1]))
        queries.append(Query(extract(flipped, settings), box is not None, mirrored=True))
    return queries


def _of_object(parts: Parts, object_id: int) -> tuple[list[Query], list[Lead]]:
    """Its examples and best views as queries, and its sightings as hits. No file is read."""
    store, queries, leads = parts.store, [], []
    for example_id in examples.examples_of(store, object_id):
        example = examples.example(store, example_id)
        queries.append(Query(Features.stored(example.view, example.vector), True))
    for photo_id, place in places.places_of(store, object_id):
        view = parts.cache.view(photo_id)
        outline = view.in_working(place.outline)
        leads.append(Lead(photo_id, outline, outline, place.support))
        if len(leads) <= VIEWS_OF_AN_OBJECT:
            part = replace(view, keypoints=view.keypoints.where(inside(outline, view.keypoints.regions[:, :2].copy())))
            queries.append(
                Query(Features.stored(part, photos.summaries(store, photo_id, photo_id)[2].tobytes()), False)
            )
    return queries, leads


def _offered(parts: Parts, query: Query, limit: int | None, settings: Settings) -> list[int]:
    """Step A's best photos among those that are present."""
    count = max(min(EFFORT // max(len(query.features.view.keypoints), 1), MOST_MATCHED), limit or MOST_MATCHED)
    absent = photos.absent(parts.store)
    return [
        one for one in parts.cache.retriever(settings).best(query.features, count + len(absent)) if one not in absent
    ][:count]


def _direct(parts: Parts, queries: list[Query], offered: list[list[int]], settings: Settings) -> list[Lead]:
    with pool(cores()) as threads:
        started = [
            threads.submit(_leads, query, photo_id, parts.cache.view(photo_id), settings)
            for query, photo_ids in zip(queries, offered)
            for photo_id in photo_ids[:MOST_MATCHED]
        ]
        return [lead for work in started for lead in work.result()]


def _lookalikes(parts: Parts, queries: list[Query], offered: list[list[int]], settings: Settings) -> list[int]:
    faint = _direct(parts, queries, offered, replace(settings, min_inliers=min(FAINT, settings.min_inliers)))
    first = [lead.photo_id for lead in sorted(faint, key=lambda lead: -lead.support)]
    return list(dict.fromkeys(itertools.chain(first, *offered)))


def _leads(query: Query, photo_id: int, view: View, settings: Settings) -> list[Lead]:
    asked, leads = query.features.view, []
    for match in match_views(asked, view, settings):
        carried = carry(asked, view, asked.frame, match.pairs, settings) if query.outlined else None
        leads.append(
            Lead(photo_id, carried.outline if carried else match.hull_b, match.hull_b, match.support, query.mirrored)
        )
    return leads


class _Expansion:
    """Hits in order of support. Each offers the photos that it shares a stored fragment with as further hits."""

    def __init__(self, parts: Parts, settings: Settings) -> None:
        self._parts, self._settings = parts, settings
        self._heap: list[tuple[float, int, Lead, graph.Link | None]] = []
        self._order = itertools.count()
        self._found: dict[int, list[Lead]] = defaultdict(list)

    def best(self, leads: list[Lead], limit: int | None) -> list[Lead]:
        for lead in leads:
            self._push(lead.support, lead)
        return list(self._settled(limit))

    def _settled(self, limit: int | None) -> Iterator[Lead]:
        while self._heap:
            _, _, lead, link = heapq.heappop(self._heap)
            full = limit is not None and len(self._found) >= limit
            if link:  # its support is only a bound so far, and most are never worth working out
                if not full and link.photo_id not in self._found:
                    self._follow(lead, link)
            elif self._is_new(lead, full):
                self._found[lead.photo_id].append(lead)
                yield lead
                for link in [] if full else graph.links_from(self._parts.store, lead.photo_id):
                    self._push(HOP * min(lead.support, link.support), lead, link)

    def _is_new(self, lead: Lead, full: bool) -> bool:
        if lead.photo_id not in self._found:
            return not full
        return all(share_within(lead.outline, other.outline) < 0.5 for other in self._found[lead.photo_id])

    def _follow(self, lead: Lead, link: graph.Link) -> None:
        cache, pairs = self._parts.cache, graph.inliers_of(self._parts.store, link)
        if carried := carry(cache.view(lead.photo_id), cache.view(link.photo_id), lead.seen, pairs, self._settings):
            support = HOP * min(lead.support, carried.support)
            self._push(support, Lead(link.photo_id, carried.outline, carried.seen, support, lead.mirrored))

    def _push(self, support: float, lead: Lead, link: graph.Link | None = None) -> None:
        heapq.heappush(self._heap, (-support, next(self._order), lead, link))


def _hit(parts: Parts, lead: Lead) -> Hit:
    polygon = to_list(parts.cache.view(lead.photo_id).in_photo(lead.outline))
    return Hit(
        lead.photo_id,
        *listing.path_and_date(parts.store, lead.photo_id),
        polygon,
        score(lead.support),
        True,
        lead.mirrored,
    )
