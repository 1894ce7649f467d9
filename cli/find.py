import os

import click

from ..errors import UnknownObject, VisobjError
from ..index import Index
from ..results import Hit
from . import options
from .output import output_options, print_rows, say
lazy from ..compiled import announcing_compiles
lazy from ..drawing import draw_hits


@click.command()
@options.database
@click.argument("query", metavar="IMAGE|OBJECT", type=click.Path(readable=False))
@options.box
@options.method("auto")
@click.option("--mirror", is_flag=True, help="Also find it mirrored.")
@click.option("--limit", type=click.IntRange(0), default=20, show_default=True, help="Photos at most; 0 for all.")
@click.option("--sort", type=click.Choice(["score", "date"]), default="score", show_default=True, help="The order.")
@click.option("--unverified", is_flag=True, help="Fill the list with look-alikes.")
@click.option("--draw", type=click.Path(dir_okay=False), help="Draw the query and its hits.")
@output_options
def find(
    database: str,
    query: str,
    box: tuple[float, ...] | None,
    method: str,
    mirror: bool,
    limit: int,
    sort: str,
    unverified: bool,
    draw: str | None,
    form: str,
) -> None:
    """List the photos that show an image, a box in it, or an object.

    \b
    Example:
        visobj find photos.db meter.jpg --box 410,220,900,700 --limit 0 --sort date
    """
    image = query if os.path.lexists(query) or box or mirror else None
    with Index(database) as index, announcing_compiles(say):
        try:
            reference = None if image else query
            hits = index.find(
                image, box, limit or None, method, not unverified, object=reference, mirror=mirror, sort=sort
            )
        except UnknownObject as error:
            raise VisobjError(f"there is no file {query}, and {error}") from error
    if draw:
        draw_hits(image, box, hits, draw)
    flags = ["verified"] * unverified + ["mirrored"] * mirror
    print_rows(
        [vars(hit) for hit in hits], form, list(Hit.__annotations__), ["taken_at", "score", *flags, "polygon", "path"]
    )
    if not any(hit.verified for hit in hits):
        say("The query has too little texture to tell." if hits.too_little_texture else "No photo shows this.")
    elif len({hit.photo_id for hit in hits}) == limit and form == "table":
        say(f"These are the best {limit} photos; --limit 0 lists all.")
