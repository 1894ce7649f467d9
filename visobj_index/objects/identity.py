"""Which id each group of prototypes gets, so that users' references to objects keep their meaning."""

from collections import Counter

from ..store import graph, places
from ..store.database import Store
from .formation import Group


def assign_ids(store: Store, groups: list[Group], weakened: set[int]) -> tuple[set[int], set[int]]:
    """In a split or a merge the larger side keeps its id. The id that a merge retires leads to the other.

    Returns the photos in which a prototype has changed its group, and the groups that have changed.
    """
    groups = [group for group in groups if group.prototypes or len(group.objects) > 1]
    claims = [_claims(store, group) for group in groups]
    heirs: dict[int, int] = {}  # an old id to the group with most of its prototypes
    for _, number, old in sorted((-share, n, old) for n, shares in enumerate(claims) for old, share in shares.items()):
        heirs.setdefault(old, number)

    grouped = {prototype.prototype_id for group in groups for prototype in group.prototypes}
    moved = [one for one in graph.prototypes_with(store, "object_id", weakened) if one.prototype_id not in grouped]
    graph.note_former_objects(store, (prototype.prototype_id for prototype in moved))
    graph.assign_prototypes(store, (prototype.prototype_id for prototype in moved), None)
    changed = weakened | heirs.keys()
    for number, (group, shares) in enumerate(zip(groups, claims)):
        inherited = sorted((old for old in shares if heirs[old] == number), key=lambda old: (-shares[old], old))
        object_id = inherited[0] if inherited else graph.new_object(store)
        members = group.prototypes + graph.prototypes_with(store, "object_id", set(group.objects) - {object_id})
        joining = [prototype for prototype in members if prototype.object_id != object_id]
        graph.assign_prototypes(store, (prototype.prototype_id for prototype in joining), object_id)
        moved += joining
        changed.add(object_id)
        for old in sorted(shares.keys() - {object_id}):
            if old in inherited:
                graph.retire(store, old, object_id)
            if not places.owner_of(store, old):  # users know those by their enrolled object
                graph.log(
                    store,
                    "merged" if old in inherited else "split",
                    old,
                    other=places.owner_of(store, object_id) or object_id,
                )
    graph.count_prototypes(store, changed)
    return {prototype.photo_id for prototype in moved}, changed


def _claims(store: Store, group: Group) -> Counter[int]:
    """How many of the group's prototypes each old group had. Failing any, one that has gone may come back."""
    shares = Counter(prototype.object_id for prototype in group.prototypes if prototype.object_id)
    shares.update({whole: graph.object_size(store, whole) for whole in group.objects})
    if shares:
        return shares
    former = Counter(graph.former_objects(store, (prototype.prototype_id for prototype in group.prototypes)))
    return Counter({old: share for old, share in former.items() if graph.has_gone(store, old)})
