import click

from ..index import Index
from . import options
from .objects import print_objects
from .output import output_options


@click.command()
@options.database
@options.reference
@click.argument("others", metavar="OBJECT...", nargs=-1, required=True)
@output_options
def merge(database: str, reference: str, others: tuple[str, ...], form: str) -> None:
    """Make several objects one.

    It has the id of the first, and the first name among them.

    \b
    Example:
        visobj merge photos.db 7 12
    """
    with Index(database) as index:
        print_objects([index.merge(reference, *others)], form)
