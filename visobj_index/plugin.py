"""The sqlite-utils hooks. This module loads with every sqlite-utils command, so it imports nothing heavy."""

import sqlite3
from functools import cache, partial
from typing import Any

import click
from sqlite_utils import hookimpl

lazy from .cli import visobj
lazy from .queries.sql import Functions


@hookimpl
def register_commands(cli: click.Group) -> None:
    cli.add_command(visobj)


@hookimpl
def prepare_connection(conn: sqlite3.Connection) -> None:
    """This runs for other people's databases too, so nothing is loaded or read until a function is called."""

    @cache
    def functions() -> Any:
        return Functions(conn)

    def answer(*arguments: Any) -> str | None:
        return functions().answer(*arguments)

    for question, arity in (("contains", 1), ("find", 1), ("find", 2)):
        conn.create_function(f"visobj_{question}", arity, partial(answer, question))
