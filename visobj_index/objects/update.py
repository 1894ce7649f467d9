"""Keeping prototypes and objects in step with the fragments."""

from collections import defaultdict
from collections.abc import Collection

from ..compiled import Array
from ..polygons import area, common_area, hull
from ..settings import Settings
from ..store import graph, photos
from ..store.database import Store
from .formation import form_objects
from .identity import assign_ids
from .prototypes import Disturbance, regroup

Former = dict[bytes, list[tuple[int, Array]]]  # the objects and outlines in each photo, by its digest
SAME_PLACE = 0.2  # intersection over union; other features outline the same thing quite differently


def update_objects(store: Store, changed: Collection[int], settings: Settings) -> None:
    """Follow the arrival, loss or return of some photos."""
    disturbance = Disturbance()
    for photo_id in sorted({*changed, *graph.matched_photos(store, changed)}):
        regroup(store, photo_id, settings, disturbance)
    assign_ids(store, form_objects(store, disturbance, settings), disturbance)


def remember_objects(store: Store) -> Former:
    former: Former = defaultdict(list)
    for digest, object_id, outline in graph.outlines_of_objects(store):
        former[digest].append((object_id, hull(outline)))
    return former


def form_afresh(store: Store, former: Former, settings: Settings) -> None:
    """Derive everything from the fragments again. An object that lies where one lay before gets that one's id."""
    graph.clear_prototypes(store)
    disturbance = Disturbance()
    for photo_id, digest in photos.digests(store).items():
        regroup(store, photo_id, settings, disturbance)
        for prototype_id, outline in graph.outlines_in(store, photo_id) if digest in former else []:
            overlap, object_id = max((_overlap(hull(outline), before), old) for old, before in former[digest])
            if overlap > SAME_PLACE:
                graph.set_former_object(store, prototype_id, object_id)
    assign_ids(store, form_objects(store, disturbance, settings), disturbance)
    for object_id in sorted({old for places in former.values() for old, _ in places}):
        if graph.has_gone(store, object_id):
            graph.log(store, "went", object_id)


def _overlap(one: Array, other: Array) -> float:
    common = common_area(one, other)
    return common / (area(one) + area(other) - common)
