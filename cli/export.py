import sys

import click

from ..index import Index
from ..results import EXPORTS, KINDS
from . import options
from .output import counted, say
from .progress import FAILURES_SHOWN, showing_progress


@click.command()
@options.database
@click.argument("form", metavar="FORMAT", type=click.Choice(EXPORTS))
@click.argument("out", type=click.Path(allow_dash=True))
@click.option("--kind", type=click.Choice([*KINDS, "all"]), default="object", show_default=True, help="Which objects.")
@click.option("--min-photos", type=click.IntRange(0), default=0, metavar="N", help="Only those in at least N photos.")
@click.option("--replace", is_flag=True, help="Replace an earlier export. Nothing else is ever overwritten.")
def export(database: str, form: str, out: str, kind: str, min_photos: int, replace: bool) -> None:
    """Write the objects in a form that other tools open.

    \b
    coco     a JSON file of polygons
    csv      a row for each sighting
    graphml  the graph of prototypes
    crops    a folder of pictures for each object
    html     a report that needs no server, as a folder

    For the first three, OUT may be - for stdout.

    \b
    Example:
        visobj export photos.db coco objects.json
    """
    with Index(database) as index, showing_progress() as progress:
        target = sys.stdout.buffer if out == "-" else out
        done = index.export(
            form, target, None if kind == "all" else kind, min_photos, replace=replace, progress=progress
        )
    for problem in done.unreadable[:FAILURES_SHOWN]:
        say(f"Cannot read {problem.path}: {problem.error}")
    if done.unreadable:
        say(f"No crops could be made of {counted(len(done.unreadable), 'photo')}.")
    rows = counted(done.sightings, "prototype" if form == "graphml" else "sighting")
    say(f"Exported {counted(done.objects, 'object')} and {rows}" + ("." if out == "-" else f" to {out}"))
