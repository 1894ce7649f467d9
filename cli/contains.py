import click

from ..errors import UnreadableImage
from ..index import Index
from ..results import Found
from . import options
from .output import counted, output_options, print_rows, say
lazy from ..compiled import announcing_compiles
lazy from ..drawing import draw_found


@click.command()
@options.database
@click.argument("images", metavar="IMAGE...", nargs=-1, required=True, type=click.Path(readable=False))
@click.option("--draw", type=click.Path(dir_okay=False), help="Draw the outlines and names on the image.")
@output_options
def contains(database: str, images: tuple[str, ...], draw: str | None, form: str) -> None:
    """List the known objects in images, without adding them.

    \b
    Example:
        visobj contains photos.db shelf.jpg --draw labelled.jpg
    """
    answers = {}
    with Index(database) as index, announcing_compiles(say):
        for image in dict.fromkeys(images):
            try:
                answers[image] = found = index.contains(image)
            except UnreadableImage as error:
                if len(images) == 1:
                    raise
                say(f"Skipped: {error}")
                continue
            if not found:
                say(f"{image}: {'too little texture to tell' if found.too_little_texture else 'no known object'}")
    if unread := len(set(images)) - len(answers):
        if not answers:
            raise click.ClickException("none of the images could be read")
        say(f"{counted(unread, 'image')} could not be read.")
    if draw:
        draw_found(list(answers.items()), draw)
    rows = [{"path": image, **vars(one)} for image, found in answers.items() for one in found]
    print_rows(rows, form, ["path", *Found.__annotations__], ("object_id", "name", "score", "polygon", "path"))
