"""File system events, reduced to one fact: something that may matter has happened in this folder."""

import errno
import logging
import os
import threading
from collections.abc import Callable, Mapping

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import BaseObserver

from .walk import SEPARATOR, has_photo_suffix, is_skipped

# Not opening or reading, or our own work would wake us.
_EVENTS: list[type[events.FileSystemEvent]] = [
    events.FileCreatedEvent,
    events.FileModifiedEvent,
    events.FileClosedEvent,
    events.FileMovedEvent,
    events.FileDeletedEvent,
    events.DirCreatedEvent,
    events.DirMovedEvent,
    events.DirDeletedEvent,
    events.EventsLostEvent,
]
_OUT_OF_WATCHES = (errno.ENOSPC, errno.EMFILE)


class _Handler(events.FileSystemEventHandler):
    def __init__(self, root: bytes, own: bytes, hint: Callable[[bytes], None]) -> None:
        self._root, self._own, self._hint = root, own, hint

    def dispatch(self, event: events.FileSystemEvent) -> None:
        for path in map(os.fsencode, (event.src_path, event.dest_path)):
            wanted = not any(map(is_skipped, path.removeprefix(self._root).split(SEPARATOR)))
            if path and wanted and not path.startswith(self._own) and (event.is_directory or has_photo_suffix(path)):
                self._hint(self._root)


class Hints(logging.Handler):
    """It is a log handler too, because that is how watchdog says that a new subfolder got no watch."""

    def __init__(self, own_folder: bytes, poll: bool) -> None:
        super().__init__()
        self._own = own_folder
        self._observer: BaseObserver | None = None
        self._hinted: set[bytes] = set()
        self._following: Mapping[bytes, object] = {}
        self.arrived = threading.Event()
        self.polling = poll
        self.failure: OSError | None = None  # why it fell back to polling
        logging.getLogger("watchdog").addHandler(self)

    def follow(self, roots: Mapping[bytes, tuple[bool, object]]) -> None:
        """Each root comes with whether to watch its subfolders, and an identity: its replacement is watched anew."""
        if self.polling:
            self._stop()
        elif roots != self._following:
            self._stop()
            self._following, self._observer = roots, Observer()
            self._observer.start()
            for root, (recursive, _) in roots.items():
                try:
                    handler = _Handler(root, self._own, self._hint)
                    self._observer.schedule(handler, os.fsdecode(root), recursive=recursive, event_filter=_EVENTS)
                except OSError as error:
                    self._failed(error)
                self._hint(root)  # for what happened while nothing listened

    def take(self) -> set[bytes]:
        self.arrived.clear()
        return {self._hinted.pop() for _ in range(len(self._hinted))}

    def emit(self, record: logging.LogRecord) -> None:
        for argument in (*(record.args or ()), *(record.exc_info or ())):
            if isinstance(argument, OSError):
                self._failed(argument)

    def close(self) -> None:
        self._stop()
        logging.getLogger("watchdog").removeHandler(self)
        super().close()

    def _hint(self, root: bytes) -> None:
        self._hinted.add(root)
        self.arrived.set()

    def _failed(self, error: OSError) -> None:
        if error.errno in _OUT_OF_WATCHES and not self.polling:  # a folder that cannot be read is the scan's news
            self.polling, self.failure = True, error
            self.arrived.set()

    def _stop(self) -> None:
        if self._observer:
            self._observer.stop()
            self._observer.join()
            self._observer = None
