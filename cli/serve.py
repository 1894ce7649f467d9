import click

from ..index import Index
from ..web import server
from . import options
from .ending import leave
from .output import say
from .serving import address_options, announce, listener_at


@click.command()
@options.database
@address_options
def serve(database: str, host: str | None, port: int | None, browse: bool) -> None:
    """Serve the gallery and its JSON API until Ctrl-C.

    It shows what other commands add meanwhile. `watch --serve` does both.

    \b
    Example:
        visobj serve photos.db --open
    """
    Index(database).close()
    listener = listener_at(host, port)
    try:
        announce(listener, browse)
        server.serve(database, listener)
    except KeyboardInterrupt:  # this is how a server ends, so it is no failure
        say("Stopped.")
        leave(0)
