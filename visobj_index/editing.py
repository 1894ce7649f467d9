"""The user's corrections. Each is one row that `undo` can take back, with pins that tie it to places in photos."""

import math
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import cv2

from .errors import VisobjError
from .objects.copies import in_all_frames
from .objects.owners import SAME_PLACE
from .objects.pinning import adopt, pin, release
from .objects.update import evidence_of, update_sightings
from .parts import Parts
from .polygons import overlap
from .results import Edit
from .roots import PathLike, absolute
from .store import configuration, edits, examples, files, identities, listing, places, votes
from .store.database import Store
from .store.places import Place

MAX_NAME = 200
MOST_PINS = 200  # of an object that is only named or hidden; its group says what else is the same
LABELS = ("name", "hide", "unhide")  # the edits that leave every object what it was
Reference = int | str
Photo = int | PathLike
Sightings = list[tuple[int, Place]]  # each with its photo


class Change:
    """One edit under way. It notes what `undo` will need."""

    def __init__(self, store: Store, action: str, object_id: int, detail: str) -> None:
        self._store, self.edit_id = store, edits.put_edit(store, action, object_id, detail)
        self.before: dict[str, Any] = {"rows": {}, "adopted": {}, "examples": []}
        self.photos: set[int] = set()  # whose sightings may change
        self.groups: set[int] = set()  # whose owner may

    def keep(self, object_id: int, most_pins: int = MOST_PINS) -> None:
        """Make an object the user's, if it is not yet, and pin it in photos from all through its life."""
        if not identities.identity(self._store, object_id).kept:
            self.before["adopted"][object_id] = adopt(self._store, object_id)
            sightings = sorted(places.places_of(self._store, object_id))
            self.pin(object_id, sightings[:: math.ceil(len(sightings) / most_pins) or 1] if most_pins else [])
            self.groups.add(self.before["adopted"][object_id])

    def create(self, kind: str, undone_into: int | None) -> int:
        object_id = identities.create(self._store)
        identities.change(self._store, object_id, kind=kind, kept=True)
        self.before["rows"][object_id] = {"kept": False, "merged_into": undone_into}
        return object_id

    def set(self, object_id: int, **values: object) -> None:
        was, noted = identities.identity(self._store, object_id), self.before["rows"].setdefault(object_id, {})
        for key in values:
            noted.setdefault(key, getattr(was, key))
        identities.change(self._store, object_id, **values)

    def pin(self, object_id: int, sightings: Sightings, holds: bool = True) -> None:
        pin(self._store, self.edit_id, object_id, sightings, holds)
        self.photos |= {photo_id for photo_id, _ in sightings}


@contextmanager
def changing(parts: Parts, action: str, object_id: int, detail: str = "") -> Iterator[Change]:
    """Use it while writing."""
    change = Change(parts.store, action, object_id, detail)
    yield change
    edits.put_before(parts.store, change.edit_id, change.before)
    if change.photos:
        groups = change.groups | set(identities.groups_of(parts.store, object_id))
        _settle(parts, change.photos, groups, recast=action not in LABELS)


def checked_name(name: str) -> str:
    name = name.strip()
    if not name or len(name) > MAX_NAME or any(ord(letter) < 32 or 0xD800 <= ord(letter) < 0xE000 for letter in name):
        raise VisobjError(f"a name is one line of text, of 1 to {MAX_NAME} characters")
    return name


def name(parts: Parts, reference: Reference, text: str | None) -> int:
    store, text = parts.store, None if text is None else checked_name(text)
    object_id = listing.resolve(store, reference)
    if (holder := identities.named(store, text or "")) not in (None, object_id):
        raise VisobjError(f"object {holder} has that name; if the two are one thing, merge them")
    if text is None and any(examples.examples_of(store, one) for one in identities.merged_into(store, object_id)):
        raise VisobjError("an enrolled object needs a name; give it another, or hide it")
    if text is None and not places.is_seen(store, object_id):
        raise VisobjError("it has no photo left, and would be lost without a name; hide it instead")
    if text != identities.identity(store, object_id).name:
        with changing(parts, "name", object_id, text or "") as change:
            change.keep(object_id)
            change.set(object_id, name=text)
    return object_id


def hide(parts: Parts, reference: Reference, hidden: bool) -> int:
    object_id = listing.resolve(parts.store, reference)
    if hidden != identities.identity(parts.store, object_id).hidden:
        with changing(parts, "hide" if hidden else "unhide", object_id) as change:
            change.keep(object_id)
            change.set(object_id, hidden=hidden)
    return object_id


def merge(parts: Parts, references: Sequence[Reference]) -> int:
    store = parts.store
    rows = [identities.identity(store, one) for one in dict.fromkeys(listing.resolve(store, one) for one in references)]
    if len(rows) < 2:
        raise VisobjError("merging needs two different objects")
    first, others = rows[0].object_id, [row.object_id for row in rows[1:]]
    with changing(parts, "merge", first, " ".join(map(str, others))) as change:
        for row in rows:
            change.keep(row.object_id, most_pins=0)
            change.pin(row.object_id, places.places_of(store, row.object_id))  # also where it was once rejected
        change.photos |= _photos_of(store, [first, *others])
        for other in others:
            change.set(other, merged_into=first, name=None)
            identities.log(store, "merged", other, other=first)
        kind = "object" if any(row.kind == "object" for row in rows) else rows[0].kind
        change.set(first, name=next((row.name for row in rows if row.name), None), kind=kind)
        change.set(first, hidden=all(row.hidden for row in rows))
    return first


