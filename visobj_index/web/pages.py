"""The pages of the gallery."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from starlette.responses import Response

from ..errors import UnreadableImage
from ..index import Index
from ..outlines import surface
from ..results import KINDS, Page
from .api import link_for
from .asking import Asked
from .diagrams import diagrams_of
from .replies import as_html
from .routing import Endpoints
from .tiles import SIZE, Tile, covers_by_id, image_of, with_covers, with_tiles

ROWS = 60  # on a page
RELATIVES = 12  # of each sort, on an object's page
PHOTO_SIZE = 2000
endpoints = Endpoints()


class Pager(NamedTuple):
    rows: Page[Any]
    number: int
    last: int
    link: Callable[..., str]


def paged(asked: Asked, fetch: Callable[..., Page[Any]]) -> Pager:
    """A page past the end, as an edit can leave one, shows the last."""
    number = asked.number("page", 1, 1)
    rows = fetch(limit=ROWS, offset=(number - 1) * ROWS)
    if number > (last := max(1, math.ceil(rows.total / ROWS))):
        number, rows = last, fetch(limit=ROWS, offset=(last - 1) * ROWS)
    return Pager(rows, number, last, asked.link)


@endpoints.get("/")
def objects(index: Index, asked: Asked) -> Response:
    kind, search = asked.choice("kind", (*KINDS, "hidden", "all")), asked.text("search")
    parent = asked.text("parent") or None
    fetch = partial(index.objects, kind if kind in KINDS else None, hidden=kind == "hidden", search=search)
    pager = paged(asked, partial(fetch, parent=parent, dated=False))
    return as_html(
        "objects.html",
        pager=pager,
        cards=with_covers(index, pager.rows),
        kind=kind,
        search=search,
        parent=parent and index.object(parent),
        counts=index.count_objects(),
        photos=0 if pager.rows else index.photos(limit=0).total,
        least=index.settings.min_photos,
        indexing=index.progress() is not None,
    )


@endpoints.get("/objects/{object}")
def one_object(index: Index, asked: Asked) -> Response:
    thing = index.object(asked.text("object"))
    pager = paged(asked, partial(index.sightings, thing.object_id))
    parts = index.objects(None, parent=thing.object_id, limit=RELATIVES, dated=False)
    inside = {one.object_id for one in parts}
    company = [one for one in index.seen_with(thing.object_id, 2 * RELATIVES) if one.object_id not in inside]
    covers = covers_by_id(index, [thing.object_id, thing.parent_id or 0, *(one.object_id for one in company)])
    return as_html(
        "object.html",
        thing=thing,
        cover=covers[thing.object_id][1],
        pager=pager,
        sightings=with_tiles(index, pager.rows),
        parent=covers.get(thing.parent_id or 0),
        parts=with_covers(index, parts),
        all_parts=parts.total,
        company=[(*covers[one.object_id], one.shared_photos) for one in company[:RELATIVES]],
    )


@endpoints.get("/objects/{object}/link")
def link(index: Index, asked: Asked) -> Response:
    found = link_for(index, asked)
    photos = index.photos_by_id({found.photo_a, found.photo_b, *(step.photo_b for step in found.steps)})
    thing = index.objects_by_id([found.object_id])[found.object_id]
    return as_html("link.html", thing=thing, link=found, photos=photos, diagrams=diagrams_of(found, photos))


@endpoints.get("/photos")
def photos(index: Index, asked: Asked) -> Response:
    pager = paged(asked, partial(index.photos, search=asked.text("search")))
    cards = [(one, Tile(image_of(one.photo_id, SIZE * 4 // 3))) for one in pager.rows]
    return as_html("photos.html", pager=pager, cards=cards, search=asked.text("search"))


@endpoints.get("/photos/{photo}")
def photo(index: Index, asked: Asked) -> Response:
    shown = index.photo(asked.number("photo"))
    seen = index.sightings_in(shown.photo_id)
    return as_html(
        "photo.html",
        photo=shown,
        is_there=_is_there(index, shown.photo_id),
        src=image_of(shown.photo_id, PHOTO_SIZE),
        marks=with_tiles(index, sorted(seen, key=lambda one: -surface(one.polygon))),  # small ones on top
        chosen=asked.number("object", 0),
    )


@endpoints.get("/status")
def status(index: Index, asked: Asked) -> Response:
    facts = index.status()
    pager = paged(asked, lambda limit, offset: Page(facts.failed[offset:][:limit], len(facts.failed)))
    return as_html("status.html", status=facts, pager=pager, edits=index.edits(10))


def _is_there(index: Index, photo_id: int) -> bool:
    try:
        return bool(index.original(photo_id))
    except UnreadableImage:
        return False
