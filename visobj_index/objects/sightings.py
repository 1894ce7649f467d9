"""The sightings in one photo: of enrolled examples, of groups of prototypes, by growth, and by the user's word."""

import json
from collections.abc import Iterator

from ..compiled import Array
from ..matching.verification import score
from ..polygons import area, overlap, share_within, to_list
from ..store import fragments, meetings, photos, places, prototypes, relations, repeats
from ..store.examples import Placement
from ..store.fragments import outline_from
from ..store.places import Place
from ..store.prototypes import Prototype
from .evidence import Evidence
from .faces import meetings_in
from .growth import grown
from .outlines import carried_back, completed, frame_of, typical
from .owners import RIVALS, is_among, recognised_in, standing_pins
from .reaches import reaches_from
from .traits import WIDE

LARGE_ENOUGH = 0.25  # of the frame; a cover is no better for more
STILL_THERE = 3  # inliers; in a burst, a thing may have left
OUTDONE, LIKE_SIZE = 1.5, 3  # times its support; times its area
SHARP = 640 * 480  # px; a smaller photo makes a worse cover
EDGE = 0.01  # of the frame: an outline this near its edge may be cut off
MISTAKEN = 0.65  # intersection over union with a pin: the place that the user gave to another object


def derive_places(evidence: Evidence, photo_id: int) -> list[Place]:
    """It also stores what the photo says of faces."""
    store = evidence.store
    if not photos.is_present(store, photo_id):
        meetings.put_meetings(store, photo_id, [])
        return []
    frame, repeat = frame_of(evidence, photo_id), repeats.repeat_of(store, photo_id)
    found = recognised_in(store, photo_id)
    for one in _from_earlier_frame(evidence, photo_id, repeat.via, frame) if repeat else []:
        _add(evidence, found, one)
    _add_prototypes(evidence, found, photo_id, frame)
    whole = [one for one in found if _grows(evidence, one.object_id) or evidence.identity(one.object_id).kept]
    hierarchy, is_copy = evidence.settings.rules != "paper", repeat and repeats.copies_among(store, [photo_id])
    reaches = reaches_from(evidence, photo_id, whole) if hierarchy and not is_copy else []
    reached = grown(evidence, photo_id, whole, reaches)
    met = meetings_in(evidence, photo_id, reaches, found + reached) if hierarchy and not repeat else set()
    meetings.put_meetings(store, photo_id, met)
    doubtful = {id(one.outline) for one in reached}

    first = repeat.first if repeat else photo_id
    occasion = (repeats.exif_time(store, first) or "")[:10] or str(first)
    backdrops = _backdrops(evidence, photo_id)
    return sorted(
        Place(
            one.object_id,
            json.dumps(to_list(one.outline), separators=(",", ":")),
            score(one.support),
            occasion,
            fresh=not repeat and id(one.outline) not in doubtful and _is_fresh(one.outline, backdrops, frame),
            beauty=round(_beauty(one, frame) / (2 if id(one.outline) in doubtful else 1), 4),
        )
        for one in _as_the_user_said(evidence, photo_id, _as_wholes(evidence, found + reached))
    )


def _from_earlier_frame(evidence: Evidence, photo_id: int, via: int, frame: Array) -> Iterator[Placement]:
    store = evidence.store
    end = evidence.end(fragments.region(store, photo_id, repeats.coinciding_fragment(store, photo_id, via)))
    for place in sorted(places.places_in(store, via), key=lambda place: (-place.score, place.polygon)):
        outline = carried_back(end, place.outline, frame)
        if outline is not None and (end.region.nature == "copy" or end.count_in(outline) >= STILL_THERE):
            yield Placement(place.object_id, outline, place.support)


