"""Arguments and options that several commands share."""

import json
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import click

from ..errors import VisobjError
from ..photos.boxes import Box, as_box
from ..settings import METHODS, PRESETS, Settings

database = click.argument("database", metavar="DB", type=click.Path())
preset = click.option("--preset", type=click.Choice(list(PRESETS)), help="A named set of settings.")
workers = click.option("--workers", type=click.IntRange(1, 1024), metavar="N", help="Threads. [default: one a core]")
exclude = click.option(
    "--exclude",
    multiple=True,
    metavar="GLOB",
    help="Leave out matching files and folders, from now on; '!GLOB' undoes that.",
)


def method(default: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    text = "The matcher. Topological suits things that bend, and contours plain ones; auto uses each where it helps."
    return click.option("--method", type=click.Choice(METHODS), default=default, show_default=True, help=text)


def _parse_box(_context: click.Context, _option: click.Parameter, text: str | None) -> Box | None:
    try:
        return None if text is None else as_box(text.split(","))
    except VisobjError as error:
        raise click.BadParameter(str(error)) from error


box = click.option(
    "--box", metavar="X,Y,W,H", callback=_parse_box, help="Only this part, in pixels of the upright image."
)


def _parse_point(_context: click.Context, _option: click.Parameter, text: str | None) -> tuple[float, float] | None:
    try:
        x, y = map(float, (text or "").split(","))
    except ValueError as error:
        if text is None:
            return None
        raise click.BadParameter("a point is two numbers: x,y") from error
    return x, y


reference = click.argument("reference", metavar="OBJECT")
photos = click.argument("photos", metavar="PHOTO...", nargs=-1, required=True)
at = click.option("--at", metavar="X,Y", callback=_parse_point, help="Only the sighting at this point of the photo.")


def _parse_settings(_context: click.Context, _option: click.Parameter, pairs: tuple[str, ...]) -> dict[str, Any]:
    changes: dict[str, Any] = {}
    for name, _, text in (pair.partition("=") for pair in pairs):
        changes[name] = text
        with suppress(ValueError):
            changes[name] = json.loads(text)
    try:
        Settings().changed(None, changes)
    except VisobjError as error:
        raise click.BadParameter(str(error)) from error
    return changes


def indexing(command: Callable[..., None]) -> Callable[..., None]:
    """--preset, --set and --workers."""
    setting = click.option(
        "--set", "settings", multiple=True, metavar="NAME=VALUE", callback=_parse_settings, help="One setting."
    )
    return preset(setting(workers(command)))
