"""Pictures, by id."""

from starlette.responses import Response

from ..index import Index
from ..pictures import LARGEST
from .asking import Asked
from .routing import Endpoints

DEFAULT_SIZE = 1600
endpoints = Endpoints()


@endpoints.get("/api/photos/{photo}/image", "pictures")
def photo(index: Index, asked: Asked) -> Response:
    return Response(index.picture(asked.number("photo"), asked.box(), _size(asked)), media_type="image/jpeg")


@endpoints.get("/api/objects/{object}/example", "pictures")
def example(index: Index, asked: Asked) -> Response:
    return Response(index.example_picture(asked.text("object"), _size(asked)), media_type="image/jpeg")


def _size(asked: Asked) -> int:
    return asked.number("size", DEFAULT_SIZE, 1, LARGEST)
