"""Making a discovered object the user's own, so that it no longer depends on what the graph does."""

from collections.abc import Collection, Iterable

from ..store import edits, identities, photos, places
from ..store.database import Store
from ..store.edits import Pin
from ..store.places import Place
from .evidence import Evidence
from .owners import ENOUGH_VOTES


def adopt(store: Store, group: int) -> int:
    """The id that the user knows becomes that of a kept object. Returns the unseen id that its group goes on under."""
    unseen = identities.create(store)
    identities.renumber(store, group, unseen)
    identities.change(store, unseen, owner=group)
    identities.change(store, group, kept=True, traits=None)
    return unseen


def release(store: Store, object_id: int, group: int) -> None:
    """Undo `adopt`: the group takes the id back, unless it has gone since."""
    while later := identities.identity(store, group).merged_into:
        group = later
    identities.change(store, object_id, kept=False)
    for other in identities.groups_of(store, object_id):
        identities.change(store, other, owner=None)
    if identities.identity(store, group).prototypes:
        identities.renumber(store, group, object_id)
        identities.change(store, group, merged_into=object_id, owner=None)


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
            pin(store, edits.last_edit(store, family), object_id, later)
            evidence.changes.photos |= {photo_id for photo_id, _ in later}
            evidence.changes.groups |= set(identities.groups_of(store, object_id)) if later else set()
