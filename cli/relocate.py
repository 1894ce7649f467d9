import click

from ..index import Index
from . import options
from .progress import showing_progress, tell_report


@click.command()
@options.database
@click.argument("old", type=click.Path(readable=False))
@click.argument("new", type=click.Path())
def relocate(database: str, old: str, new: str) -> None:
    """Follow a folder that now lies elsewhere, and scan it there.

    \b
    Example:
        visobj relocate photos.db /media/old-disk/Pictures /media/new-disk/Pictures
    """
    with Index(database) as index, showing_progress() as progress:
        report = index.relocate(old, new, progress=progress)
    tell_report(report)
