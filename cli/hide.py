import click

from ..index import Index
from . import options
from .objects import print_objects
from .output import output_options


@click.command()
@options.database
@options.reference
@click.option("--off", is_flag=True, help="Bring it back.")
@output_options
def hide(database: str, reference: str, off: bool, form: str) -> None:
    """Leave an object out of lists, views and `contains`.

    `visobj objects --hidden` lists what is hidden.

    \b
    Example:
        visobj hide photos.db 7
    """
    with Index(database) as index:
        print_objects([index.hide(reference, not off)], form)
