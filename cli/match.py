import click

from . import options
from .output import output_options, print_rows, say
lazy from .. import drawing, pairs
lazy from ..compiled import announcing_compiles
lazy from ..polygons import to_list

COLUMNS = ("score", "correspondences", "polygon_a", "polygon_b", "points_a", "points_b")


@click.command()
@click.argument("images", metavar="IMAGE IMAGE", nargs=2, type=click.Path())
@options.method("geometric")
@click.option("--draw", type=click.Path(dir_okay=False), help="Draw the outlines and correspondences.")
@options.preset
@output_options
def match(images: tuple[str, str], method: str, draw: str | None, preset: str | None, form: str) -> None:
    """List the fragments that two images share.

    \b
    Example:
        visobj match desk.jpg shelf.jpg --draw both.jpg
    """
    with announcing_compiles(say):
        fragments = pairs.match(*images, method, preset=preset)
    if draw:
        drawing.draw_match(*images, fragments, draw)
    values = (
        (one.score, len(one.points_a), one.polygon_a, one.polygon_b, to_list(one.points_a), to_list(one.points_b))
        for one in fragments
    )
    print_rows([dict(zip(COLUMNS, row)) for row in values], form, COLUMNS, COLUMNS[:4])
    if not fragments:
        say("The images share no fragment.")
