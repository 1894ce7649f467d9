import click

from ..index import Index
from . import options
from .output import counted, say


@click.command()
@options.database
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=click.Path(readable=False))
@click.option("--missing", is_flag=True, help="Forget the photos whose files are gone.")
def remove(database: str, paths: tuple[str, ...], missing: bool) -> None:
    """Forget files or folders. The files themselves are not touched.

    \b
    Example:
        visobj remove photos.db ~/Pictures/private
        visobj remove photos.db --missing
    """
    if not paths and not missing:
        raise click.UsageError("name what to forget, or give --missing")
    with Index(database) as index:
        removal = index.remove(*paths, missing=missing)
    say(f"Forgot {counted(removal.files, 'path')} and {counted(removal.photos, 'photo')}.")
    if removal.still_there:
        say(
            f"A known folder still holds {removal.still_there:,} of the files."
            " Move them, or use `add --exclude`, or the next scan adds them again."
        )
