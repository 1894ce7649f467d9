"""Arguments and options that several commands share."""

import json
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import click

from ..errors import VisobjError
from ..settings import PRESETS, Settings

database = click.argument("database", metavar="DB", type=click.Path())
preset = click.option("--preset", type=click.Choice(list(PRESETS)), help="A named set of settings.")
workers = click.option("--workers", type=click.IntRange(1, 1024), metavar="N", help="Threads. [default: one a core]")
exclude = click.option(
    "--exclude", multiple=True, metavar="GLOB", help="Leave out matching files and folders, from now on."
)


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
