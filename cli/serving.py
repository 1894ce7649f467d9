"""What `serve` and `watch --serve` share."""

import os
import threading
import webbrowser
from collections.abc import Callable

import click

from ..web.server import DEFAULT_PORT, Listener, listen
from .output import say

LOOPBACK = "127.0.0.1"


def address_options(command: Callable[..., None]) -> Callable[..., None]:
    """--host, --port and --open."""
    host = click.option(
        "--host", help=f"The address to listen on. Any but loopback needs a token. [default: {LOOPBACK}]"
    )
    port = click.option(
        "--port", type=click.IntRange(0, 65535), metavar="N", help=f"0 takes any. [default: {DEFAULT_PORT}, if free]"
    )
    browse = click.option("--open", "browse", is_flag=True, help="Open the gallery in a browser.")
    return host(port(browse(command)))


def listener_at(host: str | None, port: int | None) -> Listener:
    """The token is no option, since anyone on the machine can read a command line."""
    return listen(host or LOOPBACK, port, os.environ.get("VISOBJ_TOKEN"))


def announce(listener: Listener, browse: bool) -> None:
    say(f"The gallery is at {listener.url}")
    if not listener.is_local:
        say("Anyone who has that whole address can see and edit the index. The connection is not encrypted.")
    if browse:
        threading.Thread(target=webbrowser.open, args=(listener.url,), daemon=True).start()
