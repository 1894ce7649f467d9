"""The sqlite-utils hooks. This module loads with every sqlite-utils command, so it imports nothing heavy."""

import click
from sqlite_utils import hookimpl


@hookimpl
def register_commands(cli: click.Group) -> None:
    from .cli import visobj

    cli.add_command(visobj)
