"""Borràs and Lladós's tables: the parts of many photos, filed by the values of their features.

The paper has a table for each feature. Any one of them holds a large share of all parts near a given value, so here
eight are crossed into one, and a query reads only the cells nearest to its own parts.
"""

import math
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import batched, chain
from typing import NamedTuple

import numpy as np

from ..compiled import Array, helper, kernel
from ..features.contours import LEFT, LOCAL, RIGHT, TURN_IN, TURN_OUT, Contours
from ..matching.model import LONGEST, SHORTEST, Model
from ..matching.similarity import TOLERANCE, VALUE, WEIGHT, lfs
from ..workers import cores, pool

FILED = 160  # of a photo's parts, the most salient
AT_ONCE = 256  # photos whose parts are in memory as floats
_TURNS, _CHROMAS = (112, 144), (116, 144)  # left, straight on or right; to either side of grey
CUTS = {
    **dict.fromkeys((TURN_IN, TURN_OUT), _TURNS),
    LEFT.start: (80, 128, 176),
    RIGHT.start: (48, 96, 144),
    **dict.fromkeys((LEFT.start + 1, LEFT.start + 2, RIGHT.start + 1, RIGHT.start + 2), _CHROMAS),
}
CELLS = math.prod(len(cuts) + 1 for cuts in CUTS.values())
COLUMNS = LOCAL + 4
PLACE_STEPS, LENGTH_STEPS = 256, 24  # along a photo's longer side; an octave
_DIRECTIONS = np.exp(1j * np.pi / 128 * np.arange(256)).astype(np.complex64)

SHARE_READ, MOST_READ, BRIEFLY_READ = 0.08, 60_000, 4000  # of all parts, for one seed
VOTES = 0.3  # for one seed, times the photos
LEVELS = 256  # of LFS and of a cell's distance, for counting
SAME_TURN, SAME_PLACE = 0.45, 0.7  # of the radius: how far two votes for one alignment may differ
UNALIGNED = 0.07  # the worth of a seed's ILFS wherever it lies. Curves give poor alignments, but their colours tell


class Table(NamedTuple):
    photo_ids: Array
    spans: Array  # each photo's longer side, in the px that it was traced in
    starts: Array  # (CELLS + 1,): where each cell's parts begin
    slots: Array  # each part's photo, as a place in photo_ids
    columns: Array  # (COLUMNS, parts) uint8: the local features, then x, y, angle and length


def make_table(photos: Iterable[tuple[int, Contours]]) -> Table:
    some = chain([_filed([])], map(_filed, batched(photos, AT_ONCE, strict=False)))
    photo_ids, spans, counts, columns = [np.concatenate(pieces, axis=-1) for pieces in zip(*some)]
    slots, cells = np.repeat(np.arange(len(counts), dtype=np.uint16), counts), cells_of(columns.T)
    order, starts = np.argsort(cells, kind="stable"), np.r_[0, np.bincount(cells, minlength=CELLS).cumsum()]
    for column in columns:  # in place, since a second copy would be the peak of a long ingest's memory
        column[:] = column[order]
    return Table(photo_ids, spans, starts.astype(np.int32), slots[order], columns)


def _filed(photos: Sequence[tuple[int, Contours]]) -> tuple[Array, Array, Array, Array]:
    """Their ids, spans and numbers of parts, and the columns of those parts."""
    filed = [one.where(slice(FILED)) for _, one in photos]
    rows = [(photo_id, max(one.size), len(parts)) for (photo_id, one), parts in zip(photos, filed)]
    photo_ids, spans, counts = np.array(rows, np.int64).reshape(-1, 3).T
    features = np.concatenate([np.empty((0, LOCAL), np.uint8), *(one.features for one in filed)])
    ends = np.concatenate([np.empty((0, 2, 2), np.float32), *(one.ends for one in filed)])
    dx, dy = (ends[:, 1] - ends[:, 0]).T
    place = ends.mean(axis=1).T * PLACE_STEPS / np.repeat(spans, counts)
    shape = np.rint([np.arctan2(dy, dx) * 128 / np.pi, LENGTH_STEPS * np.log2(np.hypot(dx, dy)).clip(0, 10.5)])
    columns = np.vstack([features.T, place.astype(np.uint8), shape.astype(np.int16).astype(np.uint8)])
    return photo_ids, spans, counts, np.ascontiguousarray(columns)


def cells_of(features: Array) -> Array:
    cells = np.zeros(len(features), np.uint16)
    for k, cuts in CUTS.items():
        cells = cells * (len(cuts) + 1) + np.searchsorted(cuts, features[:, k], "right").astype(np.uint16)
    return cells


def rank_photos(model: Model, tables: Sequence[Table], briefly: bool = False) -> list[int]:
    """The photos with some part like the model's, those first whose like parts agree on an alignment."""
    photo_ids = np.concatenate([table.photo_ids for table in tables])
    sizes = np.sum([np.diff(table.starts) for table in tables], axis=0)
    budget = min(int(SHARE_READ * sizes.sum()), BRIEFLY_READ if briefly else MOST_READ)
    read = _nearest_cells(_distances(model.seed_parts), sizes, budget)
    each = np.zeros((len(tables), len(model.seeds), LEVELS), np.int64)
    with pool(cores()) as threads:
        starts, columns = [table.starts for table in tables], [table.columns for table in tables]
        pairs = list(threads.map(partial(_read, model.seed_parts, model.seeds, read), starts, columns, each))
        # A pair is worth as much as it is rare: a seed that is like everything decides nothing.
        counts, most = each.sum(axis=0), VOTES * len(photo_ids) + 1
        better = counts[:, ::-1].cumsum(axis=1)[:, ::-1] - counts / 2
        worths = np.where(better < most, np.log(3 * most / (better + most / 100)), 0)
        merits = np.concatenate(list(threads.map(partial(_merits, model, worths=worths), tables, pairs)))
    return photo_ids[np.argsort(-merits, kind="stable")[: np.count_nonzero(merits)]].tolist()


