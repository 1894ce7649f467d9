"""Posting lists by word. A posting has a 64-bit signature (Hamming embedding) and its keypoint's place."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..compiled import LANES, Array, helper, kernel, lowest_bit, near_lanes, popcount, prefetch
from ..features.keypoints import Keypoints
from ..workers import in_shares
from .topology import pack_places
from .vocabulary import WORDS

MAX_DISTANCE = 16  # differing bits of 64
HITS_KEPT = 24  # for one keypoint
AHEAD = 8  # lists
ALL_SLOTS = 2**16
SLOT_BYTES = 3  # that one slot may lie across
RUN = 8  # words


class Postings(NamedTuple):
    """The lists of some photos. A photo's slot is its position among them."""

    signatures: Array  # uint64
    places: Array  # uint32
    starts: Array  # (WORDS + 1,) uint32
    slots: Array  # uint8: `width` bits for each, and SLOT_BYTES to spare
    width: int


class Hits(NamedTuple):
    keypoints: Array  # of the query
    slots: Array  # counted through all the lists searched
    places: Array
    distances: Array


class Tally(NamedTuple):
    """What a scan has found so far, for each keypoint."""

    limits: Array  # the greatest distance that can still be among its nearest
    counts: Array  # its hits at each distance, and last all those within the limit


def bytes_for(sizes: Array) -> int:
    """The room for the postings of photos with these numbers of keypoints."""
    return int(sizes.sum()) * (64 + 32 + _width(sizes)) // 8 + SLOT_BYTES


def postings_in(buffer: Array, sizes: Array, lengths: Array) -> Postings:
    """`lengths` are those of the lists."""
    count, starts = int(sizes.sum()), np.zeros(WORDS + 1, np.uint32)
    np.cumsum(lengths, out=starts[1:])
    signatures, places, slots = np.split(buffer, [8 * count, 12 * count])
    return Postings(signatures.view("<u8"), places.view("<u4"), starts, slots, _width(sizes))


def _width(sizes: Array) -> int:
    return (len(sizes) - 1).bit_length()


def lengths_of(photos: Iterable[Keypoints]) -> Array:
    lengths = np.zeros(WORDS, np.uint32)
    for keypoints in photos:
        np.add.at(lengths, keypoints.words, np.uint32(1))
    return lengths


def fill(postings: Postings, photos: Iterable[Keypoints]) -> None:
    """Sort keypoints into lists of zeros, with one photo in memory at a time."""
    ends = postings.starts.copy()
    for slot, keypoints in enumerate(photos):
        _append(postings, ends, slot, keypoints.words, keypoints.codes[0], pack_places(keypoints))


@kernel
def _append(postings: Postings, ends: Array, slot: int, words: Array, signatures: Array, places: Array) -> None:
    for i in range(len(words)):
        at = ends[words[i]]
        postings.signatures[at], postings.places[at] = signatures[i], places[i]
        bit = np.int64(at) * postings.width
        for byte in range(SLOT_BYTES):
            postings.slots[(bit >> 3) + byte] |= slot << (bit & 7) >> 8 * byte & 255
        ends[words[i]] += 1


@helper
def _slot(postings: Postings, at: int) -> int:
    bit, bits = np.int64(at) * postings.width, np.int64(0)
    for byte in range(SLOT_BYTES):
        bits |= np.int64(postings.slots[(bit >> 3) + byte]) << 8 * byte
    return int(bits >> (bit & 7) & (1 << postings.width) - 1)


class InvertedFile:
    """Several sets of lists, searched as one. The hits do not depend on how the photos are divided among them."""

    def __init__(self, parts: Sequence[tuple[Postings, int]]) -> None:
        """Each part comes with the number of its photos."""
        self._parts = [_padded(postings) for postings, _ in parts]
        self._first_slots = np.cumsum([0, *(photos for _, photos in parts)]).tolist()
        # The sum may wrap around, and its steps are still right.
        self._lengths = np.diff(sum(postings.starts for postings in self._parts))

    def search(self, signatures: Array, probes: Array, below: int, budget: int, threads: int = 1) -> Hits:
        """The nearest postings of each keypoint, among the photos in slots under `below`.

        No more than `budget` are read for a keypoint, however large the index. That keeps the cost of a search flat.
        """

        def search_some(chosen: Array) -> Array:
            hits = self._hits(signatures[chosen], probes[chosen], below, budget)
            hits[0] = chosen[hits[0]]
            return hits

        return Hits(*in_shares(search_some, np.arange(len(signatures)), threads, axis=1))

    def _hits(self, signatures: Array, probes: Array, below: int, budget: int) -> Array:
        keypoints, words, most = _within_budget(probes, self._lengths, budget)
        found, ends = np.empty((most, 4), np.uint32), [0]  # pages that stay unused cost nothing
        tally = Tally(np.full(len(signatures), MAX_DISTANCE), np.zeros((len(signatures), MAX_DISTANCE + 2), np.int32))
        for postings, (first, stop) in zip(self._parts, pairwise(self._first_slots)):
            wanted = below - first if below < stop else ALL_SLOTS
            ends.append(_scan(postings, wanted, signatures, keypoints, words, tally, found, ends[-1]))
        count = 0
        for postings, first, (start, end) in zip(self._parts, self._first_slots, pairwise(ends)):
            count += _look_up(postings, first, tally.limits, found[start:end], found[count:])
        return _nearest(found[:count], len(signatures))


