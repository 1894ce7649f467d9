"""Answers as JSON or HTML."""

import json
from typing import Any

from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from .routing import MAX_UPLOAD
from .templating import render

TITLES = {401: "A token is needed", 404: "Not found", 500: "Something went wrong"}


def as_json(value: Any, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    """In ASCII, as the commands print it, so that a path that is not UTF-8 survives."""
    return Response(json.dumps(value, default=vars), status, headers, "application/json")


def as_html(template: str, status: int = 200, /, **values: Any) -> Response:
    return HTMLResponse(render(template, megabytes=MAX_UPLOAD // 2**20, **values), status)


def failure(request: Request, status: int, message: str) -> Response:
    if request.scope["path"].startswith("/api/") or request.method not in ("GET", "HEAD"):
        return as_json({"error": message}, status)
    return as_html("error.html", status, title=TITLES.get(status, "That did not work"), message=message, code=status)
