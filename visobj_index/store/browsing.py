"""The queries for looking around: photos, what is in one, and what keeps company with an object."""

import json
from collections.abc import Iterable
from typing import NamedTuple

from ..errors import UnknownPhoto
from ..results import Companion, Photo, Sighting
from . import listing
from .database import CHOSEN, Store, among
from .listing import FILES, PATH

_MATCHING = "status = 'indexed' and (?1 = '' or instr(lower(path), lower(?1)))"


class Content(NamedTuple):
    photo_id: int
    digest: bytes
    size: tuple[int, int]
    thumbnail: bytes
    files: list[tuple[bytes, tuple[int, int]]]  # each path, with the size and time that it had


def content(store: Store, photo_id: int) -> Content:
    photo(store, photo_id)
    ((digest, width, height, thumbnail),) = store.rows(
        "select digest, photo.width, photo.height, thumbnail from visobj_contents as photo"
        " join visobj_keypoints using (photo_id) where photo_id = ?",
        photo_id,
    )
    rows = store.run(
        f"select {PATH}, size, modified_ns from {FILES} where photo_id = ? and status = 'indexed'", photo_id
    )
    return Content(photo_id, digest, (width, height), thumbnail, [(row[0], row[1:]) for row in rows])


def photos_with(store: Store, photo_ids: Iterable[int]) -> dict[int, Photo]:
    """Those that are present, each with its first path."""
    rows = store.rows(
        "select photo_id, min(path), width, height, taken_at from visobj_photos"
        f" where photo_id {CHOSEN} and status = 'indexed' group by photo_id",
        among(map(int, photo_ids)),
    )
    return {number: Photo(number, listing.real_path(store, number, path), *rest) for number, path, *rest in rows}


def photo(store: Store, photo_id: int) -> Photo:
    if not (found := photos_with(store, [photo_id])):
        raise UnknownPhoto(f"there is no photo {photo_id}, or its file is missing")
    return found[photo_id]


def photos(store: Store, search: str, limit: int | None, offset: int) -> list[Photo]:
    """The newest first."""
    page = store.column(
        f"select photo_id from visobj_photos where {_MATCHING} group by photo_id"
        " order by max(taken_at) desc, photo_id desc limit ? offset ?",
        *(listing.as_text(search), *listing.window(limit, offset)),
    )
    found = photos_with(store, page)
    return [found[photo_id] for photo_id in page]


def count_photos(store: Store, search: str) -> int:
    if not search:
        return store.value("select count(distinct photo_id) from visobj_files where status = 'indexed'")
    return store.value(f"select count(distinct photo_id) from visobj_photos where {_MATCHING}", listing.as_text(search))


def sightings_in(store: Store, photo_id: int) -> list[Sighting]:
    """The best supported first, without hidden objects."""
    shown = photo(store, photo_id)
    rows = store.run(
        "select object_id, name, kind, polygon, score from visobj_places join visobj_identities using (object_id)"
        " where photo_id = ? and not hidden order by score desc, object_id",
        shown.photo_id,
    )
    return [
        Sighting(number, name, kind, shown.photo_id, shown.path, shown.taken_at, json.loads(polygon), score)
        for number, name, kind, polygon, score in rows
    ]


def companions(store: Store, object_id: int, limit: int | None) -> list[Companion]:
    parent_id = store.value("select parent_id from visobj_all_objects where object_id = ?", object_id)
    return [
        Companion(*row)
        for row in store.run(
            "select object_id, name, together from ("
            "  select object_id, count(distinct photo_id) as together from visobj_places"
            "  where photo_id in (select photo_id from visobj_places where object_id = ?1) group by +object_id"
            ") cross join visobj_identities using (object_id)"
            " where kind = 'object' and not hidden and object_id != ?1 and object_id is not ?2"
            " order by together desc, object_id limit ?3 offset ?4",
            *(object_id, parent_id, *listing.window(limit, 0)),
        )
    ]
