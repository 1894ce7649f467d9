"""Choosing the m photos that a new one is matched with."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from annoy import AnnoyIndex

from ..compiled import Array, brief, kernel
from ..extraction import Features
from ..settings import Settings
from ..workers import cores
from .forest import SEARCHED
from .inverted_file import Hits, InvertedFile, Postings
from .topology import cell_of, neighbouring_pairs, pack_places
from .vocabulary import unit

MIN_SUPPORT = 2  # of Eq. 3's sum, times r; chance gives most photos less
SHORTLIST = 300  # the best by Eq. 3, among which the candidates are spread
LOOKALIKES = 3  # candidates from the forest
QUERY_BUDGET = 3000  # postings read for one keypoint
INGEST_BUDGET = 1500  # a new photo needs only some of its partners, and later photos look for it in turn

LOOKALIKE_MERIT = 1.5  # of the nearest vector, beside the log of the support
GRID = 16
CLEAR = 16  # support. With less, two photos share at most something small, and it lies where the support does


class Segment(NamedTuple):
    """Some photos, searchable."""

    photo_ids: Array
    sizes: Array  # keypoints in each photo
    vectors: Array
    postings: Postings
    forest: AnnoyIndex | None  # the few newest photos have none, and are all compared


class Ranking(NamedTuple):
    slots: Array  # best first
    similarity: Array  # Eq. 3
    support: Array  # its sum before the divisions
    patterns: Array  # (slots, GRID**2): where in the query the support lies


Candidates = dict[int, Array | None]  # by photo id, the query's keypoints that are worth trying; None is all


class Retriever:
    """Step A over a fixed set of photos. It is safe to search from several threads."""

    def __init__(self, segments: Sequence[Segment], settings: Settings) -> None:
        self._segments, self._settings = segments, settings
        self._inverted_file = InvertedFile([(segment.postings, len(segment.photo_ids)) for segment in segments])
        self.photo_ids = np.concatenate([segment.photo_ids for segment in segments])
        self._sizes = np.concatenate([segment.sizes for segment in segments])

    def candidates(self, features: Features, before: int) -> Candidates:
        """The m photos that a new one is matched with, among those with an id under `before`."""
        known = int(np.searchsorted(self.photo_ids, before))
        if not self._settings.m_share:
            return self._focused(features, known)
        m = math.ceil(self._settings.m_share * known)
        ranked = self.rank(features, known, m, INGEST_BUDGET, agreeing=False).slots.tolist()
        return dict.fromkeys(self.photo_ids[list(dict.fromkeys([*ranked, *range(known)]))[:m]].tolist())

    def spread(self, features: Features, m: int) -> list[int]:
        """Up to m photos that between them may show everything in the query."""
        return list(self._chosen(features, m, len(self.photo_ids), QUERY_BUDGET, cores())[1])

    def _focused(self, features: Features, known: int) -> Candidates:
        ranking, chosen = self._chosen(features, self._settings.m, known, INGEST_BUDGET)
        places = pack_places(features.view.keypoints)
        return {
            photo_id: None if row is None or ranking.support[row] >= CLEAR else _near(ranking.patterns[row], places)
            for photo_id, row in chosen.items()
        }

    def _chosen(
        self, features: Features, m: int, known: int, budget: int, threads: int = 1
    ) -> tuple[Ranking, dict[int, int | None]]:
        """The photos, each with its row in the ranking, or None if it is chosen for its vector."""
        ranking = self.rank(features, known, max(SHORTLIST, m), budget, agreeing=True, threads=threads)
        rows: dict[int, int | None] = dict.fromkeys(self.lookalikes(features.vector, known, min(LOOKALIKES, m // 4)))
        for row in _spread(ranking, m):
            rows.setdefault(int(ranking.slots[row]), row)
        return ranking, {int(self.photo_ids[slot]): row for slot, row in list(rows.items())[:m]}

    def best(self, features: Features, count: int) -> list[int]:
        """The photos most like the query: by Eq. 3 where it says more than chance would, else by their vectors too."""
        known = len(self.photo_ids)
        ranking = self.rank(features, known, count, QUERY_BUDGET, agreeing=True, threads=cores())
        merits = dict(zip(ranking.slots.tolist(), np.log1p(ranking.support / MIN_SUPPORT).tolist()))
        for place, slot in enumerate(self.lookalikes(features.vector, known, count)):
            merits[slot] = merits.get(slot, 0) + LOOKALIKE_MERIT / (1 + place / LOOKALIKES)
        return self.photo_ids[sorted(merits, key=lambda slot: -merits[slot])[:count]].tolist()

    def rank(
        self, features: Features, known: int, limit: int, budget: int, agreeing: bool, threads: int = 1
    ) -> Ranking:
        """The `limit` photos most similar by Eq. 3, among the first `known`."""
        keypoints, probes = features.view.keypoints, features.probes
        hits = self._inverted_file.search(keypoints.codes[0], probes, known, budget, threads)
        photos, here, counts, support = _supported(hits, pack_places(keypoints), known, agreeing)
        most_pairs = np.maximum(np.minimum(self._sizes[:known], len(keypoints)), 1)
        similarity = support / self._settings.r / most_pairs
        supported = np.flatnonzero(support)
        slots = supported[np.argsort(-similarity[supported], kind="stable")[:limit]]
        return Ranking(slots, similarity[slots], support[slots], _patterns(slots, known, photos, here, counts))

    def lookalikes(self, vector: Array, known: int, limit: int) -> list[int]:
        """The slots of the photos whose vectors are nearest, among the first `known`."""
        found: list[tuple[int, int]] = []
        first = 0
        for segment in self._segments:
            if segment.forest:
                items = np.array(segment.forest.get_nns_by_vector(vector.tolist(), limit, SEARCHED), np.int64)
            else:
                items = np.arange(len(segment.photo_ids))
            items = items[first + items < known]
            distances = ((segment.vectors[items].astype(np.int32) - vector) ** 2).sum(axis=1)
            found += zip(distances.tolist(), (first + items).tolist())
            first += len(segment.photo_ids)
        return [slot for _, slot in sorted(found)[:limit]]


@kernel
def _supported(hits: Hits, places: Array, known: int, agreeing: bool) -> tuple[Array, Array, Array, Array]:
    """For each pair its photo, its place in the query and its count by Eq. 2; and the sum of those for each photo."""
    pairs, count = _best_in_each_photo(hits, len(places), known)
    photos, here, support = pairs[1, :count], pairs[0, :count], np.zeros(known)
    for n in range(count):
        here[n] = places[here[n]]
    counts = neighbouring_pairs(photos, here, pairs[2, :count], agreeing)
    for n in range(count):
        support[photos[n]] += counts[n]
    return photos, here, counts, support


@brief
def _patterns(slots: Array, known: int, photos: Array, here: Array, counts: Array) -> Array:
    rows, patterns = np.zeros(known, np.int32), np.zeros((len(slots) + 1, GRID**2), np.float32)
    for row in range(len(slots)):
        rows[slots[row]] = row + 1
    for n in range(len(counts)):
        patterns[rows[photos[n]], cell_of(here[n], GRID)] += counts[n]
    return patterns[1:]


@kernel
def _best_in_each_photo(hits: Hits, keypoints: int, photos: int) -> tuple[Array, int]:
    """The paper's pairs P, as the columns of hits, and their number: one partner a keypoint in each photo.

    They run by photo, then by keypoint. The order of the hits does not matter.
    """
    order = _sorted_by(hits.slots, photos, _sorted_by(hits.keypoints, keypoints, np.arange(len(hits.slots))))
    pairs, count, least = np.empty((4, len(order)), np.uint32), 0, np.int64(0)
    for n in order:
        is_new = not count or hits.slots[n] != pairs[1, count - 1] or hits.keypoints[n] != pairs[0, count - 1]
        rank = np.int64(hits.distances[n]) << 16 | (hits.places[n] ^ hits.places[n] >> 16) & 0xFFFF
        if is_new or rank < least:
            count, least = count + is_new, rank
            for column in range(4):
                pairs[column, count - 1] = hits[column][n]
    return pairs, count


@kernel
def _sorted_by(keys: Array, limit: int, order: Array) -> Array:
    """A stable counting sort of some positions, by keys under a limit."""
    starts, result = np.zeros(limit + 1, np.uint32), np.empty_like(order)
    for key in keys:
        starts[key + 1] += 1
    for key in range(limit):
        starts[key + 1] += starts[key]
    for n in order:
        result[starts[keys[n]]] = n
        starts[keys[n]] += 1
    return result


@brief
def _near(pattern: Array, places: Array) -> Array:
    """The keypoints whose cells have support, or lie next to one that has."""
    marked = np.zeros((GRID + 2, GRID + 2), np.bool_)
    for cell in range(GRID**2):
        for step in range(9 if pattern[cell] else 0):
            marked[cell // GRID + step // 3, cell % GRID + step % 3] = True
    near, count = np.empty(len(places), np.int64), 0
    for i in range(len(places)):
        near[count], own = i, cell_of(places[i], GRID)
        count += marked[own // GRID + 1, own % GRID + 1]
    return near[:count]


def _spread(ranking: Ranking, m: int) -> list[int]:
    """Rows of the ranking: the best, less for showing what the chosen show, or one common object takes every place."""
    enough = np.flatnonzero(ranking.support >= MIN_SUPPORT)
    merit = np.log(ranking.support[enough] / MIN_SUPPORT * 2)
    patterns = unit(np.minimum(ranking.patterns[enough], MIN_SUPPORT))
    return enough[_least_redundant(merit, patterns, min(m, len(enough)))].tolist()


@kernel
def _least_redundant(merit: Array, patterns: Array, count: int) -> Array:
    chosen, redundancy = np.zeros(count, np.int64), np.zeros(len(merit))
    for turn in range(count):
        best = 0
        for n in range(len(merit)):
            best = n if merit[n] / (1 + redundancy[n]) > merit[best] / (1 + redundancy[best]) else best
        chosen[turn], merit[best] = best, 0
        for n in range(len(merit)):
            alike = np.float32(0)
            for cell in range(GRID**2):
                alike += patterns[n, cell] * patterns[best, cell]
            redundancy[n] += alike * alike
    return chosen
