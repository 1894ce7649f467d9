"""Keeping up with folders. Events and timers only decide when to scan; the scan decides what is true."""

import os
import threading
import time
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from .activity import publishing
from .errors import SettingsConflict
from .parts import Parts
from .photos.hints import Hints
from .photos.walk import Stamp
from .results import Event, Progress
from .roots import Target, known_target
from .scan import Differences, compare, why_offline
from .store import configuration, files, listing
from .store.files import File
from .sync import OnProgress, Sync

TICK = 1.0  # s between looks at the roots themselves, since renaming or unplugging one sends no event
SETTLE = 0.2  # s that a file must stay as it is before it is read
RESCAN = 60.0  # s between scans that nothing asked for
POLL = 2.0  # the same, with no events to rely on
IDLE_SHARE = 1 / 200  # of the time, at most, goes to those scans
CHUNK = 256  # files read before the next scan, so that a backlog does not hold up deletions and new photos


class Watcher:
    def __init__(self, parts: Parts, paths: list[bytes], workers: int | None, progress: OnProgress | None) -> None:
        """With no paths it follows every known folder."""
        self._parts, self._store, self._paths, self._workers = parts, parts.store, paths, workers
        self._on_progress = progress or (lambda _: None)
        self._waiting: dict[bytes, tuple[Stamp, float]] = {}  # files not yet read, and since when they have been so
        self._backlog: set[bytes] = set()  # the roots that have such files
        self._roots: dict[bytes, tuple[bool, object]] = {}
        self._offline: set[str] = set()
        self._last_change = listing.last_change(self._store)
        self._relocations = len(files.relocations(self._store))
        self._done, self._scan_seconds, self._told = 0, 0.0, Progress(0, 0)

    def run(self, poll: bool, stop: threading.Event) -> Generator[Event]:
        workspace = self._parts.workspace
        with (
            closing(Hints(os.fsencode(workspace.path), poll)) as hints,
            publishing(workspace, self._on_progress) as self._on_progress,
        ):
            last_scan, pause, ready, told = -float("inf"), 0.0, False, False
            while not stop.is_set():
                targets = self._targets()
                due = self._changed_roots(targets)
                hints.follow({root: state for root, state in self._roots.items() if state[1]})
                if hints.failure and not told:
                    told = True
                    self._on_progress(
                        Progress(0, 0, f"Polling from now on, since watching failed: {hints.failure.strerror}.")
                    )
                everything = time.monotonic() - last_scan > max(POLL if hints.polling else RESCAN, pause)
                due |= hints.take() | self._backlog
                if chosen := [target for target in targets if everything or target.folder.path in due]:
                    yield from self._catch_up(chosen)
                else:
                    self._backlog = set()
                if everything:
                    last_scan, pause = time.monotonic(), self._scan_seconds / IDLE_SHARE
                yield from self._object_events()
                if not ready and not self._backlog:
                    ready = True
                    yield _event("ready")
                self._rest(hints, stop)

    def _rest(self, hints: Hints, stop: threading.Event) -> None:
        if self._backlog:
            stop.wait(min((since for _, since in self._waiting.values()), default=0) + SETTLE - time.monotonic())
        elif hints.arrived.wait(TICK):
            stop.wait(max(0.02, self._scan_seconds))  # one copy sends several events

    def _targets(self) -> list[Target]:
        """Read anew each time: another process may add, remove or relocate a folder."""
        with self._store.reading():
            folders, relocations = files.folders(self._store), files.relocations(self._store)
        for old, new in relocations[self._relocations :]:
            self._paths = [
                os.path.normpath(new + path[len(old) :]) if os.path.join(path, b"").startswith(old) else path
                for path in self._paths
            ]
        self._relocations = len(relocations)
        if not self._paths:
            return [Target(folder) for folder in folders]
        return [target for path in self._paths if (target := known_target(folders, path))]

    def _changed_roots(self, targets: list[Target]) -> set[bytes]:
        before, self._roots = (
            self._roots,
            {folder.path: (folder.whole, _identity(folder.path)) for folder, _ in targets},
        )
        return {root for root, state in self._roots.items() if before.get(root) != state}

    def _catch_up(self, targets: list[Target]) -> Iterator[Event]:
        start = time.monotonic()
        differences = compare(self._store, targets)
        self._scan_seconds = time.monotonic() - start
        self._hold_back(differences, {target.folder.folder_id: target.folder.path for target in targets})
        settings, total = (
            configuration.stored_settings(self._store),
            self._done + len(self._waiting) + len(differences.arrivals),
        )

        def progress(now: Progress) -> None:
            self._told = replace(now, done=self._done + now.done, total=total)
            self._on_progress(self._told)

        changed: list[tuple[str, File]] = []
        sync = Sync(self._parts, settings, self._workers, progress, on_change=lambda *one: changed.append(one))
        try:
            sync.apply(differences)
        except SettingsConflict:
            if settings == configuration.stored_settings(self._store):
                raise
            self._backlog = {target.folder.path for target in targets}  # a rebuild changed them under us
        self._store.checkpoint()
        self._done = self._done + len(differences.arrivals) if self._waiting else 0
        if not self._waiting and self._told.done < self._told.total:  # the rest were renamed, or have gone again
            self._told = Progress(self._told.total, self._told.total)
            self._on_progress(self._told)
        yield from self._offline_events()
        for path, file in changed:
            if file.status != "drawn":
                yield _event(file.status, photo_id=file.photo_id, path=path, error=file.error)

    def _hold_back(self, differences: Differences, roots: dict[int, bytes]) -> None:
        """Leave for a later round the files that may still be growing, and all beyond one chunk."""
        now, before = time.monotonic(), self._waiting
        renamed = {file.stamp for file in differences.vanished + differences.overwritten}
        since = {}
        for path, file, _, again in differences.arrivals:
            stamp, seen = before.get(path, (None, now))
            since[path] = seen if stamp == file.stamp else now - SETTLE if again or file.stamp in renamed else now
        settled = [arrival for arrival in differences.arrivals if since[arrival.path] <= now - SETTLE]
        settled.sort(key=lambda arrival: -since[arrival.path])  # what came last is what someone is waiting for
        taken = [one for one in settled if one.again or one.file.stamp in renamed]
        taken += [one for one in settled if not one.again and one.file.stamp not in renamed][:CHUNK]
        held = set(differences.arrivals).difference(taken)
        self._waiting = {one.path: (one.file.stamp, since[one.path]) for one in held}
        self._backlog = {roots[one.file.folder_id] for one in held}
        sizes = {one.file.size for one in held}  # of files that may turn out to be a vanished one, moved
        followed = {one.file.stamp for one in taken}
        differences.arrivals = taken
        differences.vanished = [
            file for file in differences.vanished if file.size not in sizes or file.stamp in followed
        ]

    def _offline_events(self) -> Iterator[Event]:
        with self._store.reading():
            folders = [folder for folder in files.folders(self._store) if folder.path in self._roots]
        offline = {problem.path: problem.error for folder in folders for problem in files.offline_places(folder)}
        yield from (
            _event("offline", path=path, error=offline[path]) for path in sorted(offline.keys() - self._offline)
        )
        yield from (_event("online", path=path) for path in sorted(self._offline - offline.keys()))
        self._offline = set(offline)

    def _object_events(self) -> Iterator[Event]:
        with self._store.reading():
            changes = listing.changes_since(self._store, self._last_change)
        for self._last_change, event in changes:
            yield event


def _identity(root: bytes) -> tuple[int, int, bool] | None:
    """What tells one folder at this path from another. None if there is none."""
    try:
        status = os.stat(root)
    except OSError:
        return None
    return status.st_dev, status.st_ino, why_offline(root, True) is None


def _event(name: str, **details: Any) -> Event:
    return Event(datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"), name, **details)
