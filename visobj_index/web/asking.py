"""The values in a request, each checked as it is read."""

import json
import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any
from urllib.parse import quote, urlencode

from starlette.requests import Request

from ..errors import VisobjError
from ..photos.boxes import Box, as_box

LARGEST = 10**15


class Asked:
    def __init__(self, request: Request, body: bytes) -> None:
        self._request, self.body = request, body
        self._values = {**request.query_params, **request.path_params}

    def text(self, name: str, default: str = "") -> str:
        return self._values.get(name, default)

    def choice(self, name: str, choices: Sequence[str]) -> str:
        """The first is the default."""
        if (value := self.text(name) or choices[0]) not in choices:
            raise VisobjError(f"{name} is one of {', '.join(choices)}")
        return value

    def flag(self, name: str) -> bool:
        return self.choice(name, ("false", "true", "0", "1")) in ("true", "1")

    def number(self, name: str, default: int | None = None, least: int = 0, most: int = LARGEST) -> int:
        if not (text := self.text(name)) and default is not None:
            return default
        if not (text.isascii() and text.isdecimal() and len(text) < 19 and least <= int(text) <= most):
            raise VisobjError(f"{name} is a whole number from {least}" + f" to {most:,}" * (most < LARGEST))
        return int(text)

    def box(self) -> Box | None:
        return as_box(self.text("box").split(",")) if self.text("box") else None

    def point(self, name: str) -> tuple[float, float] | None:
        return as_point(name, self.text(name).split(",")) if self.text(name) else None

    def field(self, name: str, *kinds: type, default: Any = ...) -> Any:
        """Of the JSON body."""
        value = self._fields.get(name, default)
        if type(value) not in kinds:
            names = {str: "text", bool: "true or false", list: "a list"}
            raise VisobjError(f"the body needs {name!r}, as {names[kinds[0]]}")
        return value

    def references(self, name: str, *kinds: type) -> list[Any]:
        values = self.field(name, list)
        if not all(type(value) in kinds and (type(value) is str or 0 <= value <= LARGEST) for value in values):
            raise VisobjError(f"{name!r} is a list of ids")
        return values

    def link(self, **changes: object) -> str:
        """This address with other parameters. None removes one."""
        values = {**self._request.query_params, **changes, "token": None}
        query = urlencode({name: value for name, value in values.items() if value not in (None, "")})
        return quote(self._request.scope["path"]) + "?" * bool(query) + query

    @cached_property
    def _fields(self) -> dict[str, Any]:
        try:
            if isinstance(fields := json.loads(self.body or "{}"), dict):
                return fields
        except ValueError, RecursionError:
            pass
        raise VisobjError("the body must be a JSON object")


def as_point(name: str, values: Sequence[Any]) -> tuple[float, float]:
    try:
        x, y = map(float, values)
        if math.hypot(x, y) < LARGEST:
            return x, y
    except TypeError, ValueError, OverflowError:
        pass
    raise VisobjError(f"{name} is two numbers: x, y")
