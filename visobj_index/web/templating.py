"""The templates, shared by the gallery and the static report."""

import os
from contextlib import suppress
from datetime import datetime
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from ..outlines import centre
from ..results import Polygon, title_of
from ..text import counted, printable


def render(template: str, **values: Any) -> str:
    return environment().get_template(template).render(values)


@cache
def environment() -> Environment:
    made = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        finalize=_shown,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    made.filters |= {"counted": counted, "day": _day, "basename": os.path.basename, "points": _points, "centre": centre}
    made.globals["title_of"] = title_of
    return made


def _shown(value: object) -> object:
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _day(moment: str | None, with_time: bool = False) -> str:
    with suppress(ValueError):  # a file may claim any date
        when = datetime.fromisoformat(moment or "")
        return f"{when.day} {when:%b %Y}" + f", {when:%H:%M}" * with_time
    return "No date"


def _points(polygon: Polygon) -> str:
    return " ".join(f"{x:g},{y:g}" for x, y in polygon)
