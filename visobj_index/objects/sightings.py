"""Sightings, from the groups of prototypes and the places where enrolled examples were recognised.

A group that lies on an enrolled object is that object, so a thing that was both discovered and enrolled is listed once.
"""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable

from ..compiled import Array
from ..matching.verification import score
from ..polygons import area, overlap, share_within, to_list
from ..store import examples, graph, places
from ..store.database import Store
from ..store.examples import Placement
from ..store.places import Place

SAME_PLACE = 0.3  # intersection over union of two outlines of one thing
RIVALS = 0.5  # the same, of two things that cannot both be there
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


def vote_at(outline: Array, placements: Iterable[Placement]) -> int | None:
    share, object_id = max(((overlap(outline, one.outline), one.object_id) for one in placements), default=(0, None))
    return object_id if share > SAME_PLACE else None


def are_enough(store: Store, group: int, votes: int) -> bool:
    return votes >= min(ENOUGH_VOTES, graph.object_size(store, group) / 2)


def owner_by_votes(store: Store, group: int) -> int | None:
    vote, count = places.leading_vote(store, group)
    return vote if are_enough(store, group, count) else None


def derive_places(store: Store, photo_id: int) -> list[Place]:
    found = without_rivals(examples.placements_in(store, photo_id))
    for member in sorted(places.members_in(store, photo_id), key=lambda member: -area(member.outline)):
        object_id = member.owner or member.group
        taken = (
            share_within(member.outline, other.outline) > RIVALS for other in found if other.object_id == object_id
        )
        if not (member.owner and member.vote) and not any(taken):
            found.append(Placement(object_id, member.outline, member.support))
    return sorted(
        Place(one.object_id, json.dumps(to_list(one.outline), separators=(",", ":")), score(one.support))
        for one in found
    )


def settle_sightings(store: Store, photos: set[int], groups: Collection[int] = ()) -> None:
    """Derive the sightings of some photos again, and log what that changes. `groups` have gained or lost members."""
    if examples.example_ids(store):
        photos = photos | _settle_owners(store, photos, set(groups))
    gained: dict[int, list[int]] = defaultdict(list)
    lost: dict[int, list[int]] = defaultdict(list)
    was_seen: dict[int, bool] = {}
    for photo_id in sorted(photos):
        before, after = places.places_in(store, photo_id), derive_places(store, photo_id)
        if before != after:
            old, new = ({place.object_id for place in some} for some in (before, after))
            for object_id in old ^ new:
                was_seen.setdefault(object_id, places.is_seen(store, object_id))
                (gained if object_id in new else lost)[object_id].append(photo_id)
            places.put_places(store, photo_id, after)
    for object_id in sorted(was_seen):
        _log(store, object_id, was_seen[object_id], gained[object_id], lost[object_id])


def _settle_owners(store: Store, photos: set[int], groups: set[int]) -> set[int]:
    """Returns the photos of the groups whose owner has changed."""
    for photo_id in photos:
        placements = without_rivals(examples.placements_in(store, photo_id))
        for member in places.members_in(store, photo_id):
            if (vote := vote_at(member.outline, placements)) != member.vote:
                places.set_vote(store, member.prototype_id, vote)
                groups.add(member.group)
    changed = []
    for group in sorted(groups):
        # One that has gone keeps its owner, so that its id still leads there.
        if graph.object_size(store, group) and (owner := owner_by_votes(store, group)) != places.owner_of(store, group):
            if owner and places.is_seen(store, group):
                graph.log(store, "merged", group, other=owner)
            places.set_owner(store, group, owner)
            changed.append(group)
    return {prototype.photo_id for prototype in graph.prototypes_with(store, "object_id", changed)}


def _log(store: Store, object_id: int, was_seen: bool, gained: list[int], lost: list[int]) -> None:
    if examples.examples_of(store, object_id) or (was_seen and places.is_seen(store, object_id)):
        for event, photos in (("grew", gained), ("shrank", lost)):
            for photo_id in photos:
                graph.log(store, event, object_id, photo_id)
    elif gained:
        graph.log(store, "appeared", object_id, gained[-1])
    elif graph.has_gone(store, object_id) and not places.owner_of(store, object_id):
        graph.log(store, "went", object_id)
