"""Which id each group of prototypes gets, so that users' references to objects keep their meaning."""

from collections import Counter, defaultdict

from ..store import graph
from ..store.database import Store
from ..store.graph import Prototype
from .formation import Group
from .prototypes import Disturbance


def assign_ids(store: Store, groups: list[Group], disturbance: Disturbance) -> None:
    """In a split or a merge the larger side keeps its id. The id that a merge retires leads to the other."""
    groups = [group for group in groups if group.prototypes or len(group.objects) > 1]
    weakened = graph.prototypes_with(store, "object_id", disturbance.weakened)
    photos_before = _photos(weakened + disturbance.dropped)
    claims = [_claims(store, group) for group in groups]
    heirs: dict[int, int] = {}  # an old object to the group with most of it
    for _, number, old in sorted((-share, n, old) for n, shares in enumerate(claims) for old, share in shares.items()):
        heirs.setdefault(old, number)

    grouped = {prototype.prototype_id for group in groups for prototype in group.prototypes}
    graph.assign_prototypes(store, {prototype.prototype_id for prototype in weakened} - grouped, None)
    for number, (group, shares) in enumerate(zip(groups, claims)):
        inherited = sorted((old for old in shares if heirs[old] == number), key=lambda old: (-shares[old], old))
        _establish(store, group, inherited, [old for old in shares if old not in inherited], photos_before)
    for old in sorted(disturbance.weakened - heirs.keys()):
        graph.settle_object(store, old)
        graph.log(store, "went", old)


def _claims(store: Store, group: Group) -> Counter[int]:
    """How many of the group's prototypes each object had. Failing any, objects that have gone may come back."""
    shares = Counter(prototype.object_id for prototype in group.prototypes if prototype.object_id)
    shares.update({whole: graph.object_size(store, whole) for whole in group.objects})
    former = Counter(prototype.former_object for prototype in group.prototypes if prototype.former_object)
    return shares or Counter({old: share for old, share in former.items() if graph.has_gone(store, old)})


def _establish(
    store: Store, group: Group, inherited: list[int], left: list[int], photos_before: dict[int | None, set[int]]
) -> None:
    object_id = inherited[0] if inherited else graph.new_object(store)
    is_new = not graph.object_size(store, object_id)
    members = group.prototypes + graph.prototypes_with(store, "object_id", set(group.objects) - {object_id})
    photos = {prototype.photo_id for prototype in members}
    if object_id in group.objects:
        known = {p.photo_id for p in graph.prototypes_with(store, "photo_id", photos) if p.object_id == object_id}
    else:
        known = photos_before[object_id]
    graph.assign_prototypes(store, (p.prototype_id for p in members if p.object_id != object_id), object_id)
    graph.settle_object(store, object_id)

    for old in inherited[1:]:
        graph.settle_object(store, old, merged_into=object_id)
        graph.log(store, "merged", old, other=object_id)
    for old in left:
        graph.log(store, "split", old, other=object_id)
    if is_new:
        graph.log(store, "appeared", object_id, max(photos))
        return
    for event, changed in (("grew", photos - known), ("shrank", known - photos)):
        for photo_id in sorted(changed):
            graph.log(store, event, object_id, photo_id)


def _photos(prototypes: list[Prototype]) -> dict[int | None, set[int]]:
    photos = defaultdict(set)
    for prototype in prototypes:
        photos[prototype.object_id].add(prototype.photo_id)
    return photos
