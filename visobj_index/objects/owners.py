"""Which of the user's kept objects each prototype is a sighting of.

A prototype votes for the object that was pinned or recognised where it lies. A group belongs to the objects with
enough of its votes. If there are several, they share it out along its strongest links, and so never merge.
"""

import heapq
from collections import defaultdict
from collections.abc import Iterable

from ..compiled import Array
from ..polygons import overlap, share_within
from ..store import edits, examples, identities, places, prototypes, ties, votes
from ..store.database import Store
from ..store.edits import Pin
from ..store.examples import Placement
from ..store.fragments import outline_from
from ..store.prototypes import Prototype
from .evidence import Evidence

SAME_PLACE = 0.3  # intersection over union of two outlines of one thing
RIVALS = 0.5  # the same, of two things that cannot both be there
SURELY_THE_SAME = 0.65
SAME_KIND = 0.15  # added to it, where a thing and its group or part both fit a pin
ENOUGH_VOTES = 8  # prototypes; of a smaller group, half


def without_rivals(found: Iterable[Placement]) -> list[Placement]:
    """Of several claims on one place, the first. A thing within another, such as a label on a box, is no rival."""
    kept: list[Placement] = []
    for one in found:
        if not any(
            share_within(one.outline, other.outline) > RIVALS
            if one.object_id == other.object_id
            else overlap(one.outline, other.outline) > RIVALS
            for other in kept
        ):
            kept.append(one)
    return kept


def is_among(found: Iterable[Placement], object_id: int, outline: Array) -> bool:
    """Whether one of them is that object at that place."""
    return any(one.object_id == object_id and share_within(outline, one.outline) > SAME_PLACE for one in found)


def recognised_in(store: Store, photo_id: int) -> list[Placement]:
    found = examples.placements_in(store, photo_id)
    return without_rivals(one._replace(object_id=identities.successor(store, one.object_id)) for one in found)


def standing_pins(store: Store, photo_id: int) -> list[Pin]:
    """Those that no later edit has overruled, the newest first."""
    standing: list[Pin] = []
    for pin in edits.pins_in(store, photo_id):
        pin = pin._replace(object_id=identities.successor(store, pin.object_id))
        if not any(
            one.object_id == pin.object_id and share_within(one.outline, pin.outline) > RIVALS for one in standing
        ):
            standing.append(pin)
    return standing


def vote_at(outline: Array, placements: Iterable[Placement]) -> int | None:
    share, object_id = max(((overlap(outline, one.outline), one.object_id) for one in placements), default=(0, None))
    return object_id if share > SAME_PLACE else None


def are_enough(store: Store, group: int, count: int, pinned: int = 0) -> bool:
    return count >= min(ENOUGH_VOTES, identities.identity(store, group).prototypes / 2, pinned / 2 or ENOUGH_VOTES)


def settle_owners(evidence: Evidence) -> None:
    store, changes = evidence.store, evidence.changes
    groups = changes.groups | {one.object_id for one in ties.members(store, "prototype_id", changes.relinked)}
    for photo_id in sorted(changes.photos):
        groups |= _settle_votes(evidence, photo_id)
    concerned: set[int | None] = set()
    for group in sorted(filter(None, groups)):
        if not (was := evidence.identity(group)).prototypes:  # it keeps its owner, so that its id still leads there
            continue
        owners = [
            vote
            for vote, count in votes.votes(store, group)
            if are_enough(store, group, count, edits.count_pins(store, identities.merged_into(store, vote)))
        ]
        first = owners[0] if owners else None
        if first != was.owner:
            if first and not was.owner and was.kind == "object" and places.is_seen(store, group):
                identities.log(store, "merged", group, other=first)
            evidence.change_identity(group, owner=first)
        concerned |= {first, was.owner}
        moved = _share_out(store, group, owners) if len(owners) > 1 else votes.own_whole(store, group, first)
        photos = prototypes.photos_of(store, "prototype_id", moved)
        changes.photos |= photos
        changes.sources |= set(moved)
        changes.bereft |= photos - changes.regrouped
    for owner in filter(None, concerned):  # only now is it known which is the largest group of each
        for largest in identities.groups_of(store, owner)[:1]:
            evidence.change_identity(owner, parent_id=identities.identity(store, largest).parent_id)


def _settle_votes(evidence: Evidence, photo_id: int) -> set[int | None]:
    """Returns the groups in which a vote has changed."""
    store, changed = evidence.store, set()
    members = {one: outline_from(one.outline) for one in prototypes.in_photo(store, photo_id) if one.object_id}
    verdicts: dict[Prototype, int] = {}
    for pin in standing_pins(store, photo_id):
        for one in _lying_at(evidence, members, pin.object_id, pin.outline):
            if one not in verdicts or (pin.holds and verdicts[one] < 0):
                verdicts[one] = pin.object_id if pin.holds else -pin.object_id
    recognised = {
        one: placement.object_id
        for placement in reversed(recognised_in(store, photo_id))
        for one in _lying_at(evidence, members, placement.object_id, placement.outline)
    }
    for one in members:
        verdict, vote = verdicts.get(one), recognised.get(one)
        if verdict:
            vote = verdict if verdict > 0 else None if vote == -verdict else vote
        if (vote, verdict) != (one.vote, one.verdict):
            votes.set_vote(store, one.prototype_id, vote, verdict)
            changed.add(one.object_id)
            if one._replace(verdict=verdict).seen_as != one.seen_as:
                evidence.changes.bereft.add(photo_id)
    return changed


def _lying_at(evidence: Evidence, members: dict[Prototype, Array], object_id: int, place: Array) -> list[Prototype]:
    """The prototypes of the one group that best fits a kept object's place. Its part or its group must fit closely."""
    fits = {}
    for one, outline in members.items():
        is_same_kind = evidence.identity(one.object_id or 0).kind == evidence.identity(object_id).kind
        if (share := overlap(outline, place)) > (SAME_PLACE if is_same_kind else SURELY_THE_SAME):
            fits[one] = share + SAME_KIND * is_same_kind
    if not (best := max(fits, key=lambda one: fits[one], default=None)):
        return []
    return [
        one
        for one, outline in members.items()
        if one.object_id == best.object_id and share_within(outline, members[best]) > RIVALS
    ]


def _share_out(store: Store, group: int, owners: list[int]) -> list[int]:
    """Each prototype with no vote goes where its strongest path leads. Returns those whose owner has changed."""
    moved, undecided = votes.own_as_voted(store, group, owners), votes.undecided(store, group, owners)
    links = ties.links(store, undecided)
    voted = votes.voted(store, group, owners, {link[1] for link in links})
    onward, heap = defaultdict(list), []
    for own, other, support, _ in links:
        step = -support, *undecided[own][:2], own
        if other in voted:
            heap.append((*step, voted[other]))
        else:
            onward[other].append(step)
    heapq.heapify(heap)
    found: dict[int, int] = {}
    while heap:
        *_, number, owner = heapq.heappop(heap)
        if number not in found:
            found[number] = owner
            for step in onward[number]:
                if step[-1] not in found:
                    heapq.heappush(heap, (*step, owner))
    changed = [number for number, (_, _, was) in undecided.items() if found.get(number) != was]
    votes.set_owners(store, ((found.get(number), number) for number in changed))
    return moved + changed