def _distances(asked: Array) -> Array:
    """From each seed to each cell, as the LFS that it costs, in levels."""
    total = np.zeros((len(asked), 1), np.float32)
    for k, cuts in reversed(CUTS.items()):
        low, high, value = np.array([0, *cuts]), np.array([*cuts, 256]), asked[:, VALUE, k, None]
        gap = np.abs(value - value.clip(low, high)) + np.abs(value - (low + high) / 2) / 16  # the latter breaks ties
        cost = np.minimum(gap / asked[:, TOLERANCE, k, None], 1) * asked[:, WEIGHT, k, None]
        total = (cost.astype(np.float32)[:, :, None] + total[:, None]).reshape(len(asked), -1)
    return (total * ((LEVELS - 1) / asked[:, WEIGHT].sum(axis=1, keepdims=True))).astype(np.uint8)


@kernel
def _nearest_cells(distances: Array, sizes: Array, budget: int) -> Array:
    """(seed, cell) for the nearest cells that between them hold a seed's budget of parts."""
    read, count = np.empty((distances.size, 2), np.int32), 0
    for i in range(len(distances)):
        held = np.zeros(LEVELS, np.int64)
        for cell in range(CELLS):
            held[distances[i, cell]] += sizes[cell]
        limit, total = 0, held[0]
        while total <= budget and limit < LEVELS - 1:
            limit += 1
            total += held[limit]
        for cell in range(CELLS):
            if distances[i, cell] <= limit and sizes[cell]:
                read[count, 0], read[count, 1] = i, cell
                count += 1
    return read[:count]


@kernel
def _read(asked: Array, seeds: Array, read: Array, starts: Array, columns: Array, counts: Array) -> Array:
    """Part, seed and LFS in one integer, for each part in those cells that is of a fitting length. Counts the LFS."""
    count = 0
    for n in range(len(read)):
        count += starts[read[n, 1] + 1] - starts[read[n, 1]]
    pairs, count = np.empty(count, np.int64), 0
    for n in range(len(read)):
        i, cell = read[n, 0], read[n, 1]
        low, high = LENGTH_STEPS * math.log2(seeds[i, SHORTEST]), LENGTH_STEPS * math.log2(seeds[i, LONGEST])
        for j in range(starts[cell], starts[cell + 1]):
            if low <= columns[COLUMNS - 1, j] <= high:
                level = int((LEVELS - 1) * lfs(asked, i, columns, j, 0))
                counts[i, level] += 1
                pairs[count] = (j << 16) + i * LEVELS + level
                count += 1
    return pairs[:count]


def _merits(model: Model, table: Table, pairs: Array, worths: Array) -> Array:
    """Each pair that is worth something votes for the alignment that lays the seed on the part."""
    pairs = pairs[(worths.ravel() > 0)[pairs & 0xFFFF]]
    pairs = pairs[np.argsort(table.slots[pairs >> 16], kind="stable")]
    parts, seeds, slots = pairs >> 16, (pairs & 0xFFFF) // LEVELS, table.slots[pairs >> 16]
    x, y, angle, length = table.columns[LOCAL:, parts].astype(np.float32)
    start, end = (model.seeds[:, k] + 1j * model.seeds[:, k + 1] for k in (0, 2))
    turn = np.exp2(length / LENGTH_STEPS) * _DIRECTIONS[angle.astype(np.intp)] / (end - start)[seeds]
    place = (x + 0.5 + 1j * (y + 0.5)) * (table.spans[slots] / PLACE_STEPS) - turn * ((start + end) / 2)[seeds]
    votes = np.array([turn.real, turn.imag, place.real, place.imag, worths.ravel()[pairs & 0xFFFF]], np.float32)
    return _count_votes(votes, seeds, np.searchsorted(slots, np.arange(len(table.photo_ids) + 1)))


@kernel
def _count_votes(votes: Array, seeds: Array, starts: Array) -> Array:
    """For each photo, the support of its best alignment, and a little for each seed's ILFS. Votes run by seed."""
    merits = np.zeros(len(starts) - 1)
    for slot in range(len(merits)):
        first, stop = starts[slot], starts[slot + 1]
        for centre in range(first, stop):
            turns = SAME_TURN**2 * (votes[0, centre] ** 2 + votes[1, centre] ** 2)
            merits[slot] = max(merits[slot], _support(votes, seeds, first, stop, centre, 1 / turns))
        merits[slot] += UNALIGNED * _support(votes, seeds, first, stop, first, 0.0)
    return merits


@helper
def _support(votes: Array, seeds: Array, first: int, stop: int, centre: int, strictness: float) -> float:
    """The sum over the seeds of each one's best vote, discounted by its distance from the centre's."""
    total = best = 0.0
    at, seed = np.uint64(centre), -1
    for n in range(np.uint64(first), np.uint64(stop)):
        turned = (votes[0, n] - votes[0, at]) ** 2 + (votes[1, n] - votes[1, at]) ** 2
        moved = (votes[2, n] - votes[2, at]) ** 2 + (votes[3, n] - votes[3, at]) ** 2
        worth = max(0.0, votes[4, n] * (1 - strictness * (turned + moved * (SAME_TURN / SAME_PLACE) ** 2)))
        # With no branch at the end of a seed, which the processor could not foresee.
        before, seed = best * (seeds[n] == seed), seeds[n]
        best = max(before, worth)
        total += best - before
    return total
