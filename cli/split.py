import click

from ..index import Index
from . import options
from .objects import print_objects
from .output import output_options


@click.command()
@options.database
@options.reference
@options.photos
@options.at
@output_options
def split(database: str, reference: str, photos: tuple[str, ...], at: tuple[float, float] | None, form: str) -> None:
    """Make an object's sightings in some photos a new object.

    A photo is a path or a photo_id. The new object is printed.

    \b
    Example:
        visobj split photos.db 7 IMG_0412.jpg IMG_0413.jpg
    """
    with Index(database) as index:
        print_objects([index.split(reference, *photos, at=at)], form)
