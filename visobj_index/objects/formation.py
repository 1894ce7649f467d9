"""Step D: the k-edge-connected groups of prototypes around a change.

An object that has lost nothing stays k-edge-connected, so it stands in the search as a single node.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from ..matching.verification import score
from ..settings import Settings
from ..store import graph
from ..store.database import Store
from ..store.graph import Prototype
from .connectivity import k_edge_subgraphs
from .prototypes import Disturbance


class Group(NamedTuple):
    objects: list[int]  # taken whole
    prototypes: list[Prototype]


def form_objects(store: Store, disturbance: Disturbance, settings: Settings) -> list[Group]:
    """The groups that are objects now, among those that the disturbance can have changed."""
    search = _Search(store, disturbance.weakened, settings)
    starts = graph.prototypes_with(store, "prototype_id", disturbance.touched)
    starts += graph.prototypes_with(store, "object_id", disturbance.weakened)
    search.explore_around(prototype for prototype in starts if prototype.fragments >= settings.min_fragments)
    groups = [
        Group([-node for node in nodes if node < 0], [search.prototypes[node] for node in nodes if node > 0])
        for nodes in k_edge_subgraphs(search.contracted(), settings.k)
    ]
    return [group for group in groups if group.objects or is_object(group.prototypes, settings)]


def is_object(prototypes: list[Prototype], settings: Settings) -> bool:
    """Whether a k-edge-connected group counts. Any three lines of print can match each other, but only faintly."""
    photos = {prototype.photo_id for prototype in prototypes}
    return len(photos) >= settings.min_photos and score(max(one.support for one in prototypes)) >= settings.min_score


class _Search:
    """Reads the part of the graph that matters. A node is a prototype's id, or minus that of a whole object."""

    def __init__(self, store: Store, weakened: set[int], settings: Settings) -> None:
        self._store, self._weakened, self._settings = store, weakened, settings
        self.prototypes: dict[int, Prototype] = {}
        self._links: dict[int, list[int]] = {}
        self._expanded: set[int] = set()

    def explore_around(self, starts: Iterable[Prototype]) -> None:
        chosen = {prototype.prototype_id: prototype for prototype in starts}
        self.prototypes |= chosen
        self._read_links(chosen)
        for start in sorted(chosen):
            self._explore({self._node(prototype) for prototype in (start, *self._links[start])})

    def contracted(self) -> dict[int, Counter[int]]:
        edges = {(min(one, other), max(one, other)) for one, others in self._links.items() for other in others}
        nodes: dict[int, Counter[int]] = defaultdict(Counter)
        for one, other in sorted(edges):
            one, other = self._node(one), self._node(other)
            if one != other:
                nodes[one][other] += 1
                nodes[other][one] += 1
        return nodes

    def _explore(self, frontier: set[int]) -> None:
        """Spread from some nodes, but not through the largest object met, nor through nodes with under k links.

        What lies beyond that object hangs on it alone, so a change on this side cannot join it to anything.
        """
        largest: set[int] = set()
        while frontier := (frontier | largest) - self._expanded:
            objects = sorted(node for node in frontier if node < 0)
            if len(objects) > 1:
                objects = [max(objects, key=lambda node: graph.object_size(self._store, -node))]
            largest = set(objects)
            if not (frontier := frontier - largest):
                return
            self._expanded |= frontier
            inside = graph.prototypes_with(self._store, "object_id", (-node for node in frontier if node < 0))
            self.prototypes |= {prototype.prototype_id: prototype for prototype in inside}
            members = [node for node in frontier if node > 0] + [prototype.prototype_id for prototype in inside]
            self._read_links(members)
            linked = (self._links[member] for member in members)
            frontier = {self._node(other) for others in linked if len(others) >= self._settings.k for other in others}

    def _read_links(self, prototypes: Iterable[int]) -> None:
        unread = [prototype for prototype in prototypes if prototype not in self._links]
        self._links |= {prototype: [] for prototype in unread}
        for own, other in graph.links(self._store, unread, self._settings.min_fragments):
            self._links[own].append(other.prototype_id)
            self.prototypes[other.prototype_id] = other

    def _node(self, prototype_id: int) -> int:
        object_id = self.prototypes[prototype_id].object_id
        return -object_id if object_id and object_id not in self._weakened else prototype_id
