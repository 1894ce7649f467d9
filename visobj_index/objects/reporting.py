"""Storing the sightings that an update has changed, with what lists show of them and what watchers are told."""

import heapq
from collections import defaultdict

from ..store import fragments, identities, places, repeats
from ..store.database import Store
from .evidence import Evidence
from .faces import settle_faces
from .reaches import LEAST_REACH
from .sightings import derive_places


def settle_sightings(evidence: Evidence) -> None:
    store, changes = evidence.store, evidence.changes
    dirty = changes.photos | set(fragments.matched_photos(store, changes.bereft))
    if evidence.settings.rules != "paper":
        # The standard of a source may have changed, so all its fragments count.
        lacking = places.photos_lacking(store, changes.sources)
        lacking |= places.photos_lacking(store, changes.reshaped, LEAST_REACH)
        lacking.update(*(places.photos_once_served(store, *one) for one in changes.withdrawn))
        dirty |= lacking - repeats.copies_among(store, lacking)
    was_seen = {object_id: places.is_seen(store, object_id) for object_id in changes.former_kinds}
    altered, before = set(changes.summaries), dict[int, set[int]]()
    _derive(evidence, dirty, before, was_seen, altered)
    # What photos say of faces does not depend on which are joined, so once more is enough.
    _derive(evidence, places.photos_showing(store, settle_faces(evidence)), before, was_seen, altered)
    gained: dict[int, list[int]] = defaultdict(list)
    lost: dict[int, list[int]] = defaultdict(list)
    for photo_id, old in sorted(before.items()):
        for object_id in old ^ {place.object_id for place in places.places_in(store, photo_id)}:
            (lost if object_id in old else gained)[object_id].append(photo_id)
    for object_id in altered:
        _summarise(store, object_id)
    for object_id in sorted(was_seen):
        was_listed = (
            was_seen[object_id] and changes.former_kinds.get(object_id, evidence.identity(object_id).kind) == "object"
        )
        _log(evidence, object_id, was_listed, gained[object_id], lost[object_id])


def _derive(
    evidence: Evidence, dirty: set[int], objects: dict[int, set[int]], was_seen: dict[int, bool], altered: set[int]
) -> None:
    """Store the sightings of some photos. Note the objects that each had at first, and which had any photo."""
    store, queue = evidence.store, sorted(dirty)
    while queue:  # in order of id, since a repeat takes its sightings from an earlier frame
        photo_id = heapq.heappop(queue)
        before, after = places.places_in(store, photo_id), derive_places(evidence, photo_id)
        if before == after:
            continue
        old, new = ({place.object_id for place in some} for some in (before, after))
        objects.setdefault(photo_id, old)
        for object_id in (old ^ new) - was_seen.keys():
            was_seen[object_id] = places.is_seen(store, object_id)
        places.put_places(store, photo_id, after)
        altered |= {place.object_id for place in set(before) ^ set(after)}
        for follower in set(repeats.followers(store, photo_id)) - dirty:
            dirty.add(follower)
            heapq.heappush(queue, follower)


def _summarise(store: Store, object_id: int) -> None:
    """A thing tells most if it turns up on many days and in many surroundings, and is matched well."""
    tally = places.tally(store, object_id)
    merit = (tally.occasions * (1 + tally.backgrounds)) ** 0.5 * round(tally.score or 0, 6)
    places.put_summary(store, object_id, tally, round(merit, 3))


def _log(evidence: Evidence, object_id: int, was_listed: bool, gained: list[int], lost: list[int]) -> None:
    store, now = evidence.store, evidence.identity(object_id)
    is_listed = now.kind == "object" and places.is_seen(store, object_id)
    if (was_listed and is_listed) or (now.kept and now.kind == "object"):
        for event, photos in (("grew", gained), ("shrank", lost)):
            for photo_id in [] if now.hidden else photos:
                identities.log(store, event, object_id, photo_id)
    elif is_listed:
        identities.log(store, "appeared", object_id, gained[-1] if gained else None)
    elif was_listed and now.face_of:
        identities.log(store, "merged", object_id, other=now.face_of)
    elif was_listed and not (now.merged_into or now.owner):
        identities.log(store, "went", object_id)
