"""Who reads files and matches photos during an ingest: threads here, or the workers of a Dask cluster."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager, suppress

from .cluster import Cluster, WorkersDied, connected
from .compiled import Array
from .extraction import Features
from .features.view import View
from .matching.verification import Match
from .matching.views import match_views
from .photos.crashes import CRASHES, CrashGuard, crashes_alone
from .photos.reading import Refusal, identify, read
from .photos.walk import Stamp
from .settings import Settings
from .store.photos import PackedView
from .workers import Lanes, pool

MOST_SENT = 64 * 2**20  # bytes; a larger file is read here
Partners = Sequence[tuple[View | PackedView, Array | None]]  # each with the keypoints to start from


def match_each(view: View, partners: Partners, settings: Settings) -> list[list[Match]]:
    return [
        match_views(view, other.unpacked() if isinstance(other, PackedView) else other, settings, focus)
        for other, focus in partners
    ]


class Crew:
    """It reads later batches whenever it has nothing to do for this one, as when that is being written."""

    def __init__(
        self, stack: ExitStack, threads: int, cluster: Cluster | None, guard: CrashGuard, settings: Settings
    ) -> None:
        self._cluster, self._guard, self._settings = cluster, guard, settings
        # A thread that only waits for a worker costs nothing, and two keep that one busy.
        self.size = 2 * cluster.threads if cluster else threads
        self.here = Lanes(stack.enter_context(pool(threads, for_long_work=True)))  # for what needs the index
        self._anywhere = Lanes(stack.enter_context(pool(self.size))) if cluster else self.here

    def identify(self, path: bytes, stamp: Stamp) -> Future[bytes | Refusal]:
        return self._anywhere.soon(identify, path, stamp)

    def read(self, path: bytes, stamp: Stamp) -> Future[Features | Refusal]:
        return self._anywhere.when_idle(self._read, path, stamp)

    def match(self, view: View, partners: Partners) -> Future[list[list[Match]]]:
        return self._anywhere.soon(self._match, view, partners)

    def _read(self, path: bytes, stamp: Stamp) -> Features | Refusal:
        if self._cluster and stamp[0] <= MOST_SENT:
            try:
                return read(path, stamp, self._settings, self._cluster.call)
            except WorkersDied:
                if crashes_alone(path, self._settings):
                    return Refusal("failed", CRASHES)
        with self._guard.reading(path):
            return read(path, stamp, self._settings)

    def _match(self, view: View, partners: Partners) -> list[list[Match]]:
        if self._cluster:
            with suppress(WorkersDied):
                return self._cluster.call(match_each, view, partners, self._settings)
        return match_each(view, partners, self._settings)


@contextmanager
def crew_of(threads: int, scheduler: str | None, guard: CrashGuard, settings: Settings) -> Iterator[Crew]:
    with ExitStack() as stack:
        cluster = None if scheduler is None else stack.enter_context(connected(scheduler))
        yield Crew(stack, threads, cluster, guard, settings)
