import json
from dataclasses import asdict

import click

from ..index import Index
from . import options
from .output import printable


@click.command()
@options.database
@click.option("--json", "as_json", is_flag=True, help="Print a JSON object.")
def status(database: str, as_json: bool) -> None:
    """Show counts, settings, folders and failed files.

    \b
    Example:
        visobj status photos.db
    """
    with Index(database) as index:
        facts = asdict(index.status())
    if as_json:
        click.echo(json.dumps(facts, indent=2))
        return
    for key, value in facts.items():
        if isinstance(value, list):
            lines = [item if isinstance(item, str) else f"{item['path']}: {item['error']}" for item in value] or [
                "none"
            ]
        elif isinstance(value, dict):
            lines = [" ".join(f"{name}={setting}" for name, setting in value.items())]
        else:
            lines = [f"{value:,}"]
        for number, line in enumerate(lines):
            click.echo(f"{'' if number else key:<12}{printable(line)}")
