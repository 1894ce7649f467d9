"""The `visobj` command. Each subcommand has a module of its name, loaded only when it is used."""

from importlib import import_module
from typing import Any

import click

lazy from .ending import ending_cleanly

COMMANDS = (
    "demo",
    "add",
    "watch",
    "serve",
    "objects",
    "show",
    "contains",
    "find",
    "match",
    "enroll",
    "name",
    "merge",
    "split",
    "reject",
    "hide",
    "undo",
    "export",
    "status",
    "remove",
    "relocate",
    "check",
    "rebuild",
)


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return getattr(import_module(f".{cmd_name}", __name__), cmd_name) if cmd_name in COMMANDS else None

    def invoke(self, ctx: click.Context) -> Any:
        with ending_cleanly():
            return super().invoke(ctx)


@click.group(cls=Commands)
@click.version_option(package_name="visobj-index")
def visobj() -> None:
    """Find the things that recur in a folder of photos.

    \b
    Example:
        visobj add photos.db ~/Pictures
        visobj objects photos.db
    """
