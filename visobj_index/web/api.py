"""The JSON API. Each endpoint is one call of Index, and docs/api.md describes it."""

from collections.abc import Sequence
from typing import Any

from starlette.responses import Response

from ..errors import VisobjError
from ..index import Index
from ..results import KINDS, Answer, Hit, Link
from .asking import Asked, as_point
from .replies import as_json
from .routing import MAX_UPLOAD, Endpoints

DEFAULT_ROWS, MOST_ROWS = 100, 1000
endpoints = Endpoints()


@endpoints.get("/api/objects")
def objects(index: Index, asked: Asked) -> Response:
    kind = asked.choice("kind", (*KINDS, "all"))
    rows = index.objects(
        None if kind == "all" else kind,
        asked.number("min_photos", 0),
        hidden=asked.flag("hidden"),
        search=asked.text("search"),
        parent=asked.text("parent") or None,
        **_window(asked),
    )
    return _paged(asked, rows, rows.total)


@endpoints.get("/api/objects/{object}")
def sightings(index: Index, asked: Asked) -> Response:
    rows = index.sightings(asked.text("object"), **_window(asked))
    return _paged(asked, rows, rows.total)


@endpoints.get("/api/objects/{object}/summary")
def summary(index: Index, asked: Asked) -> Response:
    return as_json(index.object(asked.text("object")))


@endpoints.get("/api/objects/{object}/seen-with")
def seen_with(index: Index, asked: Asked) -> Response:
    return _sliced(asked, index.seen_with(asked.text("object")))


@endpoints.get("/api/objects/{object}/link")
def link(index: Index, asked: Asked) -> Response:
    return as_json(link_for(index, asked))


@endpoints.get("/api/photos")
def photos(index: Index, asked: Asked) -> Response:
    rows = index.photos(search=asked.text("search"), **_window(asked))
    return _paged(asked, rows, rows.total)


@endpoints.get("/api/photos/{photo}")
def photo(index: Index, asked: Asked) -> Response:
    photo_id = asked.number("photo")
    return as_json({**vars(index.photo(photo_id)), "sightings": index.sightings_in(photo_id)})


@endpoints.get("/api/edits")
def edits(index: Index, asked: Asked) -> Response:
    return _sliced(asked, index.edits())


@endpoints.get("/api/status")
def status(index: Index, asked: Asked) -> Response:
    return as_json(index.status())


@endpoints.get("/api/progress", "pulse")
def progress(index: Index, asked: Asked) -> Response:
    now = index.progress()
    return as_json({"done": now.done if now else 0, "total": now.total if now else 0, "revision": index.revision()})


@endpoints.post("/api/contains", "searching", MAX_UPLOAD)
def contains(index: Index, asked: Asked) -> Response:
    return _answered(index.contains(image_in(index, asked)))


@endpoints.post("/api/find", "searching", MAX_UPLOAD)
def find(index: Index, asked: Asked) -> Response:
    return _answered(hits_for(index, asked, asked.number("limit", 20) or None))


@endpoints.post("/api/enroll", "writing", MAX_UPLOAD)
def enroll(index: Index, asked: Asked) -> Response:
    return as_json(index.enroll(asked.text("name"), image_in(index, asked), box=asked.box()))


@endpoints.post("/api/objects/{object}/name", "writing")
def name(index: Index, asked: Asked) -> Response:
    return as_json(index.name(asked.text("object"), asked.field("name", str, type(None))))


@endpoints.post("/api/objects/{object}/merge", "writing")
def merge(index: Index, asked: Asked) -> Response:
    return as_json(index.merge(asked.text("object"), *asked.references("others", int, str)))


@endpoints.post("/api/objects/{object}/split", "writing")
def split(index: Index, asked: Asked) -> Response:
    return as_json(index.split(asked.text("object"), *asked.references("photos", int), at=_at(asked)))


@endpoints.post("/api/objects/{object}/reject", "writing")
def reject(index: Index, asked: Asked) -> Response:
    return as_json(index.reject(asked.text("object"), *asked.references("photos", int), at=_at(asked)))


@endpoints.post("/api/objects/{object}/hide", "writing")
def hide(index: Index, asked: Asked) -> Response:
    return as_json(index.hide(asked.text("object"), asked.field("hidden", bool, default=True)))


@endpoints.post("/api/undo", "writing")
def undo(index: Index, asked: Asked) -> Response:
    return as_json(index.undo())


def image_in(index: Index, asked: Asked) -> bytes | str:
    """The body, or a photo of the index."""
    if bool(asked.body) == bool(asked.text("photo")):
        raise VisobjError("send an image as the body of the request, or else give a photo's id as ?photo=")
    return asked.body or index.original(asked.number("photo"))


def hits_for(index: Index, asked: Asked, limit: int | None) -> Answer[Hit]:
    by_object = asked.text("object") or None
    return index.find(
        None if by_object and not (asked.body or asked.text("photo")) else image_in(index, asked),
        asked.box(),
        limit,
        asked.text("method", "auto"),
        not asked.flag("unverified"),
        object=by_object,
        mirror=asked.flag("mirror"),
        sort=asked.choice("sort", ("score", "date")),
    )


def link_for(index: Index, asked: Asked) -> Link:
    a, b = asked.number("a"), asked.number("b")
    return index.explain(asked.text("object"), a, b, asked.point("at_a"), asked.point("at_b"))


def _at(asked: Asked) -> tuple[float, float] | None:
    values = asked.field("at", list, type(None), default=None)
    return None if values is None else as_point("at", values)


def _window(asked: Asked) -> dict[str, Any]:
    return {"limit": asked.number("limit", DEFAULT_ROWS, 1, MOST_ROWS), "offset": asked.number("offset", 0)}


def _sliced(asked: Asked, rows: Sequence[Any]) -> Response:
    window = _window(asked)
    return _paged(asked, rows[window["offset"] :][: window["limit"]], len(rows))


def _paged(asked: Asked, rows: Sequence[Any], total: int) -> Response:
    """The body is the rows alone, as a command prints them."""
    headers, end = {"x-total-count": str(total)}, _window(asked)["offset"] + len(rows)
    if end < total:
        headers["link"] = f'<{asked.link(offset=end)}>; rel="next"'
    return as_json(rows, headers=headers)


def _answered(rows: Answer[Any]) -> Response:
    return as_json(rows, headers={"x-too-little-texture": str(rows.too_little_texture).lower()})
