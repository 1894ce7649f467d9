"""Step C: the fragments of one photo that cover the same thing form a prototype."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from ..compiled import Array
from ..polygons import area, common_area, consensus
from ..settings import Settings
from ..store import graph
from ..store.database import Store
from ..store.graph import Prototype, Region

VOTERS = 24  # the best supported fragments of a prototype decide its outline
REACHING = 0.3


@dataclass
class Disturbance:
    """What regrouping some photos did to the graph of prototypes."""

    touched: set[int] = field(default_factory=set)  # prototypes that are new or have other fragments
    weakened: set[int] = field(default_factory=set)  # objects that may have lost a node or an edge


def same_thing(one: Array, other: Array, settings: Settings) -> bool:
    """Eq. 4: the outlines are of like size, and most of the smaller lies in the larger."""
    smaller, larger = sorted((area(one), area(other)))
    return smaller > settings.area_ratio * larger and common_area(one, other) > settings.intersection_ratio * smaller


def group(groups: list[list[Region]], loose: list[Region], settings: Settings) -> list[list[Region]]:
    """The connected components under Eq. 4, given some that are known to be connected."""
    outlines = {region.fragment_id: region.outline for members in (*groups, loose) for region in members}
    for region in loose:
        outline, joined, apart = outlines[region.fragment_id], [region], []
        for members in groups:
            if any(same_thing(outline, outlines[member.fragment_id], settings) for member in members):
                joined += members
            else:
                apart.append(members)
        groups = [*apart, joined]
    return groups


def outline_of(regions: list[Region]) -> Array:
    """In each direction, as far out as a good share of the fragments reach. A stray inlier of one moves nothing."""
    voters = sorted(regions, key=lambda region: (-region.support, region.fragment_id))[:VOTERS]
    return consensus([region.outline for region in voters], REACHING)


def regroup(store: Store, photo_id: int, settings: Settings, disturbance: Disturbance) -> None:
    """Bring one photo's prototypes up to date with its fragments. Those that only gain are not taken apart."""
    regions = graph.regions_in(store, photo_id)
    before = {prototype.prototype_id: prototype for prototype in graph.prototypes_with(store, "photo_id", [photo_id])}
    reduced = {region.prototype_id for region in regions if not region.active}
    whole: dict[int, list[Region]] = defaultdict(list)
    loose: list[Region] = []
    for region in regions:
        if region.prototype_id and region.prototype_id not in reduced:
            whole[region.prototype_id].append(region)
        elif region.active:
            loose.append(region)
    graph.note_former_objects(store, filter(None, reduced))
    graph.assign_regions(store, photo_id, (region for region in regions if not region.active), None)
    disturbance.weakened |= {old.object_id for old in before.values() if old.object_id and old.prototype_id in reduced}

    unclaimed = dict(before)
    for members in sorted(group(list(whole.values()), loose, settings), key=len, reverse=True):
        shares = Counter(region.prototype_id for region in members)
        sources = [before[old] for old, _ in shares.most_common() if old]
        heir = _heir(store, [old for old in sources if old.prototype_id in unclaimed])
        if heir:
            del unclaimed[heir.prototype_id]
            if len(shares) == 1 and len(members) == heir.fragments:
                continue
        # Two prototypes that become one lose the edges they had in parallel.
        disturbance.weakened |= {old.object_id for old in sources if old.object_id and old != heir}
        prototype_id = graph.put_prototype(
            store, heir.prototype_id if heir else None, photo_id, members, outline_of(members)
        )
        graph.assign_regions(store, photo_id, members, prototype_id)
        disturbance.touched.add(prototype_id)
    graph.drop_prototypes(store, unclaimed)


def _heir(store: Store, sources: list[Prototype]) -> Prototype | None:
    """The prototype whose id lives on: that of the largest object, which then need not be searched again."""
    return max(sources, key=lambda old: graph.object_size(store, old.object_id) if old.object_id else 0, default=None)
