import click

from ..index import Index
from ..results import KINDS, VisualObject
from . import options
from .output import output_options, print_rows, say

IN_TABLE = ("object_id", "name", "kind", "parent_id", "photos", "first_seen", "last_seen")


@click.command()
@options.database
@click.option("--kind", type=click.Choice([*KINDS, "all"]), default="object", show_default=True, help="What to list.")
@click.option("--min-photos", type=click.IntRange(0), default=0, metavar="N", help="Only those in at least N photos.")
@click.option("--hidden", is_flag=True, help="List the hidden ones instead.")
@click.option("--sheet", type=click.Path(dir_okay=False), help="Draw a contact sheet, a row for each object.")
@output_options
def objects(database: str, kind: str, min_photos: int, hidden: bool, sheet: str | None, form: str) -> None:
    """List the things that recur, the most telling first.

    \b
    Example:
        visobj objects photos.db --min-photos 5
    """
    with Index(database) as index:
        found = index.objects(None if kind == "all" else kind, min_photos, hidden=hidden)
        if sheet and found:
            index.draw_sheet(sheet, *(one.object_id for one in found))
        print_objects(found, form)
        if not found and (hidden or kind not in ("object", "all")):
            say("There are none.")
        elif not found:
            least = max(min_photos, index.settings.min_photos)
            say(f"No objects. A thing must be seen in at least {least} photos that are not copies of each other.")


def print_objects(found: list[VisualObject], form: str) -> None:
    rows, columns = [vars(one) for one in found], list(VisualObject.__annotations__)
    print_rows(rows, form, columns, [column for column in IN_TABLE if any(row[column] is not None for row in rows)])
