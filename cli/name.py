import click

from ..index import Index
from . import options
from .objects import print_objects
from .output import output_options


@click.command()
@options.database
@options.reference
@click.argument("text", metavar="NAME", required=False)
@click.option("--clear", is_flag=True, help="Take the name away.")
@output_options
def name(database: str, reference: str, text: str | None, clear: bool, form: str) -> None:
    """Name an object. Two with different names never merge by themselves.

    \b
    Example:
        visobj name photos.db 7 "gas meter"
    """
    if clear == (text is not None):
        raise click.UsageError("give a name, or --clear")
    with Index(database) as index:
        print_objects([index.name(reference, text)], form)
