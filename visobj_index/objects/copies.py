"""Following a place from a photo into its copies and the rest of its burst."""

from collections.abc import Iterator

from ..compiled import Array
from ..store import fragments, repeats
from .evidence import Evidence
from .outlines import carried_back, frame_of
from .witnesses import is_one_shot

IDENTICAL = 0.002  # of the frame: the same pixels, whatever times a tagger has given them


def from_other_frames(evidence: Evidence, photo_id: int) -> Iterator[tuple[int, int]]:
    """The photos, also missing ones, that were matched with this one as the same shot. Each with that fragment."""
    for other, fragment_id, nature, drift in repeats.coinciding(evidence.store, photo_id):
        if is_one_shot(evidence.store, other, photo_id, nature, drift) or (nature == "copy" and drift < IDENTICAL):
            yield other, fragment_id


def brought_in(evidence: Evidence, photo_id: int, fragment_id: int, outline: Array) -> Array | None:
    """An outline from the other photo of a fragment."""
    end = evidence.end(fragments.region(evidence.store, photo_id, fragment_id))
    return carried_back(end, outline, frame_of(evidence, photo_id))


def in_all_frames(evidence: Evidence, photo_id: int, outline: Array) -> dict[int, Array]:
    """The same place in each photo of the same witness."""
    store, found, queue = evidence.store, {photo_id: outline}, [photo_id]
    first = repeats.first_frame(store, photo_id)
    for source in queue:
        for other, fragment_id in from_other_frames(evidence, source):
            is_new = other not in found and repeats.first_frame(store, other) == first
            if is_new and (there := brought_in(evidence, other, fragment_id, found[source])) is not None:
                found[other] = there
                queue.append(other)
    return found
