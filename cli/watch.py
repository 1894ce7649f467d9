import json
from typing import Any

import click

from ..results import Event
from . import options
from .add import open_for_adding
from .ending import leave
from .output import say
from .progress import showing_progress, summary

SENTENCES = {
    "indexed": "Indexed {path}",
    "missing": "Missing: {path}",
    "failed": "Cannot read {path}: {error}",
    "offline": "Offline, so left as it was: {path}: {error}",
    "online": "Back online: {path}",
    "appeared": "Object {object_id} appeared",
    "merged": "Object {object_id} merged into object {other_object_id}",
    "split": "Object {other_object_id} split from object {object_id}",
    "went": "Object {object_id} went",
}


@click.command()
@options.database
@click.argument("folders", metavar="[FOLDER]...", nargs=-1, type=click.Path(readable=False))
@click.option("--poll", is_flag=True, help="Scan on a timer, for network shares that send no events.")
@click.option("--nl", is_flag=True, help="Print each event as a line of JSON.")
@options.exclude
@options.indexing
def watch(
    database: str,
    folders: tuple[str, ...],
    poll: bool,
    nl: bool,
    exclude: tuple[str, ...],
    preset: str | None,
    settings: dict[str, Any],
    workers: int | None,
) -> None:
    """Add folders, then keep up with them until Ctrl-C.

    With no FOLDER, the known folders are watched.

    \b
    Example:
        visobj watch photos.db ~/Pictures
    """
    try:
        with open_for_adding(database, folders, preset, settings) as index, showing_progress() as progress:
            ready = False
            for event in index.watch(*folders, poll=poll, exclude=exclude, workers=workers, progress=progress):
                if nl:
                    click.echo(json.dumps(vars(event)))
                if event.event == "ready":
                    ready = True
                    say(f"Watching. {summary(index)}")
                elif not nl and _worth_saying(event, ready):
                    say(SENTENCES[event.event].format(**vars(event)))
    except KeyboardInterrupt:  # this is how a watch ends, so it is no failure
        say("Stopped.")
        leave(0)


def _worth_saying(event: Event, ready: bool) -> bool:
    """While it catches up, only trouble."""
    return event.event in SENTENCES and (ready or event.error is not None)
