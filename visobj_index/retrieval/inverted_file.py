"""Posting lists by word. A posting has a 64-bit signature (Hamming embedding) and its keypoint's place."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ..compiled import Array, kernel, popcount, prefetch
from ..features.keypoints import Keypoints
from .topology import pack_places
from .vocabulary import WORDS

MAX_DISTANCE = 16  # differing bits of 64
BUDGET = 3000  # postings read for one keypoint, however large the index: this keeps the cost of a search flat
HITS_KEPT = 24  # for one keypoint
AHEAD = 8  # lists
POSTING_BYTES = 14


class Postings(NamedTuple):
    """The lists of some photos. A photo's slot is its position among them."""

    signatures: Array  # uint64
    places: Array  # uint32
    starts: Array  # (WORDS + 1,) uint32
    slots: Array  # uint16


class Hits(NamedTuple):
    keypoints: Array  # of the query
    slots: Array  # counted through all the lists searched
    places: Array
    distances: Array

    def where(self, chosen: Array) -> "Hits":
        return Hits(*(column[chosen] for column in self))


def postings_in(buffer: Array, lengths: Array) -> Postings:
    """`lengths` are those of the lists."""
    count, starts = len(buffer) // POSTING_BYTES, np.zeros(WORDS + 1, np.uint32)
    np.cumsum(lengths, out=starts[1:])
    signatures, places, slots = np.split(buffer, [8 * count, 12 * count])
    return Postings(signatures.view("<u8"), places.view("<u4"), starts, slots.view("<u2"))


def lengths_of(photos: Iterable[Keypoints]) -> Array:
    lengths = np.zeros(WORDS, np.uint32)
    for keypoints in photos:
        np.add.at(lengths, keypoints.words, np.uint32(1))
    return lengths


def fill(postings: Postings, photos: Iterable[Keypoints]) -> None:
    """Sort keypoints into their lists, with one photo in memory at a time."""
    ends = postings.starts.copy()
    for slot, keypoints in enumerate(photos):
        _append(postings, ends, slot, keypoints.words, keypoints.codes[0], pack_places(keypoints))


@kernel
def _append(postings: Postings, ends: Array, slot: int, words: Array, signatures: Array, places: Array) -> None:
    for i in range(len(words)):
        at = ends[words[i]]
        postings.signatures[at], postings.places[at], postings.slots[at] = signatures[i], places[i], slot
        ends[words[i]] += 1


class InvertedFile:
    """Several sets of lists, searched as one. The hits do not depend on how the photos are divided among them."""

    def __init__(self, parts: Sequence[tuple[Postings, int]]) -> None:
        """Each part comes with the number of its photos."""
        self._parts = [postings for postings, _ in parts]
        self._first_slots = np.cumsum([0, *(photos for _, photos in parts)]).tolist()
        self._lengths = np.diff(
            sum(postings.starts for postings in self._parts)
        )  # the sum may wrap around, and its steps are still right

    def search(self, signatures: Array, probes: Array, below: int) -> Hits:
        """The nearest postings of each keypoint, among the photos in slots under `below`."""
        keypoints, words, most = _within_budget(probes, self._lengths)
        found, count = np.empty((most, 4), np.uint32), 0  # pages that stay unused cost nothing
        for postings, first in zip(self._parts, self._first_slots):
            count = _scan(postings, first, below, signatures, keypoints, words, found, count)
        return Hits(*_nearest(found[:count], len(signatures)))


@kernel
def _within_budget(probes: Array, lengths: Array) -> tuple[Array, Array, int]:
    """The keypoints and words to look up, and how many postings they hold. The commonest words drop out first."""
    keypoints, words, count, total = np.empty(probes.size, np.uint32), np.empty(probes.size, np.uint32), 0, 0
    for i in range(len(probes)):
        left = BUDGET
        for rank in range(probes.shape[1]):
            length = lengths[probes[i, rank]]
            if 0 < length <= left:
                keypoints[count], words[count] = i, probes[i, rank]
                count, total, left = count + 1, total + length, left - length
    return keypoints[:count], words[:count], total


@kernel
def _scan(
    postings: Postings,
    first: int,
    below: int,
    signatures: Array,
    keypoints: Array,
    words: Array,
    found: Array,
    count: int,
) -> int:
    stored, starts, last, before = postings.signatures, postings.starts, len(words) - 1, count
    for n in range(len(words)):
        # The lists lie all over memory, so waiting for each in turn would take most of the time.
        prefetch(starts, words[min(n + 2 * AHEAD, last)])
        coming = words[min(n + AHEAD, last)]
        for line in range(starts[coming], min(starts[coming + 1], starts[coming] + 64), 8):
            prefetch(stored, line)
        signature, at, end = signatures[keypoints[n]], np.uint64(starts[words[n]]), np.uint64(starts[words[n] + 1])
        while at < end:
            distance = popcount(signature ^ stored[at])
            if distance <= MAX_DISTANCE:
                found[count, 0], found[count, 2], found[count, 3] = keypoints[n], at, distance
                count += 1
            at += np.uint64(1)
    kept = before
    for n in range(before, count):  # a loop of its own, in which these loads overlap
        slot, place = first + postings.slots[found[n, 2]], postings.places[found[n, 2]]
        found[kept, 0], found[kept, 1], found[kept, 2], found[kept, 3] = found[n, 0], slot, place, found[n, 3]
        kept += slot < below
    return kept


@kernel
def _nearest(found: Array, keypoints: int) -> Array:
    """Keep each keypoint's HITS_KEPT nearest, as columns. Among equals the order of the scan must not matter."""
    ranks = np.zeros((keypoints, MAX_DISTANCE + 2), np.int32)
    for n in range(len(found)):
        ranks[found[n, 0], found[n, 3] + 1] += 1
    for i in range(keypoints):
        for distance in range(MAX_DISTANCE + 1):
            ranks[i, distance + 1] += ranks[i, distance]
    kept, count = np.empty((4, len(found)), np.uint32), 0
    for n in range(len(found)):
        nearer, as_near = ranks[found[n, 0], found[n, 3]], ranks[found[n, 0], found[n, 3] + 1]
        # Where ties cross the limit, a hash of the photo decides, so that the same photos stay for every keypoint.
        if nearer + ((found[n, 1] * 40503) & 0xFFFF) * (as_near - nearer) // 0x10000 < HITS_KEPT:
            for column in range(4):
                kept[column, count] = found[n, column]
            count += 1
    return kept[:, :count]
