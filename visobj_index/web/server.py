"""Listening on an address, in this process or in one beside it."""

import ipaddress
import multiprocessing
import os
import re
import secrets
import signal
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing.connection import Connection
from typing import NamedTuple

lazy import uvicorn

from ..errors import VisobjError
lazy from .app import create_app
lazy from .guard import Guard

DEFAULT_PORT = 8470
SPARE_PORTS = 20  # tried after the default, so that several galleries can run
YIELDING = 5  # niceness of an ingest beside the server, so that pages come first
PARTING_SECONDS = 1  # for requests that are under way


class Listener(NamedTuple):
    socket: socket.socket
    name: str  # as it is written in an address
    port: int
    token: str | None
    is_local: bool

    @property
    def url(self) -> str:
        return f"http://{self.name}:{self.port}/" + (f"?token={self.token}" if self.token else "")


def listen(host: str, port: int | None, token: str | None) -> Listener:
    """Any address but loopback gets a token, if none is given."""
    if token and not re.fullmatch(r"[\w-]{16,256}", token, re.ASCII):
        raise VisobjError("a token is 16 to 256 letters, digits, hyphens and underscores")
    bound = _bind(host.strip("[]"), range(DEFAULT_PORT, DEFAULT_PORT + SPARE_PORTS) if port is None else [port])
    address = ipaddress.ip_address(bound.getsockname()[0])
    name = socket.gethostname() if address.is_unspecified else f"[{address}]" if address.version == 6 else str(address)
    token = token or (None if address.is_loopback else secrets.token_urlsafe(24))
    return Listener(bound, name, bound.getsockname()[1], token, address.is_loopback)


def _bind(host: str, ports: range | list[int]) -> socket.socket:
    for port in ports:
        try:
            bound = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
        except (OSError, TypeError) as error:  # a name that cannot be encoded gives the second
            reason = os.strerror(number) if (number := getattr(error, "errno", 0) or 0) > 0 else "unknown address"
        else:
            bound.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or a small answer waits 40 ms for an ACK
            return bound
    raise VisobjError(f"cannot listen on {host}, port {ports[0]}: {reason}; choose another with --host or --port")


def serve(database: str, listener: Listener) -> None:
    """Until Ctrl-C or SIGTERM, which is raised again once the server has stopped."""
    config = uvicorn.Config(
        Guard(create_app(database), [listener.name], listener.token, listener.port),
        lifespan="on",
        ws="none",
        log_level="error",
        access_log=False,  # it would hold the token
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=PARTING_SECONDS,
    )
    uvicorn.Server(config).run([listener.socket])


@contextmanager
def serving_beside(database: str, listener: Listener) -> Iterator[None]:
    """In a process of its own: in this one, an ingest would keep pages waiting for the GIL."""
    context = multiprocessing.get_context("spawn")
    lifeline, ours = context.Pipe(duplex=False)
    child = context.Process(target=_serve_while, args=(lifeline, database, listener), daemon=True)
    child.start()
    listener.socket.close()
    if hasattr(os, "nice"):
        os.nice(YIELDING)
    try:
        yield
    finally:
        ours.close()
        child.join(5 * PARTING_SECONDS)
        child.kill()


def _serve_while(lifeline: Connection, database: str, listener: Listener) -> None:
    """The line closes when the parent ends, however it does."""

    def follow() -> None:
        lifeline.poll(None)
        signal.raise_signal(signal.SIGTERM)

    signal.signal(signal.SIGINT, signal.SIG_DFL)  # no traceback beside the parent's last words
    threading.Thread(target=follow, daemon=True).start()

    serve(database, listener)
