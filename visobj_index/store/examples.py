"""Enrolled examples, and the places in photos where they were recognised."""

from collections.abc import Iterable
from typing import NamedTuple

from ..compiled import Array
from ..extraction import Features
from ..features.keypoints import Keypoints
from ..features.view import View
from ..matching.model import Model
from .contours import model_of, put_model
from .database import CHOSEN, Store, among
from .fragments import outline_bytes, outline_from


class Example(NamedTuple):
    example_id: int
    object_id: int
    view: View
    vector: bytes
    model: Model | None = None  # of a plain thing


class Placement(NamedTuple):
    object_id: int
    outline: Array  # in pixels of the photo
    support: float


def put_example(
    store: Store, example_id: int | None, object_id: int, pixels: bytes, features: Features, model: Model | None
) -> int:
    """With no id, a new one."""
    view = features.view
    example_id = store.insert(
        "insert or replace into visobj_examples values (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        *(example_id, object_id, *view.size, *view.keypoints.size),
        *(features.vector.tobytes(), view.thumbnail, view.keypoints.to_bytes(), pixels),
    )
    put_model(store, example_id, model)
    return example_id


def example_ids(store: Store) -> list[int]:
    return store.column("select example_id from visobj_examples order by 1")


def example(store: Store, example_id: int) -> Example:
    ((object_id, width, height, *working, vector, thumbnail, keypoints),) = store.rows(
        "select object_id, width, height, working_width, working_height, vector, thumbnail, keypoints"
        " from visobj_examples where example_id = ?",
        example_id,
    )
    view = View((width, height), Keypoints.from_bytes(tuple(working), keypoints), thumbnail)
    return Example(example_id, object_id, view, vector, model_of(store, example_id))


def examples_of(store: Store, object_id: int | None) -> list[int]:
    return store.column("select example_id from visobj_examples where object_id = ? order by 1", object_id)


def pixels_of(store: Store, example_id: int) -> bytes:
    return store.value("select pixels from visobj_examples where example_id = ?", example_id)


def drop_examples(store: Store, example_ids: Iterable[int]) -> set[int]:
    """Returns the photos in which they were recognised."""
    chosen = among(example_ids)
    store.run(f"delete from visobj_examples where example_id {CHOSEN}", chosen)
    return set(store.column(f"delete from visobj_placements where example_id {CHOSEN} returning photo_id", chosen))


def photos_showing(store: Store, objects: Iterable[int]) -> set[int]:
    sql = f"select photo_id from visobj_placements join visobj_examples using (example_id) where object_id {CHOSEN}"
    return set(store.column(sql, among(objects)))


def put_placement(store: Store, photo_id: int, example_id: int, outline: Array, support: float) -> None:
    store.run(
        "insert into visobj_placements values (?, ?, ?, ?)", photo_id, example_id, support, outline_bytes(outline)
    )


def placements_in(store: Store, photo_id: int) -> list[Placement]:
    """The best supported first. None while the photo is missing."""
    rows = store.run(
        "select object_id, outline, support from visobj_placements join visobj_examples using (example_id)"
        " join visobj_contents using (photo_id) where photo_id = ? and present"
        " order by support desc, example_id, outline",
        photo_id,
    )
    return [Placement(object_id, outline_from(outline), support) for object_id, outline, support in rows]
