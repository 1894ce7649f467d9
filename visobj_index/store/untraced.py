"""What has no contours of this release's version. Every add asks, so this imports nothing heavy."""

from typing import NamedTuple

from ..photos.walk import Stamp
from ..versions import CONTOURS
from .database import Store


class Untraced(NamedTuple):
    photo_id: int
    digest: bytes
    path: bytes
    stamp: Stamp


def photos(store: Store) -> list[Untraced]:
    """One for each file that holds such a photo."""
    if store.value(
        "select (select count(*) from visobj_contours where version = ?) = (select count(*) from visobj_contents)",
        CONTOURS,
    ):
        return []
    rows = store.run(
        "select photo_id, digest, raw_path, raw_name, size, modified_ns, inode"
        " from visobj_contents join visobj_files using (photo_id) join visobj_folders using (folder_id)"
        " where status = 'indexed' and photo_id not in (select photo_id from visobj_contours where version = ?)"
        " order by photo_id",
        CONTOURS,
    )
    return [Untraced(row[0], row[1], row[2] + row[3], row[4:]) for row in rows]


def example_ids(store: Store) -> list[int]:
    return store.column(
        "select example_id from visobj_examples"
        " where example_id not in (select example_id from visobj_models where version = ?) order by 1",
        CONTOURS,
    )
