"""What the user has said that a place is not holds for queries too."""

import numpy as np

from ..features.view import View
from ..matching.homography import project
from ..matching.views import match_views
from ..objects.natures import judge
from ..objects.owners import SAME_PLACE, standing_pins
from ..parts import Parts
from ..polygons import hull, share_within
from ..results import Hit
from ..settings import Settings
from ..store.database import Store
from ..store.examples import Placement


def rejected_in(parts: Parts, photo_id: int, view: View, settings: Settings) -> list[Placement]:
    """The places that were rejected in a photo, as they lie in a view, if that is a copy of it."""
    pins = [pin for pin in standing_pins(parts.store, photo_id) if not pin.holds]
    matches = match_views(known := parts.cache.view(photo_id), view, settings) if pins else []
    if (
        not matches
        or judge(known, view, (model := matches[0].homography), matches[0].pairs, matches[0].hull_a)[0] != "copy"
    ):
        return []
    return [Placement(pin.object_id, view.in_photo(project(model, known.in_working(pin.outline))), 0) for pin in pins]


def is_among(found: Placement, rejected: list[Placement]) -> bool:
    return any(
        one.object_id == found.object_id and share_within(one.outline, found.outline) > SAME_PLACE for one in rejected
    )


def is_rejected(store: Store, object_id: int, hit: Hit) -> bool:
    pins = [Placement(pin.object_id, pin.outline, 0) for pin in standing_pins(store, hit.photo_id) if not pin.holds]
    return bool(hit.polygon) and is_among(Placement(object_id, hull(np.array(hit.polygon)), 0), pins)
