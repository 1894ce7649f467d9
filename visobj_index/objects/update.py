"""Keeping prototypes, objects and sightings in step with the fragments."""

from collections import defaultdict
from collections.abc import Collection

from ..compiled import Array
from ..polygons import overlap
from ..settings import Settings
from ..store import graph, photos, places
from ..store.database import Store
from .formation import form_objects
from .identity import assign_ids
from .prototypes import Disturbance, regroup
from .sightings import settle_sightings

Former = dict[bytes, list[tuple[int, Array]]]  # objects and outlines, by the photo's digest
SAME_PLACE = 0.2  # intersection over union; other features outline the same thing quite differently


def update_objects(store: Store, changed: Collection[int], settings: Settings) -> None:
    """Follow the arrival, loss or return of some photos."""
    disturbance, touched = Disturbance(), {*changed, *graph.matched_photos(store, changed)}
    for photo_id in sorted(touched):
        regroup(store, photo_id, settings, disturbance)
    _form(store, touched, disturbance, settings)


def remember_objects(store: Store) -> Former:
    former: Former = defaultdict(list)
    for digest, object_id, outline in places.discovered(store):
        former[digest].append((object_id, outline))
    return former


def form_afresh(store: Store, former: Former, settings: Settings) -> None:
    """Derive everything from the fragments again. An object that lies where one lay before gets that one's id."""
    known = photos.digests(store)
    stale = graph.clear_prototypes(store)
    disturbance = Disturbance()
    for photo_id, digest in known.items():
        regroup(store, photo_id, settings, disturbance)
        for prototype_id, outline in graph.outlines_in(store, photo_id) if digest in former else []:
            share, object_id = max((overlap(outline, before), old) for old, before in former[digest])
            if share > SAME_PLACE:
                graph.set_former_object(store, prototype_id, object_id)
    _form(store, stale | known.keys(), disturbance, settings)


def _form(store: Store, touched: set[int], disturbance: Disturbance, settings: Settings) -> None:
    moved, groups = assign_ids(store, form_objects(store, disturbance, settings), disturbance.weakened)
    settle_sightings(store, touched | moved, groups)
