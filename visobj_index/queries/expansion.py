"""Query expansion: each verified hit offers the photos that it shares a stored fragment with as further hits."""

import heapq
import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ..compiled import Array
from ..matching.carrying import carry
from ..parts import Parts
from ..polygons import overlap, share_within
from ..settings import Settings
from ..store import fragments

HOP = 0.85  # the share of its support that a hit passes on to one reached through it
SURE_SHARE = 0.7  # of min_inliers; a few letters in one typeface have less support than this
SEVERAL = 4  # other photos; fewer could be just the frames of a burst
LEAST_KEPT = 0.25  # of a look-alike's support
MARK = 0.25  # intersection over union
SAME_PLACE = 0.05  # intersection over union: a brand mark and its carton count, a small thing and its room do not


class Lead(NamedTuple):
    """A verified place in a photo, in its working pixels."""

    photo_id: int
    outline: Array
    seen: Array  # the part that matched. Only this is passed on, so that a chain cannot drift to other things
    support: float
    mirrored: bool = False


def is_sure(lead: Lead, settings: Settings) -> bool:
    return lead.support >= SURE_SHARE * settings.min_inliers


class Expansion:
    def __init__(self, parts: Parts, settings: Settings) -> None:
        self._store, self._cache, self._settings = parts.store, parts.cache, settings
        self._heap: list[tuple[float, int, Lead, fragments.Link | None]] = []
        self._order = itertools.count()
        self._found: dict[int, list[Lead]] = defaultdict(list)

    def best(self, matched: Iterable[Lead], known: Iterable[Lead], limit: int | None) -> Iterator[Lead]:
        """The places in the best `limit` photos, in order of support. The `known` leads are sightings already."""
        for lead in (*filter(None, map(self._in_context, matched)), *known):
            self._push(lead.support, lead)
        while self._heap:
            _, _, lead, link = heapq.heappop(self._heap)
            full = limit is not None and len(self._found) >= limit
            if link:  # its support is only a bound so far, and most are never worth working out
                if not full and link.photo_id not in self._found:
                    self._follow(lead, link)
            elif self._is_new(lead, full):
                self._found[lead.photo_id].append(lead)
                yield lead
                for link in [] if full else fragments.links_from(self._store, lead.photo_id):
                    self._push(HOP * min(lead.support, link.support), lead, link)

    def _is_new(self, lead: Lead, full: bool) -> bool:
        if lead.photo_id not in self._found:
            return not full
        return all(share_within(lead.outline, other.outline) < 0.5 for other in self._found[lead.photo_id])

    def _follow(self, lead: Lead, link: fragments.Link) -> None:
        views, pairs = map(self._cache.view, (lead.photo_id, link.photo_id)), fragments.inliers_of(self._store, link)
        if carried := carry(next(views), next(views), lead.seen, pairs, self._settings):
            outline = carried.outline if carried.is_whole else carried.seen
            if reached := self._in_context(Lead(link.photo_id, outline, carried.seen, carried.support, lead.mirrored)):
                support = HOP * min(lead.support, link.support, reached.support)
                self._push(support, reached._replace(support=support))

    def _in_context(self, lead: Lead) -> Lead | None:
        """Judge a place by how other photos match it. None if it is not to be believed.

        If several match it far better than the query does, the query may show a look-alike. If the query also has
        only a faint match with a small part of it, they just share a mark.
        """
        if not is_sure(lead, self._settings):
            return None
        seen = self._cache.view(lead.photo_id).in_photo(lead.seen)
        better = fragments.better_outlines(self._store, lead.photo_id, lead.support)
        here = (
            (support, share)
            for support, data in better
            if (share := overlap(fragments.outline_from(data), seen)) > SAME_PLACE
        )
        usual, share = next(itertools.islice(here, SEVERAL - 1, None), (lead.support, 1))
        kept = max(LEAST_KEPT, lead.support / usual)
        if kept == LEAST_KEPT and share < MARK and lead.support < 2 * self._settings.min_inliers:
            return None
        return lead._replace(support=kept * lead.support)

    def _push(self, support: float, lead: Lead, link: fragments.Link | None = None) -> None:
        heapq.heappush(self._heap, (-support, next(self._order), lead, link))
