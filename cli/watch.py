import json
from contextlib import ExitStack, closing
from typing import Any

import click

from ..results import Event
from ..web.server import serving_beside
from . import options
from .add import open_for_adding
from .ending import leave
from .output import say
from .progress import showing_progress, summary
from .serving import address_options, announce, listener_at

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
@click.option("--serve", is_flag=True, help="Serve the gallery too.")
@address_options
@options.exclude
@options.indexing
def watch(
    database: str,
    folders: tuple[str, ...],
    poll: bool,
    nl: bool,
    serve: bool,
    host: str | None,
    port: int | None,
    browse: bool,
    exclude: tuple[str, ...],
    preset: str | None,
    settings: dict[str, Any],
    workers: int | None,
) -> None:
    """Add folders, then keep up with them until Ctrl-C.

    With no FOLDER, the known folders are watched.

    \b
    Example:
        visobj watch photos.db ~/Pictures --serve
    """
    if not serve and (host or port is not None or browse):
        raise click.UsageError("--host, --port and --open go with --serve")
    listener = listener_at(host, port) if serve else None  # first, so that a port in use leaves no empty index behind
    try:
        with ExitStack() as stack:
            index = stack.enter_context(open_for_adding(database, folders, preset, settings))
            progress, ready = stack.enter_context(showing_progress()), False
            events = index.watch(*folders, poll=poll, exclude=exclude, workers=workers, progress=progress)
            stack.enter_context(closing(events))
            if listener:
                stack.enter_context(serving_beside(database, listener))
                announce(listener, browse)
            for event in events:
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
