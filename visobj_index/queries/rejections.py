"""What the user has said that a place is not holds for queries too."""

import numpy as np

from ..features.view import View
from ..matching.homography import project
from ..matching.views import match_views
from ..objects.natures import judge
from ..objects.owners import is_among, standing_pins
from ..parts import Parts
from ..polygons import hull
from ..results import Hit
from ..settings import Settings
from ..store.database import Store
from ..store.examples import Placement


def rejected_in(parts: Parts, photo_id: int, view: View, settings: Settings) -> list[Placement]:
    """The places that were rejected in a photo, as they lie in a view, if that is a copy of it."""
    pins = _rejected(parts.store, photo_id)
    matches = match_views(known := parts.cache.view(photo_id), view, settings) if pins else []
    if (
        not matches
        or judge(known, view, (model := matches[0].homography), matches[0].pairs, matches[0].hull_a)[0] != "copy"
    ):
        return []
    return [pin._replace(outline=view.in_photo(project(model, known.in_working(pin.outline)))) for pin in pins]


def is_rejected(store: Store, object_id: int, hit: Hit) -> bool:
    return bool(hit.polygon) and is_among(_rejected(store, hit.photo_id), object_id, hull(np.array(hit.polygon)))


def _rejected(store: Store, photo_id: int) -> list[Placement]:
    return [Placement(pin.object_id, pin.outline, 0) for pin in standing_pins(store, photo_id) if not pin.holds]
