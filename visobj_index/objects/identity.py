"""Which id each group of prototypes gets, so that users' references to objects keep their meaning."""

from collections import Counter

from ..store import identities, prototypes, ties
from ..store.database import Store
from ..store.ties import Member
from .evidence import Evidence
from .formation import Group


def assign_ids(evidence: Evidence, groups: list[Group], doubtful: list[Member]) -> None:
    """In a split or a merge the larger side keeps its id. The id that a merge retires leads to the other."""
    store, changes = evidence.store, evidence.changes
    in_doubt = Counter(one.object_id for one in doubtful)
    identities.count_prototypes(store, changes.loosened)
    # What is left of a group stands for it, also where the search did not come to it.
    met = {whole for group in groups for whole in group.objects}
    rests = [old for old in changes.loosened if identities.identity(store, old).prototypes > in_doubt[old]]
    groups = groups + [Group([old], []) for old in rests if old not in met]
    groups = [one for one in groups if one.prototypes or len(one.objects) > 1 or one.objects[0] in changes.loosened]
    claims = [_claims(store, group, in_doubt) for group in groups]
    heirs: dict[int, int] = {}  # an old id to the group with most of its prototypes
    for _, number, old in sorted((-share, n, old) for n, shares in enumerate(claims) for old, share in shares.items()):
        heirs.setdefault(old, number)

    doubted = {one.prototype_id for one in doubtful}
    targets: dict[Member, int | None] = dict.fromkeys(doubtful)
    changes.groups |= changes.loosened.keys() | heirs.keys()
    for number, (group, shares) in enumerate(zip(groups, claims)):
        inherited = sorted((old for old in shares if heirs[old] == number), key=lambda old: (-shares[old], old))
        object_id = inherited[0] if inherited else identities.create(store)
        absorbed = ties.members(store, "object_id", set(group.objects) - {object_id})
        targets |= dict.fromkeys(
            [*group.prototypes, *(one for one in absorbed if one.prototype_id not in doubted)], object_id
        )
        changes.groups.add(object_id)
        for old in sorted(shares.keys() - {object_id}):
            was = identities.identity(store, old)
            if old in inherited:
                identities.change(store, old, merged_into=object_id)
            if was.kind == "object" and not was.owner:  # users know the others by their owner
                event = "merged" if old in inherited else "split"
                identities.log(store, event, old, other=identities.successor(store, object_id))
    _move(evidence, {one: target for one, target in targets.items() if one.object_id != target})


def _move(evidence: Evidence, targets: dict[Member, int | None]) -> None:
    store, changes = evidence.store, evidence.changes
    prototypes.note_former_objects(store, (one.prototype_id for one, target in targets.items() if not target))
    by_target: dict[int | None, list[int]] = {}
    for one, target in targets.items():
        by_target.setdefault(target, []).append(one.prototype_id)
    for target, members in by_target.items():
        prototypes.assign(store, members, target)
    identities.count_prototypes(store, changes.groups)
    moved = {one.prototype_id for one in targets}
    changes.sources |= moved
    changes.withdrawn |= {(one.photo_id, one.object_id) for one in targets if one.object_id}
    changes.regrouped |= {one.photo_id for one in targets}
    changes.photos |= prototypes.voting_photos(store, "prototype_id", moved | changes.renewed)


def _claims(store: Store, group: Group, in_doubt: Counter[int | None]) -> Counter[int]:
    """How many of the group's prototypes each old group had. Failing any, one that has gone may come back."""
    shares = Counter(prototype.object_id for prototype in group.prototypes if prototype.object_id)
    shares.update({whole: identities.identity(store, whole).prototypes - in_doubt[whole] for whole in group.objects})
    if shares:
        return shares
    former = Counter(prototypes.former_objects(store, (prototype.prototype_id for prototype in group.prototypes)))
    return Counter({old: share for old, share in former.items() if identities.identity(store, old).has_gone})
