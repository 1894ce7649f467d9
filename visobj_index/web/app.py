"""The application: each endpoint on its crew, with errors as messages."""

import asyncio
import gc
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext, suppress
from functools import partial
from importlib import import_module

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from ..errors import UnknownObject, UnknownPhoto, VisobjError
from ..index import Index
from ..workers import cores
from . import api, images, pages, searches
from .asking import Asked
from .crews import Crew
from .replies import failure
from .routing import Endpoint
from .templating import environment

ENDPOINTS = [*pages.endpoints, *searches.endpoints, *images.endpoints, *api.endpoints]
MESSAGES = {404: "there is nothing at this address", 405: "this address does not take that method"}


def create_app(database: str) -> Starlette:
    sizes = {"reading": 3, "pulse": 1, "pictures": min(cores() + 1, 8), "searching": 1, "writing": 1}
    crews = {work: Crew(database, size) for work, size in sizes.items()}

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        _load_ahead()
        yield
        await asyncio.gather(*(asyncio.to_thread(crew.close) for crew in crews.values()))

    routes = [Route(one.path, partial(_answer, one, crews[one.work]), methods=[one.method]) for one in ENDPOINTS]
    static = Mount("/static", StaticFiles(packages=[(__package__, "static")]))
    handlers = dict.fromkeys((VisobjError, HTTPException, ClientDisconnect, Exception), _failed)
    app = Starlette(routes=[*routes, static], exception_handlers=handlers, lifespan=lifespan)
    app.router.redirect_slashes = False
    return app


def _load_ahead() -> None:
    """So that the first page is as quick as the next."""
    for name in environment().list_templates():
        environment().get_template(name)
    for module in ("pictures", "links"):
        import_module(f"..{module}", __package__)
    gc.freeze()  # or each full collection would walk those libraries, and hold up a page for 100 ms


async def _answer(endpoint: Endpoint, crew: Crew, request: Request) -> Response:
    asked = Asked(request, await _body(request, endpoint.most_bytes) if endpoint.most_bytes else b"")

    def job(index: Index) -> Response:
        with index.snapshot() if endpoint.work in ("reading", "searching") else nullcontext():
            return endpoint.handler(index, asked)

    with suppress(asyncio.CancelledError):
        return await crew.run(job)
    return failure(request, 503, "the server is stopping")


async def _body(request: Request, most: int) -> bytes:
    """In memory only: an upload never reaches the disk."""
    refusal = HTTPException(413, f"the request is past the limit of {most // 2**20} MB")
    if int(request.headers.get("content-length", 0)) > most:
        raise refusal
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > most:
            raise refusal
    return bytes(body)


async def _failed(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        response = failure(request, error.status_code, MESSAGES.get(error.status_code, error.detail))
        response.headers.update(error.headers or {})
        return response
    if isinstance(error, VisobjError | ClientDisconnect):
        return failure(request, 404 if isinstance(error, UnknownObject | UnknownPhoto) else 400, str(error))
    return failure(request, 500, "the server failed; its terminal has the details")
