"""The way of a photo: from its file to features, candidates, fragments and objects."""

import math
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager
from itertools import islice
from typing import NamedTuple

from .compiled import announcing_compiles
from .crew import crew_of
from .extraction import Features
from .matching.verification import Match
from .matching.warmup import compile_in_background
from .parts import Parts
from .photos.crashes import CRASHES, CrashGuard, crashes_alone
from .photos.reading import Refusal
from .retrieval.candidates import Candidates
from .scan import Arrival
from .settings import Settings
from .store import configuration, examples, fragments, photos, repeats
from .store.examples import Placement
from .store.files import File
from .workers import ahead, cores, libraries_on_one_thread, return_freed_memory, short_turns

BATCH, LARGEST_BATCH = 16, 128  # files in one transaction. It never depends on the machine, so that results do not
LAST_BUT_ONE = 0.7  # of the files left, at most: the rest are read while these are written
PHOTOS_A_FILE = 64  # of the index, for each file of a batch
FILES_A_FRAGMENT = 8  # of a batch, for each fragment that the latest photos brought on average
READ_AHEAD = 160  # files, of 0.3 MB each once read: work for the other cores while a slow batch is written
TRIES = 3
TOGETHER = 12  # pairs in one task. Each task costs a turn at the GIL, or a message to a worker


class Reading(NamedTuple):
    arrival: Arrival
    digest: bytes | None
    outcome: Features | Refusal | None  # None: the content is known already


class Plan(NamedTuple):
    """What a batch will add, worked out without the write lock."""

    state: object  # of the database that it was made for
    photo_ids: dict[bytes, int]  # by digest
    newcomers: dict[int, Features]
    matches: dict[tuple[int, int], list[Match]]
    placements: dict[int, list[tuple[int, Placement]]]  # by photo, each with its example


Record = Callable[[list[File], set[int]], None]  # takes the files of a batch, and the ids of its new photos


