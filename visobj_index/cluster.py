"""Dask workers in the place of local threads. They are sent all that they need, so they share no disk."""

import logging
import pickle
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from functools import cache
from importlib.metadata import version
from importlib.util import find_spec
from typing import Any

lazy import cv2
lazy import dask
lazy import distributed

from .errors import MissingExtra, VisobjError

PACKAGE = "visobj-index"
PATIENCE = 10  # s for the scheduler to answer, and for a first worker to be there
WORKERLESS = 120  # s that a task waits, before the run is given up if no worker is left
KEPT = "; what was finished is kept"


class WorkersDied(Exception):
    """Dask gave a task to one worker after another, and each died. Another task of theirs may be to blame."""


class Cluster:
    def __init__(self, client: distributed.Client) -> None:
        self._client, self.threads = client, sum(client.nthreads().values())

    def call[Result](self, function: Callable[..., Result], *arguments: Any) -> Result:
        """Wait for a worker to do it. If that one dies, Dask asks another."""
        try:
            # As bytes, which the scheduler passes on without loading them or our kernels.
            work = self._client.submit(_run, _release(), pickle.dumps((function, arguments)), pure=False)
            while not work.done():
                self._wait_for(work)
            return pickle.loads(work.result())
        except distributed.KilledWorker as error:
            raise WorkersDied from error
        except Exception as error:
            if isinstance(error, CancelledError | OSError) or self._client.status != "running":
                raise VisobjError(f"the Dask scheduler has gone{KEPT}") from error
            raise

    def _wait_for(self, work: distributed.Future) -> None:
        try:
            work.exception(WORKERLESS)
        except TimeoutError:
            if not self._client.nthreads():
                raise VisobjError(f"the Dask scheduler has no workers left{KEPT}") from None


@cache
def _release() -> str:
    return version(PACKAGE)


def _run(release: str, task: bytes) -> bytes:
    """On a worker. One may join at any time, so each task asks: another release could give other keypoints."""
    if _release() != release:
        raise VisobjError(f"a Dask worker has {PACKAGE} {_release()}, and this is {release}; install the same on all")
    cv2.setNumThreads(1)
    function, arguments = pickle.loads(task)
    return pickle.dumps(function(*arguments))


@contextmanager
def connected(address: str) -> Iterator[Cluster]:
    if not find_spec("distributed"):
        raise VisobjError(f"a scheduler {MissingExtra('dask')}")
    if not address.strip():  # Dask would start a cluster of its own
        raise VisobjError("the address of the scheduler is empty")
    with ExitStack() as stack:
        log = logging.getLogger("distributed")  # it has tracebacks for what is told here in a line
        stack.callback(log.setLevel, log.level)
        log.setLevel(logging.CRITICAL)
        stack.enter_context(dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 GB"}))
        try:
            client = distributed.Client(address, timeout=PATIENCE, set_as_default=False)
        except (OSError, ValueError) as error:
            raise VisobjError(f"cannot reach a Dask scheduler at {address}: {error}") from error
        stack.callback(client.close)
        try:
            client.wait_for_workers(1, PATIENCE)
            client.run_on_scheduler(version, PACKAGE)
            client.run(version, PACKAGE)
        except TimeoutError:
            raise VisobjError(f"the Dask scheduler at {address} has no workers") from None
        except ImportError:
            raise VisobjError(f"the Dask scheduler and its workers need {PACKAGE} too") from None
        yield Cluster(client)
