from dataclasses import replace
from typing import Any

import click

from ..index import Index
from . import options
from .output import counted, say
from .progress import showing_progress, tell_report


@click.command()
@options.database
@options.indexing
def rebuild(database: str, preset: str | None, settings: dict[str, Any], workers: int | None) -> None:
    """Extract and match again, for new settings or a new release.

    Photos and objects keep their ids. The old index answers queries until the new one is whole.

    \b
    Example:
        visobj rebuild photos.db --set k=3
    """
    with Index(database) as index, showing_progress() as progress:
        report = index.rebuild(preset=preset, settings=settings, workers=workers, progress=progress)
    if report.missing:
        say(f"Forgot {counted(report.missing, 'photo')} whose files are gone.")
    tell_report(replace(report, missing=0))
