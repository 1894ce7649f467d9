"""The search page, and the pieces of HTML that answer a dropped image or a drawn box."""

import base64

from starlette.responses import Response

from ..index import Index
from ..outlines import surface
from ..photos.decode import load
from ..pictures import encoded
from .api import hits_for
from .asking import Asked
from .replies import as_html
from .routing import MAX_UPLOAD, Endpoints
from .tiles import covers_by_id, with_tiles

PHOTOS = 60  # searched for at first
MOST_PHOTOS = 1000
PREVIEW = 1280  # px
endpoints = Endpoints()


@endpoints.get("/search")
def search(index: Index, asked: Asked) -> Response:
    return as_html("search.html")


@endpoints.post("/search/contains", "searching", MAX_UPLOAD)
def contains(index: Index, asked: Asked) -> Response:
    """The preview travels in the answer: nothing is kept, and a browser need not know the format."""
    preview = load(asked.body, PREVIEW)
    found = sorted(index.contains(asked.body), key=lambda one: -surface(one.polygon))
    covers = covers_by_id(index, [one.object_id for one in found])
    return as_html(
        "upload.html",
        src=f"data:image/jpeg;base64,{base64.b64encode(encoded(preview.pixels)).decode()}",
        size=preview.size,
        marks=[({**vars(one), "kind": "object"}, covers[one.object_id][1]) for one in found],
    )


@endpoints.post("/search/hits", "searching", MAX_UPLOAD)
def hits(index: Index, asked: Asked) -> Response:
    """Without the photo that a box was drawn in, or those that an object is known to be in."""
    known = {asked.number("photo", 0)}
    if asked.text("object"):
        known |= {one.photo_id for one in index.sightings(asked.text("object"))}
    wanted = MOST_PHOTOS if asked.flag("all") else PHOTOS
    answer = hits_for(index, asked, wanted + len(known - {0}))
    others = [hit for hit in answer if hit.photo_id not in known]
    photos = len({hit.photo_id for hit in others})
    return as_html(
        "hits.html",
        hits=with_tiles(index, others),
        photos=photos,
        is_cut=photos >= wanted,
        has_more=wanted < MOST_PHOTOS,
        plain=answer.too_little_texture,
        others=bool(known - {0}),
    )
