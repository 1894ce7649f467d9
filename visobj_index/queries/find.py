"""Which photos show what an image, a box or an object shows."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..extraction import Features, extract
from ..features.view import View
from ..matching.carrying import carry
from ..matching.verification import score
from ..matching.views import match_views
from ..parts import Parts
from ..photos.decode import ImageLike, load
from ..polygons import inside, to_list
from ..results import Answer, Hit
from ..settings import Settings
from ..store import configuration, examples, listing, photos, places
from ..workers import cores, libraries_on_one_thread, pool
from .expansion import Expansion, Lead, is_sure

EFFORT = 40_000  # a query's keypoints times the photos it is matched with: a small one can afford more photos
MOST_MATCHED = 200
PERSISTENCE = 3  # times as many photos, if none of the first verifies
FAINT = 6  # inliers that verify nothing, but put a photo first among the look-alikes
FAINT_TRIED = 6  # look-alikes examined so, where there are verified hits anyway
VIEWS_OF_AN_OBJECT = 3


class Query(NamedTuple):
    features: Features
    outlined: bool  # its frame is the thing's outline, and not just where the picture ends
    mirrored: bool = False


Work = list[tuple[Query, list[int]]]  # each query with some photos


def find(
    parts: Parts,
    asked: ImageLike | int,
    box: Sequence[float] | None,
    limit: int | None,
    method: str,
    verified_only: bool,
    mirror: bool,
) -> Answer[Hit]:
    """Call it inside a transaction."""
    settings = configuration.usable_settings(parts.store).for_queries(method)
    listing.require_photos(parts.store)
    parts.cache.refresh()
    with libraries_on_one_thread():
        queries, known = (
            _of_object(parts, asked) if isinstance(asked, int) else (_of_image(asked, box, mirror, settings), [])
        )
        offered = [(query, _offered(parts, query, limit, settings)) for query in queries]
        matched = _match(parts, [(query, some[: _affordable(query, limit)]) for query, some in offered], settings)
        if not any(is_sure(lead, settings) for lead in matched):  # that was quick, so there is time to look further
            matched += _match(parts, [(query, some[_affordable(query, limit) :]) for query, some in offered], settings)
        hits = [_hit(parts, lead) for lead in Expansion(parts, settings).best(matched, known, limit)]
        seen = {hit.photo_id for hit in hits}
        if not verified_only and (limit is None or len(seen) < limit):
            for photo_id in _lookalikes(parts, offered, matched, seen, settings)[: limit and limit - len(seen)]:
                hits.append(Hit(photo_id, *listing.path_and_date(parts.store, photo_id), None, 0.0, False))
    return Answer(hits, too_little_texture=not seen and not any(one.features.has_texture(settings) for one in queries))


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


def _affordable(query: Query, limit: int | None) -> int:
    """How many photos to match. Those beyond are reached through the stored fragments of the hits."""
    wanted = limit // 2 if limit else MOST_MATCHED
    return min(max(EFFORT // max(len(query.features.view.keypoints), 1), wanted), MOST_MATCHED)


def _offered(parts: Parts, query: Query, limit: int | None, settings: Settings) -> list[int]:
    """Step A's best photos among those that are present."""
    count, absent = (
        max(min(PERSISTENCE * _affordable(query, limit), MOST_MATCHED), limit or 0),
        photos.absent(parts.store),
    )
    best = parts.cache.retriever(settings).best(query.features, count + len(absent))
    return [photo_id for photo_id in best if photo_id not in absent][:count]


def _match(parts: Parts, work: Work, settings: Settings) -> list[Lead]:
    with pool(cores()) as threads:
        started = [
            threads.submit(_leads, query, photo_id, parts.cache.view(photo_id), settings)
            for query, photo_ids in work
            for photo_id in photo_ids[:MOST_MATCHED]
        ]
        return [lead for one in started for lead in one.result()]


def _leads(query: Query, photo_id: int, view: View, settings: Settings) -> list[Lead]:
    asked, leads = query.features.view, []
    for match in match_views(asked, view, settings):
        carried = carry(asked, view, asked.frame, match.pairs, settings) if query.outlined else None
        outline = carried.outline if carried and carried.is_whole else match.hull_b
        leads.append(Lead(photo_id, outline, match.hull_b, match.support, query.mirrored))
    return leads


def _lookalikes(parts: Parts, offered: Work, matched: list[Lead], seen: set[int], settings: Settings) -> list[int]:
    rest = [(query, [photo_id for photo_id in some if photo_id not in seen]) for query, some in offered]
    lenient = replace(settings, min_inliers=min(FAINT, settings.min_inliers))
    faint = _match(parts, [(query, some[: FAINT_TRIED if seen else None]) for query, some in rest], lenient)
    first = [
        lead.photo_id for lead in sorted(matched + faint, key=lambda lead: -lead.support) if lead.photo_id not in seen
    ]
    return list(dict.fromkeys([*first, *(photo_id for _, some in rest for photo_id in some)]))


def _hit(parts: Parts, lead: Lead) -> Hit:
    polygon = to_list(parts.cache.view(lead.photo_id).in_photo(lead.outline))
    path, taken_at = listing.path_and_date(parts.store, lead.photo_id)
    return Hit(lead.photo_id, path, taken_at, polygon, score(lead.support), True, lead.mirrored)
