"""Step D: the k-edge-connected groups of prototypes around a change.

An object that still holds together stands in the search as a single node.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from ..matching.verification import score
from ..settings import Settings
from ..store import identities, ties
from ..store.database import Store
from ..store.ties import Member
from .connectivity import k_edge_subgraphs
from .evidence import Evidence
from .losses import doubtful_members

SMALL = 40  # prototypes; a group of no more is quicker to form again than to examine


class Group(NamedTuple):
    objects: list[int]  # taken whole
    prototypes: list[Member]


def form_objects(evidence: Evidence) -> tuple[list[Group], list[Member]]:
    """The groups that are objects now, among those that can have changed, and the members that were in doubt."""
    store, settings, changes = evidence.store, evidence.settings, evidence.changes
    doubtful = [one for group, ends in sorted(changes.loosened.items()) for one in _in_doubt(evidence, group, ends)]
    search = _Search(store, {one.prototype_id for one in doubtful}, settings)
    search.explore_around(ties.members(store, "prototype_id", changes.retied | changes.renewed) + doubtful)
    groups = [
        Group([-node for node in nodes if node < 0], [search.prototypes[node] for node in nodes if node > 0])
        for nodes in k_edge_subgraphs(search.contracted(), settings.k)
    ]
    groups = [group for group in groups if group.objects or _counts(group.prototypes, settings)]
    return sorted(groups, key=lambda group: min((one.photo_id for one in group.prototypes), default=0)), doubtful


def _in_doubt(evidence: Evidence, group: int, ends: set[int]) -> list[Member]:
    store, settings = evidence.store, evidence.settings
    if identities.identity(store, group).prototypes > SMALL:
        left = {one.prototype_id for one in ties.members(store, "prototype_id", ends) if one.object_id == group}
        doubtful = doubtful_members(store, group, left, settings.k)
        if doubtful is not None and is_object(*identities.extent(store, group, doubtful), settings):
            return ties.members(store, "prototype_id", doubtful)
    return ties.members(store, "object_id", [group])


def _counts(members: list[Member], settings: Settings) -> bool:
    photos = len({one.photo_id for one in members})
    return is_object(photos, max(one.support for one in members), members[0].overlay, settings)


def is_object(photos: int, support: float, overlay: bool, settings: Settings) -> bool:
    """Whether a k-edge-connected group counts. Any three lines of print can match each other, but only faintly."""
    return photos >= settings.min_photos and (overlay or score(support) >= settings.min_score)


class _Search:
    """Reads the part of the graph that matters. A node is a prototype's id, or minus that of a whole object."""

    def __init__(self, store: Store, doubtful: set[int], settings: Settings) -> None:
        self._store, self._doubtful, self._k = store, doubtful, settings.k
        self.prototypes: dict[int, Member] = {}
        self._links: dict[int, dict[int, int]] = {}
        self._expanded: set[int] = set()

    def explore_around(self, starts: Iterable[Member]) -> None:
        chosen = {prototype.prototype_id: prototype for prototype in starts}
        self.prototypes |= chosen
        self._read_links(chosen)
        for start in sorted(chosen):
            self._explore({self._node(prototype) for prototype in (start, *self._links[start])})

    def contracted(self) -> dict[int, Counter[int]]:
        pairs = {(min(one, far), max(one, far)): n for one, others in self._links.items() for far, n in others.items()}
        nodes: dict[int, Counter[int]] = defaultdict(Counter)
        for (one, other), edges in sorted(pairs.items()):
            one, other = self._node(one), self._node(other)
            if one != other:
                nodes[one][other] += edges
                nodes[other][one] += edges
        return nodes

    def _explore(self, frontier: set[int]) -> None:
        """Spread from some nodes, but not through the largest object met, nor through nodes with under k edges.

        What lies beyond that object hangs on it alone, so a change on this side cannot join it to anything.
        """
        largest: set[int] = set()
        while frontier := (frontier | largest) - self._expanded:
            objects = sorted(node for node in frontier if node < 0)
            if len(objects) > 1:
                objects = [max(objects, key=lambda node: identities.identity(self._store, -node).prototypes)]
            largest = set(objects)
            if not (frontier := frontier - largest):
                return
            self._expanded |= frontier
            inside = ties.members(self._store, "object_id", (-node for node in frontier if node < 0))
            self.prototypes |= {prototype.prototype_id: prototype for prototype in inside}
            members = [node for node in frontier if node > 0] + [prototype.prototype_id for prototype in inside]
            self._read_links(members)
            linked = (self._links[member] for member in members)
            frontier = {self._node(other) for others in linked if sum(others.values()) >= self._k for other in others}

    def _read_links(self, prototypes: Iterable[int]) -> None:
        unread = [prototype for prototype in prototypes if prototype not in self._links]
        self._links |= {prototype: {} for prototype in unread}
        for own, edges, other in ties.tied_members(self._store, unread):
            self._links[own][other.prototype_id] = edges
            self.prototypes[other.prototype_id] = other

    def _node(self, prototype_id: int) -> int:
        object_id = self.prototypes[prototype_id].object_id
        return -object_id if object_id and prototype_id not in self._doubtful else prototype_id
