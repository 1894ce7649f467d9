"""Making a discovered object the user's own, so that it no longer depends on what the graph does."""

import math
from collections.abc import Collection, Iterable

from ..polygons import share_within
from ..store import edits, fragments, identities, photos, places, prototypes, votes
from ..store.database import Store
from ..store.edits import Pin
from ..store.places import Place
from .copies import brought_in, from_other_frames
from .evidence import Evidence
from .growth import carried_in
from .owners import ENOUGH_VOTES, RIVALS
from .ties import HANGING
from .traits import FEW, SURE


def adopt(store: Store, group: int) -> int:
    """The id that the user knows becomes that of a kept object. Returns the unseen id that its group goes on under."""
    unseen = identities.create(store)
    identities.renumber(store, group, unseen)
    identities.change(store, unseen, owner=group)
    votes.own_whole(store, unseen, group)
    identities.change(store, group, kept=True, traits=None)
    return unseen


def release(store: Store, object_id: int, group: int) -> set[int]:
    """Undo `adopt`: the group takes the id back, unless it has gone since. Returns the photos of the group."""
    while later := identities.identity(store, group).merged_into:
        group = later
    identities.change(store, object_id, kept=False)
    for other in identities.groups_of(store, object_id):
        identities.change(store, other, owner=None)
    shown = prototypes.photos_of(store, "object_id", [group])  # it may have lost its owner, and be seen as itself
    if identities.identity(store, group).prototypes:
        identities.renumber(store, group, object_id)
        identities.change(store, group, merged_into=object_id, owner=None)
    return shown


def pin(store: Store, edit_id: int, object_id: int, sightings: Iterable[tuple[int, Place]], holds: bool = True) -> None:
    for photo_id, place in sightings:
        edits.put_pin(store, photo_id, Pin(edit_id, object_id, holds, place.outline, place.support))


def pass_pins_on(evidence: Evidence, going: Collection[int]) -> None:
    """Before a kept object loses the last of the photos that it was pinned in, pin it in those that came later."""
    store = evidence.store
    for object_id in sorted({identities.successor(store, one) for one in edits.pinned_objects(store, going)}):
        family = identities.merged_into(store, object_id)
        pinned = edits.pinned_photos(store, "object_id", family)
        if sum(one not in going and photos.is_present(store, one) for one in pinned) < ENOUGH_VOTES:
            later = [one for one in places.places_of(store, object_id) if one[0] not in pinned and one[0] not in going]
            pin(store, edits.founding_edit(store, object_id), object_id, later)
            evidence.changes.photos |= {photo_id for photo_id, _ in later}
            evidence.changes.groups |= set(identities.groups_of(store, object_id)) if later else set()


def inherit_pins(evidence: Evidence, photo_id: int) -> None:
    """A new photo takes those of its copies, as when a tagger rewrites a file, and of an object whose photos went."""
    store = evidence.store
    for other, fragment_id in from_other_frames(evidence, photo_id):
        for one in edits.pins_in(store, other, missing_too=True):
            if (outline := brought_in(evidence, photo_id, fragment_id, one.outline)) is not None:
                _inherit(evidence, photo_id, one._replace(outline=outline))
    for fragment_id, other in edits.to_missing_pinned(store, photo_id):
        end, pins = evidence.end(fragments.region(store, photo_id, fragment_id)), edits.pins_in(store, other, True)
        for one in pins:
            stands = one is next(first for first in pins if first.object_id == one.object_id)
            if one.holds and stands and _is_orphan(store, identities.successor(store, one.object_id), photo_id):
                found = carried_in(evidence, end, one.outline, shortfall=math.inf)
                if found and found[1] >= max(SURE, HANGING * one.support):
                    _inherit(evidence, photo_id, one._replace(outline=found[0], support=found[1]))


def _is_orphan(store: Store, object_id: int, newcomer: int) -> bool:
    pinned = edits.pinned_photos(store, "object_id", identities.merged_into(store, object_id)) - {newcomer}
    return sum(photos.is_present(store, one) for one in pinned) < FEW


def _inherit(evidence: Evidence, photo_id: int, new: Pin) -> None:
    own = edits.pins_in(evidence.store, photo_id)
    if not any(one[:2] == new[:2] and share_within(one.outline, new.outline) > RIVALS for one in own):
        edits.put_pin(evidence.store, photo_id, new)
        owner = identities.successor(evidence.store, new.object_id)
        evidence.changes.groups |= set(identities.groups_of(evidence.store, owner))
