"""Looking for a model in the indexed photos: the table of parts offers some, and each is aligned with it."""

from functools import partial
from typing import NamedTuple

import numpy as np

from ..compiled import Array
from ..matching.contours import match_contours
from ..matching.model import Model
from ..parts import Parts
from ..retrieval.feature_table import rank_photos
from ..store import contours, photos
from ..workers import cores, pool

FEWEST_MATCHED, MOST_MATCHED = 160, 600  # photos, before any further wave
SHARE_MATCHED = 1 / 16  # of the photos, on top of the fewest
WAVE = 40  # photos. Another follows for as long as the last one held a verified place


class Aligned(NamedTuple):
    photo_id: int
    outline: Array  # in pixels of the photo
    support: float
    verified: bool
    mirrored: bool = False


def search(
    parts: Parts, model: Model, limit: int | None, colour: bool, briefly: bool = False
) -> tuple[list[Aligned], list[int]]:
    """The likely places; and all the photos that are present and have parts, the most promising first.

    `briefly` is for a second try at what keypoints should have found. Its effort stays that of a small collection.
    """
    tables, absent = parts.cache.tables(), photos.absent(parts.store)
    known = np.concatenate([table.photo_ids for table in tables])
    count = FEWEST_MATCHED if briefly else min(FEWEST_MATCHED + int(SHARE_MATCHED * len(known)), MOST_MATCHED)
    ranked = rank_photos(model, tables, briefly) if len(known) > count else []
    ordered = np.concatenate([first := np.array(ranked, np.int64), known[~np.isin(known, first)]])
    offered = ordered[~np.isin(ordered, list(absent))].tolist()
    found: list[Aligned] = []
    start, stop, match = 0, max(count, limit or 0), partial(match_contours, model, colour=colour)
    with pool(cores()) as threads:
        while chosen := offered[start:stop]:
            scenes = contours.scenes_of(parts.store, chosen)
            for (photo_id, scene), fits in zip(scenes.items(), threads.map(match, scenes.values())):
                found += [Aligned(photo_id, scene.in_photo(fit.outline), fit.support, fit.verified) for fit in fits]
            verified = {place.photo_id for place in found if place.verified}
            if verified.isdisjoint(chosen[-WAVE:]) or (limit and len(verified) >= limit):
                break
            start, stop = stop, stop + WAVE
    return found, offered
