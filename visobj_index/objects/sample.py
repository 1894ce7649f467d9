"""A group as its kind is judged: a bounded sample of its prototypes, each with what lies around it."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

from ..store import prototypes, relations
from ..store.prototypes import Prototype
from ..store.relations import Relation
from .evidence import Evidence

HALF_SAMPLE = 32  # from the oldest photos, and as many from the newest
Around = list[tuple[Relation, Prototype]]


class Traits(NamedTuple):
    """What the kinds of other groups rest on. It is coarse, so that it seldom changes."""

    moves: bool = False  # against backdrops
    roams: bool = False  # it moves, or is often seen in nothing larger
    alone: int = 0  # sure sightings in nothing larger, counted up to a few
    wide: bool = False  # it mostly fills the frame
    weight: int = 0  # grows with the log of its support
    spread: int = 0  # and this with that of its photos
    backdrop: bool = False
    mistakable: bool = False  # it bears a mark that other things bear too

    @classmethod
    def of(cls, evidence: Evidence, group: int | None) -> Traits:
        text = evidence.identity(group).traits if group else None
        return cls(*json.loads(text)) if text else cls()


class Spot(NamedTuple):
    prototype: Prototype
    larger: Around
    smaller: Around

    @property
    def holders(self) -> Around:
        return [(relation, far) for relation, far in self.larger if relation.is_held and not far.overlay]


class Sample:
    def __init__(self, evidence: Evidence, group: int) -> None:
        members = prototypes.oldest_and_newest(evidence.store, group, HALF_SAMPLE)
        larger: dict[int, Around] = defaultdict(list)
        smaller: dict[int, Around] = defaultdict(list)
        for end, around in (("small", larger), ("large", smaller)):
            for relation, far in relations.outward(evidence.store, (one.prototype_id for one in members), end):
                around[getattr(relation, end)].append((relation, far))
        self.spots = [Spot(one, larger[one.prototype_id], smaller[one.prototype_id]) for one in members]
        self._weights = [one.support**0.5 for one in members]
        self.support = [one.support for one in members]

    def mean(self, measure: Callable[[Spot], float]) -> float:
        """Well matched spots count for more."""
        return sum(weight * measure(spot) for weight, spot in zip(self._weights, self.spots)) / sum(self._weights)

    def count(self, test: Callable[[Spot], object]) -> int:
        return sum(bool(test(spot)) for spot in self.spots)

    def usual(self, groups: Callable[[Spot], Iterable[int]]) -> tuple[float, int | None]:
        """The share of the spots for which some group is named, and the one that is named most."""
        named = [list(dict.fromkeys(groups(spot))) for spot in self.spots]
        tally: dict[int, float] = defaultdict(float)
        for weight, some in zip(self._weights, named):
            for group in some:
                tally[group] += weight
        share = sum(weight for weight, some in zip(self._weights, named) if some) / sum(self._weights)
        return share, max(tally, key=lambda group: tally[group], default=None)