class Ingest:
    """A crew reads and matches. Only the calling thread uses the database."""

    def __init__(
        self,
        parts: Parts,
        settings: Settings,
        workers: int | None,
        scheduler: str | None,
        notice: Callable[[str], None],
    ) -> None:
        self._store, self._cache, self._settings, self._notice = parts.store, parts.cache, settings, notice
        self._workers, self._scheduler, self._guard = workers or cores(), scheduler, CrashGuard(parts.workspace)
        self._under_way: dict[bytes, Future[Features | Refusal]] = {}

    def run(self, arrivals: Sequence[Arrival], record: Record) -> Generator[int]:
        """Index files in the order given. Yields how many each transaction dealt with."""
        with ExitStack() as stack:
            stack.enter_context(announcing_compiles(self._compiling))
            stack.enter_context(libraries_on_one_thread())
            stack.enter_context(short_turns())
            stack.callback(self._guard.withdraw)
            if self._store.db.conn.in_transaction:  # the caller may roll back, and the ids would be given out again
                stack.callback(self._cache.forget)
            self._crew = stack.enter_context(crew_of(self._workers, self._scheduler, self._guard, self._settings))
            guilty = self._blame_crashes(arrivals, record)
            yield len(guilty)
            arrivals = [arrival for arrival in arrivals if arrival.path not in guilty]
            readings, left = self._readings(arrivals), len(arrivals)
            while batch := list(islice(readings, self._batch_size(left))):
                left -= len(batch)
                if 0 < left <= len(batch):  # the log is copied while there is still something to read
                    self._store.checkpoint()
                self._add(batch, record)
                yield len(batch)

    def _batch_size(self, left: int) -> int:
        """A batch works once on each object that it touches. In a large index those are larger, and where much
        recurs, each batch touches the same ones. Only what is stored and what is left count, so a run that resumes
        goes on alike.
        """
        next_id = photos.next_photo_id(self._store)
        lately = fragments.count_brought_since(self._store, next_id - BATCH)
        size = min(max(BATCH, next_id // PHOTOS_A_FILE, FILES_A_FRAGMENT * lately // BATCH), LARGEST_BATCH)
        is_last = left <= max(BATCH, size // 2)  # a further write would cost more than reading beside this one gains
        return min(left if is_last else math.ceil(LAST_BUT_ONE * left), size)

    def _compiling(self, notice: str) -> None:
        self._notice(notice)
        if self._workers > 1 and not self._scheduler:
            compile_in_background()

    def _add(self, batch: list[Reading], record: Record) -> None:
        # If another process adds photos meanwhile, the plan is void. Planning under the lock would starve all others.
        for tries_left in reversed(range(TRIES)):
            plan = self._plan(batch) if tries_left else None
            with self._forgetting_on_failure(), self._store.writing():
                plan = plan or self._plan(batch)
                if plan.state == photos.state(self._store):
                    with self._crew.here.one_short():
                        self._write(plan)
                        record([file for reading in batch if (file := _file_of(reading, plan))], set(plan.newcomers))
                    sealed = self._cache.seal_tail()
                    break
        if sealed:
            self._cache.sweep()
            return_freed_memory()
        for reading in batch:
            self._under_way.pop(reading.digest or b"", None)

    @contextmanager
    def _forgetting_on_failure(self) -> Iterator[None]:
        """The ids of a batch that is rolled back are given out again, to other photos."""
        try:
            yield
        except BaseException:
            self._cache.forget()
            raise

    def _plan(self, batch: list[Reading]) -> Plan:
        with self._store.reading():
            return self._planned(batch)

    def _planned(self, batch: list[Reading]) -> Plan:
        configuration.require(self._store, self._settings)
        plan, next_id = Plan(photos.state(self._store), {}, {}, {}, {}), photos.next_photo_id(self._store)
        for arrival, digest, outcome in batch:
            if digest and digest not in plan.photo_ids:
                if known := photos.photo_with(self._store, digest):
                    plan.photo_ids[digest] = known
                elif isinstance(outcome, Features):
                    plan.photo_ids[digest] = photo_id = arrival.file.photo_id or next_id + len(plan.newcomers)
                    plan.newcomers[photo_id] = outcome
        if plan.newcomers:
            self._match(plan)
        return plan

    def _match(self, plan: Plan) -> None:
        """Steps A and B. Each photo looks only at those before it, as if they had come one at a time."""
        settings, submit = self._settings, self._crew.here.soon
        retriever, enrolled = self._cache.retriever(settings, plan.newcomers), self._cache.enrolled(settings)
        searches = {photo_id: submit(retriever.candidates, new, photo_id) for photo_id, new in plan.newcomers.items()}
        recognised = {photo_id: submit(enrolled.recognise, new) for photo_id, new in plan.newcomers.items()}
        started = (
            (photo_id, some, self._start_matching(plan, photo_id, some))
            for photo_id, search in searches.items()
            for some in _in_parts(self._with_first_frames(search.result()))
        )
        for photo_id, some, work in ahead(started, 8 * self._crew.size):
            plan.matches.update(((photo_id, other), matches) for other, matches in zip(some, work.result()))
        plan.placements.update((photo_id, work.result()) for photo_id, work in recognised.items())

    def _start_matching(self, plan: Plan, photo_id: int, candidates: Candidates) -> Future[list[list[Match]]]:
        partners = [
            (plan.newcomers[other].view if other in plan.newcomers else self._cache.view_in_passing(other), focus)
            for other, focus in candidates.items()
        ]
        return self._crew.match(plan.newcomers[photo_id].view, partners)

    def _with_first_frames(self, candidates: Candidates) -> Candidates:
        """A match with a copy or a later frame of a burst is no evidence, so its first frame is matched too."""
        return candidates | dict.fromkeys(repeats.first_frames(self._store, list(candidates)))

    def _write(self, plan: Plan) -> None:
        for digest, photo_id in plan.photo_ids.items():
            if photo_id in plan.newcomers:
                photos.put_photo(self._store, photo_id, digest, plan.newcomers[photo_id])
                self._cache.keep(photo_id, plan.newcomers[photo_id].view)
                for example_id, found in plan.placements[photo_id]:
                    examples.put_placement(self._store, photo_id, example_id, found.outline, found.support)
        for pair, matches in plan.matches.items():
            for match in matches:
                a, b = map(self._cache.layout, pair)
                fragments.put_fragment(self._store, pair, (a.in_photo(match.hull_a), b.in_photo(match.hull_b)), match)

    def _readings(self, arrivals: list[Arrival]) -> Iterator[Reading]:
        """Hash each file, and extract features from those whose content is new, well ahead of their turn."""
        window = READ_AHEAD + 2 * self._crew.size
        hashing = ((arrival, self._crew.identify(arrival.path, arrival.file.stamp)) for arrival in arrivals)
        started = (self._start(arrival, digest.result()) for arrival, digest in ahead(hashing, BATCH))
        for reading, work in ahead(started, window):
            yield reading._replace(outcome=work.result()) if work else reading

    def _start(self, arrival: Arrival, digest: bytes | Refusal) -> tuple[Reading, Future[Features | Refusal] | None]:
        if isinstance(digest, Refusal):
            return Reading(arrival, None, digest), None
        if arrival.digest not in (None, digest):
            return Reading(arrival, None, Refusal()), None
        if digest not in self._under_way and not photos.photo_with(self._store, digest):
            self._under_way[digest] = self._crew.read(arrival.path, arrival.file.stamp)
        return Reading(arrival, digest, None), self._under_way.get(digest)

    def _blame_crashes(self, arrivals: Sequence[Arrival], record: Record) -> set[bytes]:
        by_path = {arrival.path: arrival for arrival in arrivals}
        suspects = self._guard.suspects(by_path)
        if suspects:
            self._notice("The last run ended abruptly. Trying the files it was reading, one at a time.")
        guilty = {path for path in sorted(set(suspects.values())) if crashes_alone(path, self._settings)}
        for path in guilty:
            with self._store.writing():
                record([by_path[path].file._replace(status="failed", photo_id=None, error=CRASHES)], set())
        for marker in suspects:
            marker.unlink(missing_ok=True)
        return guilty


def _in_parts(candidates: Candidates) -> Iterator[Candidates]:
    """Dealt out in turn, since the first take longest."""
    items, parts = list(candidates.items()), math.ceil(len(candidates) / TOGETHER)
    return (dict(items[first::parts]) for first in range(parts))


def _file_of(reading: Reading, plan: Plan) -> File | None:
    file, outcome = reading.arrival.file, reading.outcome
    if reading.digest in plan.photo_ids:
        return file._replace(photo_id=plan.photo_ids[reading.digest])
    if isinstance(outcome, Refusal) and outcome.status:
        return file._replace(photo_id=None, status=outcome.status, error=outcome.error, retry=outcome.retry)
    return None
