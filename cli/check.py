import click

from ..index import Index
from . import options
from .output import counted, printable, say


@click.command()
@options.database
@click.option("--repair", is_flag=True, help="Derive again whatever differs. Objects keep their ids.")
def check(database: str, repair: bool) -> None:
    """Compare prototypes, objects and caches with a recomputation.

    It reads no photo, and exits with 1 if something differs.

    \b
    Example:
        visobj check photos.db --repair
    """
    with Index(database) as index:
        faults = index.check()
        if faults and repair:
            say(f"Repairing {counted(len(faults), 'fault')}.")
            faults = index.check(repair=True)
    for fault in faults:
        click.echo(printable(fault))
    if faults:
        advice = "restore a backup, or run `visobj rebuild`" if repair else "--repair mends what is derived"
        raise click.ClickException(f"found {counted(len(faults), 'fault')}; {advice}")
    say("The index is sound.")
