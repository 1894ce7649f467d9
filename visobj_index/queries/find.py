"""Which photos show what an image, a box or an object shows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..compiled import Array
from ..errors import VisobjError
from ..features.view import View
from ..matching.carrying import carry
from ..matching.model import Model
from ..matching.verification import score
from ..matching.views import match_views
from ..objects.natures import is_overlay
from ..parts import Parts
from ..photos.decode import ImageLike
from ..polygons import hull, share_within, to_list
from ..results import Answer, Hit
from ..settings import Settings
from ..store import configuration, contours, listing, photos
from ..workers import cores, libraries_on_one_thread, pool
from .by_contours import Aligned, search
from .expansion import Expansion, Lead, is_sure
from .rejections import is_rejected
from .subject import Query, of_image, of_object

EFFORT = 40_000  # a query's keypoints times the photos it is matched with: a small one can afford more photos
MOST_MATCHED = 200
PERSISTENCE = 3  # times as many photos, if none of the first verifies
FAINT = 6  # inliers that verify nothing, but put a photo first among the look-alikes
FAINT_TRIED = 6  # look-alikes examined so, where there are verified hits anyway
LIKENESS = 3  # faint keypoints have 6 places at least, so an unverified alignment's support counts this many times
CHANCE = 4  # support. With no box, a photo that is like the whole query is a better guess than an alignment with less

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
    if method == "contours" and not contours.photos_with_parts(parts.store):
        raise VisobjError("the photos of this index have no contours yet; `visobj add` gives them theirs")
    parts.cache.refresh()
    with libraries_on_one_thread():
        subject = (
            of_object(parts, asked, method)
            if isinstance(asked, int)
            else of_image(asked, box, mirror, method, settings)
        )
        offered = [(query, _offered(parts, query, limit, settings)) for query in subject.queries]
        matched = _match(parts, [(query, some[: _affordable(query, limit)]) for query, some in offered], settings)
        # That was quick, so there is time to look further. For a plain thing it is better spent on contours.
        if not (any(is_sure(lead, settings) for lead in matched) or (method == "auto" and subject.is_plain)):
            matched += _match(parts, [(query, some[_affordable(query, limit) :]) for query, some in offered], settings)
        hits = [_hit(parts, lead) for lead in Expansion(parts, settings).best(matched, subject.sightings, limit)]
        traced = method == "contours" or (method == "auto" and (subject.is_plain or not (hits or subject.is_busy)))
        briefly = method == "auto" and not subject.is_plain
        aligned, promising = _by_contours(parts, subject.models if traced else [], limit, settings, briefly)
        hits = _merged(hits, [_hit_at(parts, place) for place in aligned if place.verified], limit)
        if isinstance(asked, int):
            hits = [hit for hit in hits if not is_rejected(parts.store, asked, hit)]
        seen = {hit.photo_id for hit in hits}
        if not verified_only and (limit is None or len(seen) < limit):
            ranked = dict.fromkeys([*_lookalikes(parts, offered, matched, aligned, seen, settings), *promising])
            likeliest = {place.photo_id: place for place in reversed(aligned)}
            for photo_id in [photo_id for photo_id in ranked if photo_id not in seen][: limit and limit - len(seen)]:
                unplaced = Hit(photo_id, *listing.path_and_date(parts.store, photo_id), None, 0.0, False)
                hits.append(_hit_at(parts, likeliest[photo_id]) if photo_id in likeliest else unplaced)
    telling = any(one.features.has_texture(settings) for one in subject.queries) or (traced and bool(subject.models))
    return Answer(hits, too_little_texture=not seen and not telling)


def _by_contours(
    parts: Parts, models: list[tuple[Model, bool]], limit: int | None, settings: Settings, briefly: bool
) -> tuple[list[Aligned], list[int]]:
    """The likely places, the best first, and the photos in the order of their promise."""
    aligned, promising = [], []
    for model, mirrored in models:
        places, offered = search(parts, model, limit, settings.colour, briefly)
        aligned += [place._replace(mirrored=mirrored) for place in places]
        promising += offered
    return sorted(aligned, key=lambda place: (not place.verified, -place.support)), promising


def _merged(by_keypoints: list[Hit], by_contours: list[Hit], limit: int | None) -> list[Hit]:
    """The better hit for each place, in the best `limit` photos."""
    if not by_contours:
        return by_keypoints
    merged, taken = [], dict[int, list[Array]]()
    for hit in sorted(by_keypoints + by_contours, key=lambda hit: -hit.score):
        if hit.photo_id in taken or limit is None or len(taken) < limit:
            outline, others = hull(np.array(hit.polygon)), taken.setdefault(hit.photo_id, [])
            if all(share_within(outline, other) < 0.5 for other in others):
                others.append(outline)
                merged.append(hit)
    return merged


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
        if not query.outlined and is_overlay(asked, view, match.pairs, match.hull_a):  # a box on a watermark finds it
            continue
        carried = carry(asked, view, asked.frame, match.pairs, settings) if query.outlined else None
        outline = carried.outline if carried and carried.is_whole else match.hull_b
        leads.append(Lead(photo_id, outline, match.hull_b, match.support, query.mirrored))
    return leads


def _lookalikes(
    parts: Parts, offered: Work, matched: list[Lead], aligned: list[Aligned], seen: set[int], settings: Settings
) -> list[int]:
    """Photos with a faint match of either kind, and then those that step A offers. Some come more than once."""
    rest = [(query, [photo_id for photo_id in some if photo_id not in seen]) for query, some in offered]
    lenient = replace(settings, min_inliers=min(FAINT, settings.min_inliers))
    faint = _match(parts, [(query, some[: FAINT_TRIED if seen else None]) for query, some in rest], lenient)
    least = 0 if any(query.outlined for query, _ in offered) or not offered else CHANCE
    merits = [(lead.support, lead.photo_id) for lead in matched + faint]
    merits += [(LIKENESS * place.support, place.photo_id) for place in aligned if place.support >= least]
    first = [photo_id for _, photo_id in sorted(merits, key=lambda merit: -merit[0])]
    return [*first, *(photo_id for _, some in rest for photo_id in some)]


def _hit(parts: Parts, lead: Lead) -> Hit:
    polygon = to_list(parts.cache.view(lead.photo_id).in_photo(lead.outline))
    path, taken_at = listing.path_and_date(parts.store, lead.photo_id)
    return Hit(lead.photo_id, path, taken_at, polygon, score(lead.support), True, lead.mirrored)


def _hit_at(parts: Parts, place: Aligned) -> Hit:
    path, taken_at = listing.path_and_date(parts.store, place.photo_id)
    worth = score(place.support) if place.verified else 0.0
    return Hit(place.photo_id, path, taken_at, to_list(place.outline), worth, place.verified, place.mirrored)
