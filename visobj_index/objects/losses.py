"""Whether a group that lost nodes or edges is still k-edge-connected, mostly without reading all of it.

A cut that has become too small must part two of the prototypes that lost an edge. So if those are still
k-edge-connected among their neighbours, the whole group is.
"""

from collections import Counter, defaultdict

from ..store import ties
from ..store.database import Store
from .connectivity import k_edge_subgraphs

ROUNDS = 4
NEIGHBOURS = 60  # whose own edges are read too, where the nearest do not settle it


def doubtful_members(store: Store, group: int, ends: set[int], k: int) -> set[int] | None:
    """Some prototypes without which the group is sure to hold, or None if that cannot be shown nearby."""
    doubtful: set[int] = set()
    links: dict[int, dict[int, int]] = {}
    for _ in range(ROUNDS):
        if not ends:
            return None if doubtful else doubtful
        _read(store, group, ends, links)
        if apart := _apart(links, ends, doubtful, k):
            near = Counter(other for end in ends for other in links[end] if other not in links)
            _read(store, group, {other for other, _ in near.most_common(NEIGHBOURS)}, links)
            apart = _apart(links, ends, doubtful, k)
        if not apart:
            return doubtful
        doubtful |= apart
        ends = (ends | {other for end in apart for other in links[end]}) - doubtful
    return None


def _read(store: Store, group: int, prototypes: set[int], links: dict[int, dict[int, int]]) -> None:
    unread = prototypes - links.keys()
    links |= {prototype: {} for prototype in unread}
    for own, edges, other in ties.tied_members(store, unread):
        if other.object_id == group:
            links[own][other.prototype_id] = edges


def _apart(links: dict[int, dict[int, int]], ends: set[int], left_out: set[int], k: int) -> set[int]:
    """The ends that are not in the largest k-edge-connected piece of what has been read."""
    graph: dict[int, dict[int, int]] = defaultdict(dict, {end: {} for end in ends})
    for own, others in links.items():
        for other, edges in others.items():
            if own not in left_out and other not in left_out:
                graph[own][other] = graph[other][own] = edges
    largest = max(k_edge_subgraphs(graph, k), key=len)
    return ends.difference(largest)
