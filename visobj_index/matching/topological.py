"""The topological matcher, for things that bend: neighbours must lie in the same angular order in both photos."""

import math

import numpy as np

from ..compiled import Array, helper, kernel
from .correspondences import disagreement, map_at
from .growth import Side, hamming, robust_fit
from .seeds import NEIGHBOURHOOD, SAME_PLACE, band_around, by_column, mark_near_map
from .verification import Match, verified

NEIGHBOURS = 12  # of a correspondence, the nearest that are near in the other photo too
MAX_DISAGREEMENT = 0.5  # between neighbours' local maps; a fold changes them, but not beyond recognition
MAX_STRAIN = 0.45  # of the distance to a neighbour: how far it may lie from where the local map puts it
MIN_ORDERED = 4  # neighbours in the same order


def match_topological(a: Side, b: Side, pairs: Array, maps: Array, min_inliers: int) -> list[Match]:
    """Correspondences that vouch for each other form a fragment. No one map has to fit them all."""
    labels, distances = _connect(*ordered_neighbours(maps)), _distances(a, b, pairs)
    matches = []
    for label in np.flatnonzero(np.bincount(labels[labels >= 0]) >= min_inliers):
        inliers = np.c_[pairs, distances][labels == label]
        # The map is only the nearest flat one, for carrying outlines.
        if match := verified(a, b, inliers, robust_fit(a.regions, b.regions, inliers), min_inliers):
            matches.append(match)
    return sorted(matches, key=lambda match: -match.places)


@kernel
def ordered_neighbours(maps: Array) -> tuple[Array, Array]:
    """For each correspondence, its largest set of neighbours in the same order, and the size of that set."""
    chosen, sizes = np.empty((len(maps), NEIGHBOURS), np.int64), np.zeros(len(maps), np.int64)
    near, keys, angles = np.empty(NEIGHBOURS, np.int64), np.empty(NEIGHBOURS), np.empty(NEIGHBOURS)
    columns, marks, top, bottom = by_column(maps), np.empty(len(maps), np.bool_), 0, 0
    for n in range(len(maps)):
        top, bottom = band_around(maps, n, top, bottom)
        # That count is quick and generous, and between unrelated photos it nearly always settles the matter.
        is_worth_it = mark_near_map(columns, n, top, bottom, MAX_STRAIN, marks) > MIN_ORDERED
        count = _nearest(maps, n, near, keys) if is_worth_it else 0
        if count >= MIN_ORDERED:
            for k in range(count):
                _insert(near, keys, k, near[k], _direction(maps, n, near[k], 0))
            for k in range(count):
                angles[k] = _direction(maps, n, near[k], 2)
            sizes[n] = largest_cyclic_order(angles[:count], chosen[n])
            for k in range(sizes[n]):
                chosen[n, k] = near[chosen[n, k]]
    return chosen, sizes


@kernel
def largest_cyclic_order(angles: Array, chosen: Array) -> int:
    """Write to `chosen` the positions of a longest run that goes once around the circle, and return its length."""
    count, longest = len(angles), 0
    turned, lengths, before = np.empty(count), np.empty(count, np.int64), np.empty(count, np.int64)
    for first in range(count):
        last = 0
        for k in range(count):
            turned[k], lengths[k], before[k] = (angles[(first + k) % count] - angles[first]) % (2 * math.pi), 1, -1
            for earlier in range(k):
                if turned[earlier] <= turned[k] and lengths[earlier] >= lengths[k]:
                    lengths[k], before[k] = lengths[earlier] + 1, earlier
            last = k if lengths[k] > lengths[last] else last
        if lengths[last] > longest:
            longest = lengths[last]
            for k in range(longest):
                chosen[k], last = (first + last) % count, before[last]
        if longest >= count - first - 1:  # a run that starts later has fewer to choose from
            break
    return longest


@helper
def _nearest(maps: Array, n: int, near: Array, squares: Array) -> int:
    count, reach = 0, NEIGHBOURHOOD**2
    for step in (1, -1):
        other = n + step
        while 0 <= other < len(maps) and (maps[other, 1] - maps[n, 1]) ** 2 < reach:
            dx, dy = maps[other, 0] - maps[n, 0], maps[other, 1] - maps[n, 1]
            if SAME_PLACE**2 < dx * dx + dy * dy < reach and _could_be_joined(maps, n, other, dx, dy):
                _insert(near, squares, min(count, NEIGHBOURS - 1), other, dx * dx + dy * dy)
                count = min(count + 1, NEIGHBOURS)
                reach = squares[count - 1] if count == NEIGHBOURS else reach
            other += step
    return count


@helper
def _could_be_joined(maps: Array, n: int, other: int, dx: float, dy: float) -> bool:
    u, v = maps[n, 4] * dx + maps[n, 5] * dy, maps[n, 6] * dx + maps[n, 7] * dy
    error = (maps[n, 2] + u - maps[other, 2]) ** 2 + (maps[n, 3] + v - maps[other, 3]) ** 2
    return (
        error < MAX_STRAIN**2 * (u * u + v * v)
        and disagreement(map_at(maps, n), map_at(maps, other)) < MAX_DISAGREEMENT
    )


@helper
def _insert(items: Array, keys: Array, count: int, item: int, key: float) -> None:
    """Into the first `count` items, which are sorted by key."""
    while count > 0 and keys[count - 1] > key:
        items[count], keys[count] = items[count - 1], keys[count - 1]
        count -= 1
    items[count], keys[count] = item, key


@helper
def _direction(maps: Array, n: int, other: int, axis: int) -> float:
    return math.atan2(maps[other, axis + 1] - maps[n, axis + 1], maps[other, axis] - maps[n, axis])


@kernel
def _connect(chosen: Array, sizes: Array) -> Array:
    """The component of each correspondence that has enough ordered neighbours, and -1 for the others."""
    labels = np.empty(len(sizes), np.int64)
    for n in range(len(sizes)):
        labels[n] = n if sizes[n] >= MIN_ORDERED else -1
    for n in range(len(sizes)):
        for k in range(sizes[n] if labels[n] >= 0 else 0):
            if labels[chosen[n, k]] >= 0:
                labels[_root(labels, n)] = _root(labels, chosen[n, k])
    for n in range(len(sizes)):
        if labels[n] >= 0:
            labels[n] = _root(labels, n)
    return labels


@helper
def _root(labels: Array, n: int) -> int:
    while labels[n] != n:
        labels[n] = labels[labels[n]]
        n = labels[n]
    return n


@kernel
def _distances(a: Side, b: Side, pairs: Array) -> Array:
    distances = np.empty(len(pairs), np.int64)
    for n in range(len(pairs)):
        distances[n] = hamming(a, pairs[n, 0], b, pairs[n, 1])
    return distances
