from contextlib import suppress

import click

from ..errors import EmptyIndex, NoIndex
from ..index import Index
from . import options
from .objects import print_objects
from .output import counted, output_options, say
lazy from ..compiled import announcing_compiles
lazy from ..editing import checked_name
lazy from ..enrolment import prepare
lazy from ..photos.decode import load
lazy from ..settings import Settings


@click.command()
@options.database
@click.argument("name")
@click.argument("images", metavar="IMAGE...", nargs=-1, required=True, type=click.Path(readable=False))
@options.box
@output_options
def enroll(database: str, name: str, images: tuple[str, ...], box: tuple[float, ...] | None, form: str) -> None:
    """Teach a named object by example.

    Earlier and later photos gain its sightings. Give a box if the image shows more than the thing.

    \b
    Example:
        visobj enroll photos.db "gas meter" meter.jpg --box 410,220,900,700
    """
    with announcing_compiles(say):
        try:
            index = Index(database)
        except NoIndex:  # a mistake must not leave an empty index behind
            checked_name(name)
            for image in images:
                prepare(image, box, Settings())
            index = Index(database, create=True)
        with index:
            with suppress(EmptyIndex):
                for rival in {found.name for found in index.contains(load(images[0], index.settings.side, box).pixels)}:
                    if rival not in (None, name.strip()):
                        say(
                            f"This also looks like {rival}. Each place in a photo goes to the name that fits it better."
                        )
            enrolled = index.enroll(name, *images, box=box)
    print_objects([enrolled], form)
    say(f"Enrolled as object {enrolled.object_id}, which is in {counted(enrolled.photos, 'photo')} so far.")
