import click

from ..index import Index
from ..results import Edit
from . import options
from .output import output_options, print_rows, say


@click.command()
@options.database
@click.option("--list", "listing", is_flag=True, help="Only list the edits, the newest first.")
@output_options
def undo(database: str, listing: bool, form: str) -> None:
    """Take back the latest edit or enrolment.

    \b
    Example:
        visobj undo photos.db
    """
    with Index(database) as index:
        edits = index.edits() if listing else [index.undo()]
    print_rows([vars(edit) for edit in edits], form, list(Edit.__annotations__))
    if not listing:
        say(f"Took back `{edits[0].action}` of object {edits[0].object_id}.")