def split(parts: Parts, reference: Reference, photos: Sequence[Photo], at: Sequence[float] | None) -> int:
    store = parts.store
    object_id = listing.resolve(store, reference)
    chosen, rest = _choose(parts, object_id, photos, at)
    if not rest:
        raise VisobjError("those are all of its sightings; a split must leave some")
    with changing(parts, "split", object_id, _told(chosen)) as change:
        change.keep(object_id, most_pins=0)
        new = change.create(identities.identity(store, object_id).kind, object_id)
        change.pin(object_id, rest)
        change.pin(object_id, chosen, holds=False)
        change.pin(new, chosen)
        edits.copy_rejections(store, change.edit_id, identities.merged_into(store, object_id), new)
        change.photos |= _photos_of(store, [object_id])
        identities.log(store, "split", object_id, other=new)
    return new


def reject(parts: Parts, reference: Reference, photos: Sequence[Photo], at: Sequence[float] | None) -> int:
    object_id = listing.resolve(parts.store, reference)
    chosen, rest = _choose(parts, object_id, photos, at)
    if not rest and not identities.identity(parts.store, object_id).name:
        raise VisobjError("those are all of its sightings; hide the object instead")
    with changing(parts, "reject", object_id, _told(chosen)) as change:
        change.pin(object_id, chosen, holds=False)  # first, so that it stands before what `keep` pins
        change.keep(object_id)
    return object_id


def undo(parts: Parts) -> Edit:
    store = parts.store
    if not (last := listing.edits(store, 1)):
        raise VisobjError("there is no edit to undo")
    photos = edits.pinned_photos(store, "edit_id", [last[0].edit_id])
    before = edits.take_back(store, last[0].edit_id)
    rows = {int(object_id): values for object_id, values in before["rows"].items()}
    photos |= _photos_of(store, [last[0].object_id, *rows]) | examples.drop_examples(store, before["examples"])
    for object_id in (one for one, values in rows.items() if "name" in values):  # a name may pass between two
        identities.change(store, object_id, name=None)
    for object_id, values in rows.items():
        identities.change(store, object_id, **values)
    for object_id, group in before["adopted"].items():
        photos |= release(store, int(object_id), group)
    _settle(parts, photos, set(), recast=True)
    return last[0]


def _settle(parts: Parts, photos: set[int], groups: set[int], recast: bool) -> None:
    """With `recast` the objects in those photos may be others now, so all that grows from them is derived again."""
    evidence = evidence_of(parts, configuration.stored_settings(parts.store))
    evidence.changes.bereft |= photos if recast else set()
    evidence.changes.groups |= groups
    update_sightings(evidence, photos)


def _photos_of(store: Store, objects: Iterable[int]) -> set[int]:
    """All in which these objects, or those merged into them, play any part."""
    family = [one for object_id in objects for one in identities.merged_into(store, object_id)]
    found = edits.pinned_photos(store, "object_id", family) | examples.photos_showing(store, family)
    for object_id in family:
        found |= votes.photos_voting_for(store, object_id) | {one for one, _ in places.places_of(store, object_id)}
    return found


def _choose(
    parts: Parts, object_id: int, photos: Sequence[Photo], at: Sequence[float] | None
) -> tuple[Sightings, Sightings]:
    """The object's sightings in some photos and in their copies, and the rest."""
    if not photos or (at is not None and (len(photos) > 1 or len(at) != 2)):
        raise VisobjError("name at least one photo; a point x, y picks a place in just one")
    store, evidence = parts.store, evidence_of(parts, configuration.stored_settings(parts.store))
    sightings, chosen = places.places_of(store, object_id), set()
    for photo in photos:
        photo_id = _photo_id(store, photo)
        here = [one for one in sightings if one[0] == photo_id]
        picked = [
            one for one in here if at is None or cv2.pointPolygonTest(one[1].outline, tuple(map(float, at)), False) >= 0
        ]
        if not picked:
            where = "" if at is None or not here else " at that point"
            raise VisobjError(f"object {object_id} has no sighting{where} in {files.readable(os.fsencode(str(photo)))}")
        for _, place in picked:
            frames = in_all_frames(evidence, photo_id, place.outline)
            chosen |= {
                one for one in sightings if one[0] in frames and overlap(one[1].outline, frames[one[0]]) > SAME_PLACE
            }
    return [one for one in sightings if one in chosen], [one for one in sightings if one not in chosen]


def _photo_id(store: Store, photo: Photo) -> int:
    """Where a number could be an id or a file's name, it is the id."""
    text = str(photo)
    if text.isascii() and text.isdecimal() and len(text) < 19 and not isinstance(photo, os.PathLike):
        return int(text)
    if not (photo_id := listing.photo_at(store, absolute(text, files.folders(store)))):
        raise VisobjError(f"{files.readable(os.fsencode(text))} is not in the index")
    return photo_id


def _told(sightings: Sightings) -> str:
    return " ".join(map(str, sorted({photo_id for photo_id, _ in sightings})))
