import os
from typing import Any

import click

from ..errors import NoIndex
from ..index import Index
from ..roots import require_photos_at
from . import options
from .output import say
from .progress import showing_progress, summary, tell_report


@click.command()
@options.database
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=click.Path(readable=False))
@options.exclude
@options.indexing
@click.option("--scheduler", metavar="ADDRESS", help="Have the workers of this Dask scheduler extract and match.")
def add(
    database: str,
    paths: tuple[str, ...],
    exclude: tuple[str, ...],
    preset: str | None,
    settings: dict[str, Any],
    workers: int | None,
    scheduler: str | None,
) -> None:
    """Bring the index up to date with files and folders.

    With no PATH, the known folders are scanned again. Photos are only ever read.

    \b
    Example:
        visobj add photos.db ~/Pictures
    """
    with open_for_adding(database, paths, preset, settings) as index:
        with showing_progress() as progress:
            report = index.add(*paths, exclude=exclude, workers=workers, progress=progress, scheduler=scheduler)
        tell_report(report)
        say(summary(index))


def open_for_adding(database: str, paths: tuple[str, ...], preset: str | None, settings: dict[str, Any]) -> Index:
    """A mistyped command must not leave an empty index behind."""
    try:
        return Index(database, preset=preset, settings=settings)
    except NoIndex:
        if not paths:
            raise click.UsageError(f"{database} holds no index yet, so name the photos to put in it") from None
        for path in paths:
            require_photos_at(os.fsencode(os.path.expanduser(path)))
        return Index(database, create=True, preset=preset, settings=settings)
