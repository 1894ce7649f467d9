import shlex
from pathlib import Path

import click

from ..index import Index
from .objects import print_objects
from .output import output_options, say
from .progress import showing_progress, tell_report
lazy from ..scenes import write_scenes


@click.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path), default="visobj-demo")
@output_options
def demo(folder: Path, form: str) -> None:
    """Make sample photos, index them, and show what was found.

    Everything goes into FOLDER, by default visobj-demo. Nothing is downloaded.

    \b
    Example:
        visobj demo
    """
    photos, database, sheet = folder / "photos", folder / "demo.db", folder / "objects.jpg"
    say(f"Making cluttered scenes in {photos}")
    write_scenes(photos)
    with Index(database, create=True) as index:
        with showing_progress() as progress:
            report = index.add(photos, progress=progress)
        tell_report(report)
        found = index.objects()
        index.draw_sheet(sheet, *(one.object_id for one in found))
    print_objects(found, form)
    say(f"Open {sheet} to see each object outlined.")
    say(f"Then try: visobj serve {shlex.quote(str(database))} --open")
