import click

from ..index import Index
from ..results import Sighting
from . import options
from .output import output_options, print_rows


@click.command()
@options.database
@options.reference
@click.option("--sheet", type=click.Path(dir_okay=False), help="Draw a contact sheet of the sightings.")
@output_options
def show(database: str, reference: str, sheet: str | None, form: str) -> None:
    """List where an object was seen, by date.

    \b
    Example:
        visobj show photos.db 7 --sheet seven.jpg
    """
    with Index(database) as index:
        rows = [vars(sighting) for sighting in index.sightings(reference)]
        if sheet:
            index.draw_sheet(sheet, reference)
    print_rows(rows, form, list(Sighting.__annotations__), ("taken_at", "score", "polygon", "path"))