def _add_prototypes(evidence: Evidence, found: list[Placement], photo_id: int, frame: Array) -> None:
    here = prototypes.in_photo(evidence.store, photo_id)
    for one in here if evidence.settings.rules == "paper" else typical(here):
        object_id, outline = one.seen_as, outline_from(one.outline)
        is_recognised = one.owner and one.vote and not one.verdict  # so an example has given this place its object
        if object_id and not (is_recognised or _is_outdone(evidence, one, here) or is_among(found, object_id, outline)):
            outline = completed(evidence, one, frame) if _grows(evidence, object_id) else outline
            _add(evidence, found, Placement(object_id, outline, one.support))


def _grows(evidence: Evidence, object_id: int) -> bool:
    return evidence.settings.rules != "paper" and evidence.identity(object_id).kind == "object"


def _is_outdone(evidence: Evidence, leaf: Prototype, here: list[Prototype]) -> bool:
    """Whether it only hangs on its object, while something else matches the same place far better."""
    if leaf.bound or leaf.verdict or not _grows(evidence, leaf.seen_as or 0):
        return False
    return any(
        one.object_id not in (None, leaf.object_id)
        and one.support > OUTDONE * leaf.support
        and one.fill < LIKE_SIZE * leaf.fill
        and share_within(outline_from(one.outline), outline_from(leaf.outline)) > RIVALS
        for one in here
    )


def _add(evidence: Evidence, found: list[Placement], new: Placement) -> None:
    """A place has one sighting of an object, and holds one object."""
    rivals = (one for one in found if _grows(evidence, new.object_id) and _grows(evidence, one.object_id))
    if not is_among(found, new.object_id, new.outline) and all(
        overlap(new.outline, one.outline) <= RIVALS for one in rivals
    ):
        found.append(new)


def _as_wholes(evidence: Evidence, found: list[Placement]) -> list[Placement]:
    """A face is a sighting of the thing that it is a face of."""
    wholes = [one for one in found if not evidence.identity(one.object_id).face_of]
    for one in found:
        if (whole := evidence.identity(one.object_id).face_of) and not is_among(wholes, whole, one.outline):
            wholes.append(one._replace(object_id=whole))
    return wholes


def _as_the_user_said(evidence: Evidence, photo_id: int, found: list[Placement]) -> list[Placement]:
    pins = standing_pins(evidence.store, photo_id)
    for pin in pins:
        if not pin.holds:
            found = [one for one in found if not is_among([one], pin.object_id, pin.outline)]
    for pin in pins:
        if pin.holds and not is_among(found, pin.object_id, pin.outline):
            found = [*found, Placement(pin.object_id, pin.outline, pin.support)]
    claimed = [pin for pin in pins if pin.holds]
    return [
        one
        for one in found
        if any(is_among([one], pin.object_id, pin.outline) for pin in claimed)
        or not any(
            evidence.identity(pin.object_id).kind == evidence.identity(one.object_id).kind
            and overlap(pin.outline, one.outline) > MISTAKEN
            for pin in claimed
        )
    ]


def _backdrops(evidence: Evidence, photo_id: int) -> list[Array]:
    """The outlines of the photo's prototypes that hold another."""
    holding = {one.large for one in relations.in_photo(evidence.store, photo_id) if one.within}
    return [outline_from(one.outline) for one in prototypes.having(evidence.store, "prototype_id", holding)]


def _is_fresh(outline: Array, backdrops: list[Array], frame: Array) -> bool:
    """Whether it stands on a background that no other photo shows."""
    size = area(outline)
    return size < WIDE * area(frame) and not any(
        area(other) > 2 * size and share_within(outline, other) > 0.5 for other in backdrops
    )


def _beauty(found: Placement, frame: Array) -> float:
    """A good cover is well matched, large, and whole."""
    low, high, size = found.outline.min(axis=0), found.outline.max(axis=0), frame.max(axis=0)
    is_cut = (low < EDGE * size).any() or (high > (1 - EDGE) * size).any()
    return (
        score(found.support)
        * min(area(found.outline) / max(area(frame), SHARP), LARGE_ENOUGH) ** 0.5
        / (2 if is_cut else 1)
    )
