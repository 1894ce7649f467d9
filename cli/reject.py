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
def reject(database: str, reference: str, photos: tuple[str, ...], at: tuple[float, float] | None, form: str) -> None:
    """Say that a sighting is not that object.

    A photo is a path or a photo_id.

    \b
    Example:
        visobj reject photos.db 7 IMG_0412.jpg
    """
    with Index(database) as index:
        print_objects([index.reject(reference, *photos, at=at)], form)