def _padded(postings: Postings) -> Postings:
    """The scan reads LANES signatures at once."""
    lacking = LANES - len(postings.signatures)
    return postings._replace(signatures=np.pad(postings.signatures, (0, lacking))) if lacking > 0 else postings


@kernel
def _within_budget(probes: Array, lengths: Array, budget: int) -> tuple[Array, Array, int]:
    """The keypoints and words to look up, and how many postings they hold. The commonest words drop out first.

    They come nearly in the order of the words, so that the scan goes through memory once, from end to end.
    """
    chosen, runs, count, total = np.empty((probes.size, 2), np.uint32), np.zeros(WORDS // RUN + 1, np.uint32), 0, 0
    for i in range(len(probes)):
        left = budget
        for rank in range(probes.shape[1]):
            word = probes[i, rank]
            if 0 < lengths[word] <= left:
                chosen[count, 0], chosen[count, 1] = i, word
                count, total, left = count + 1, total + lengths[word], left - lengths[word]
                runs[word // RUN + 1] += 1
    for run in range(1, len(runs)):
        runs[run] += runs[run - 1]
    keypoints, words = np.empty(count, np.uint32), np.empty(count, np.uint32)
    for n in range(count):
        run = chosen[n, 1] // RUN
        keypoints[runs[run]], words[runs[run]] = chosen[n, 0], chosen[n, 1]
        runs[run] += 1
    return keypoints, words, total


@kernel
def _scan(
    postings: Postings,
    wanted: int,
    signatures: Array,
    keypoints: Array,
    words: Array,
    tally: Tally,
    found: Array,
    count: int,
) -> int:
    """Add rows of keypoint, nothing yet, posting and distance, for the slots under `wanted`."""
    stored, starts, last = postings.signatures, postings.starts, len(words) - 1
    for n in range(len(words)):
        # The lists lie far apart, so waiting for each in turn would take most of the time.
        coming = words[min(n + AHEAD, last)]
        for line in range(starts[coming], min(starts[coming + 1], starts[coming] + 256), 8):
            prefetch(stored, line)
        i, end = keypoints[n], int(np.int64(starts[words[n] + 1]))
        signature, limit = signatures[i], tally.limits[i]
        for block in range(np.int64(starts[words[n]]), end, LANES):
            first = min(block, len(stored) - LANES)
            in_list = (1 << min(end - block, LANES)) - 1
            near = (near_lanes(stored, first, signature, limit) >> (block - first)) & in_list
            while near:
                at, near = block + lowest_bit(near), near & (near - 1)
                distance = popcount(signature ^ stored[at])
                if distance <= limit and (wanted == ALL_SLOTS or _slot(postings, at) < wanted):
                    found[count, 0], found[count, 2], found[count, 3] = i, at, distance
                    count, limit = count + 1, _count_hit(tally, i, distance)
    return count


@helper
def _count_hit(tally: Tally, i: int, distance: int) -> int:
    """Once enough hits are nearer than the limit, those at the limit are of no use. Returns the new limit."""
    counts, limit = tally.counts[i], tally.limits[i]
    counts[distance] += 1
    counts[-1] += 1
    while counts[-1] - counts[limit] >= HITS_KEPT:
        counts[-1] -= counts[limit]
        limit -= 1
    tally.limits[i] = limit
    return limit


@kernel
def _look_up(postings: Postings, first: int, limits: Array, found: Array, kept: Array) -> int:
    """Turn postings into slots and places, for the hits that are still near enough. Returns their number."""
    count = 0
    for n in range(len(found)):
        i, at, distance = found[n, 0], found[n, 2], found[n, 3]
        kept[count, 0], kept[count, 2], kept[count, 3] = i, at, distance
        count += distance <= limits[i]
    for n in range(count):  # a loop of its own, in which these loads overlap
        kept[n, 1], kept[n, 2] = first + _slot(postings, kept[n, 2]), postings.places[kept[n, 2]]
    return count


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
