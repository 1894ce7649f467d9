"""Runs of `visobj add` that take turns, so that a shared machine which slows down slows them all alike. Linux only."""

import os
import signal
import sqlite3
import subprocess
import threading
import time
from contextlib import suppress
from functools import partial

from common import VISOBJ, photos_in

TURN = 0.5  # seconds


class Add:
    """One command for each database, side by side, each on its own cores. They run only during their turns."""

    def __init__(self, folder, cores_by_db):
        self.folder, self.cores_by_db, self.processes, self.waiters = folder, cores_by_db, [], []
        self.before, self.done, self.seconds = self.photos(), 0, 0

    def photos(self):
        with suppress(sqlite3.OperationalError):  # before the index is there
            return min(map(photos_in, self.cores_by_db))
        return 0

    def core_seconds(self):
        return self.seconds * max(map(len, self.cores_by_db.values()))

    def is_over(self):
        return bool(self.processes) and all(process.poll() is not None for process in self.processes)

    def take_turn(self):
        start = time.perf_counter()
        self.processes = self.processes or [self.start(db, cores) for db, cores in self.cores_by_db.items()]
        self.send(signal.SIGCONT)
        for waiter in self.waiters:
            waiter.join(max(0, start + TURN - time.perf_counter()))
        self.done = self.photos() - self.before  # a stopped process might hold the lock that this needs
        self.send(signal.SIGSTOP)
        self.seconds += time.perf_counter() - start

    def start(self, db, cores):
        confine = partial(os.sched_setaffinity, 0, cores)
        process = subprocess.Popen([VISOBJ, "add", db, self.folder], stderr=subprocess.DEVNULL, preexec_fn=confine)
        # A wait with a timeout may poll, which takes its time from an add that uses every core and from no other.
        self.waiters.append(waiter := threading.Thread(target=process.wait, daemon=True))
        waiter.start()
        return process

    def send(self, number):
        for process in self.processes:
            process.send_signal(number)


def in_turns(*adds, progress=lambda add: add.done):
    """The seconds of each. The next turn goes to the one that is furthest behind, by default in photos."""
    while left := [add for add in adds if not add.is_over()]:
        min(left, key=progress).take_turn()
    assert not any(process.returncode for add in adds for process in add.processes), "an add failed"
    assert len({add.photos() - add.before for add in adds}) == 1, "they added different numbers of photos"
    return [add.seconds for add in adds]
