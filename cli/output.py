"""Rows as a table, JSON or CSV. Users' text stays text in each."""

import functools
import json
import sys
from collections.abc import Callable, Sequence
from typing import Any

import click

from ..outlines import bounds
from ..text import counted, printable, write_csv

__all__ = ["counted", "output_options", "print_rows", "printable", "say"]

Row = dict[str, Any]
FORMATS = {"json": "Print a JSON array.", "nl": "Print one JSON object a line.", "csv": "Print CSV."}


def output_options(command: Callable[..., None]) -> Callable[..., None]:
    """Adds --json, --nl and --csv, and passes the choice as `form`."""

    @functools.wraps(command)
    def with_form(**options: Any) -> None:
        chosen = [form for form in FORMATS if options.pop(form)]
        if len(chosen) > 1:
            raise click.UsageError("choose one of --json, --nl and --csv")
        command(form=chosen[0] if chosen else "table", **options)

    for form, text in reversed(FORMATS.items()):
        click.option(f"--{form}", is_flag=True, help=text)(with_form)
    return with_form


def say(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)  # a progress bar takes over sys.stderr, and keeps below it


def print_rows(rows: Sequence[Row], form: str, columns: Sequence[str], in_table: Sequence[str] = ()) -> None:
    """`columns` are the keys of each row, and `in_table` those worth a person's look, if not all."""
    if form == "json":
        click.echo("[" + ",\n ".join(map(json.dumps, rows)) + "]")
    elif form == "nl":
        click.echo("".join(json.dumps(row) + "\n" for row in rows), nl=False)
    elif form == "csv":
        write_csv(sys.stdout, columns, rows)
    elif rows:
        _print_table(rows, in_table or columns)


def _print_table(rows: Sequence[Row], columns: Sequence[str]) -> None:
    lines = [[column.replace("polygon", "box") for column in columns]]
    lines += [[_table_cell(row[column]) for column in columns] for row in rows]
    widths = [max(map(len, cells)) for cells in zip(*lines)]
    aligns = [str.rjust if isinstance(rows[0][column], int | float) else str.ljust for column in columns]
    texts = [
        "  ".join(align(cell, width) for align, cell, width in zip(aligns, line, widths)).rstrip() for line in lines
    ]
    click.echo("\n".join([click.style(texts[0], bold=True), *texts[1:]]))


def _table_cell(value: Any) -> str:
    if isinstance(value, list):  # a polygon, shown as its box
        return ",".join(f"{number:.0f}" for number in bounds(value))
    return "" if value is None else f"{value:.2f}" if isinstance(value, float) else printable(value)
