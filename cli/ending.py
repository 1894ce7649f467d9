"""How a command ends: quickly and, when it does not finish, with a message and no traceback."""

import atexit
import gc
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

import click

from ..errors import VisobjError
from .output import printable

GARBAGE = 20_000, 20  # objects between collections; of those, between deeper ones. Loading numba makes many that stay


def _interrupt(number: int, _frame: object) -> NoReturn:
    raise KeyboardInterrupt(number)


@contextmanager
def ending_cleanly() -> Iterator[None]:
    if threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGTERM, _interrupt)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # we use no more, and the others would spin as numpy loads
    gc.set_threshold(*GARBAGE)
    atexit.register(gc.freeze)  # or Python would go through them all once more as it exits
    try:
        yield
    except VisobjError as error:
        raise click.ClickException(printable(error)) from error
    except BrokenPipeError:
        raise  # click leaves quietly, as `visobj objects photos.db | head` expects
    except OSError as error:
        raise click.ClickException(printable(error)) from error
    except KeyboardInterrupt as interrupt:
        click.echo("Stopped. What was finished is kept.", err=True)
        leave(128 + (interrupt.args[0] if interrupt.args else signal.SIGINT))


def leave(code: int) -> NoReturn:
    """The database is closed by now. A normal exit would wait for workers in the middle of a large photo."""
    sys.stdout.flush()
    os._exit(code)
