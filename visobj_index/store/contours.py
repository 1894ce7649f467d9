"""The contour parts of photos, and the models of enrolled examples. Those of another version count as lacking."""

import json
from collections.abc import Iterator

from ..features.contours import Contours, is_sound
from ..features.scene import Scene
from ..matching.model import Model
from ..versions import CONTOURS
from .database import CHOSEN, Store, among


def put_parts(store: Store, photo_id: int, contours: Contours) -> None:
    """Unless the photo has been forgotten meanwhile."""
    store.run(
        "insert or replace into visobj_contours select photo_id, ?, ? from visobj_contents where photo_id = ?",
        *(CONTOURS, contours.to_bytes(), photo_id),
    )


def photos_with_parts(store: Store, first: int = 0, last: int = 2**63 - 1) -> list[int]:
    """They come as one value, which is several times quicker than a row each. A query may ask for all."""
    sql = "select json_group_array(photo_id) from visobj_contours where version = ? and photo_id between ? and ?"
    return sorted(json.loads(store.value(sql, CONTOURS, first, last)))


def parts_of(store: Store, first: int, last: int) -> Iterator[tuple[int, Contours]]:
    rows = store.run(
        "select photo_id, data from visobj_contours where version = ? and photo_id between ? and ? order by 1",
        *(CONTOURS, first, last),
    )
    return ((photo_id, Contours.from_bytes(data)) for photo_id, data in rows)


def scenes_of(store: Store, photo_ids: list[int]) -> dict[int, Scene]:
    rows = store.run(
        "select photo_id, photo.width, photo.height, parts.data, thumbnail from visobj_contours as parts"
        " join visobj_contents as photo using (photo_id) join visobj_keypoints using (photo_id)"
        f" where +version = ? and photo_id {CHOSEN}",
        *(CONTOURS, among(photo_ids)),
    )
    return {row[0]: Scene(row[1:3], Contours.from_bytes(row[3]), row[4]) for row in rows}


def damaged(store: Store) -> list[int]:
    """The photos whose parts cannot be read."""
    rows = store.run("select photo_id, data from visobj_contours where version = ?", CONTOURS)
    return [photo_id for photo_id, data in rows if not is_sound(data)]


def drop_parts(store: Store, photo_ids: list[int]) -> None:
    store.run(f"delete from visobj_contours where photo_id {CHOSEN}", among(photo_ids))


def put_model(store: Store, example_id: int, model: Model | None) -> None:
    store.run(
        "insert or replace into visobj_models select example_id, ?, ? from visobj_examples where example_id = ?",
        *(CONTOURS, model and model.to_bytes(), example_id),
    )


def model_of(store: Store, example_id: int) -> Model | None:
    data = store.value("select data from visobj_models where example_id = ? and version = ?", example_id, CONTOURS)
    return Model.from_bytes(data) if data else None
