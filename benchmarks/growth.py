"""The cost of an add into a large index beside that into a small one, whatever the pace of the machine.

    python benchmarks/growth.py FOLDER [--photos 10000]

Two `visobj add` commands take turns, so a shared machine that slows down slows both alike. One adds the photos around
the 1,000th of a generated collection (see collection.py), and the other those around the given one. Not on Windows.
"""

import argparse
import os
import signal
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import collection
from common import VISOBJ, command, photos_in, report
from scale import SMALL, WINDOW

TURN = 1  # seconds


def linked(folder, paths):
    folder.mkdir(parents=True)
    for path in paths:
        os.link(path, folder / path.name)
    return folder


class Add:
    """Of the photos around one, into an index of those before them. It runs only during its turns."""

    def __init__(self, scratch, paths, middle):
        self.db, self.first = scratch / "photos.db", middle - WINDOW // 2
        command(VISOBJ, "add", self.db, linked(scratch / "before", paths[: self.first]), times=1)
        self.folder = linked(scratch / "around", paths[self.first : self.first + WINDOW])
        self.process, self.done, self.seconds = None, 0, 0

    def take_turn(self):
        start = time.perf_counter()
        self.process = self.process or subprocess.Popen(
            [VISOBJ, "add", self.db, self.folder], stderr=subprocess.DEVNULL
        )
        self.process.send_signal(signal.SIGCONT)
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(TURN)
        self.done = photos_in(self.db) - self.first
        self.process.send_signal(signal.SIGSTOP)
        self.seconds += time.perf_counter() - start


def main(folder, count):
    collection.make(folder := folder / str(count + WINDOW // 2), count + WINDOW // 2)
    paths = sorted(folder.glob("photos/*/*.jpg"))
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        adds = [Add(Path(scratch) / str(middle), paths, middle) for middle in (SMALL, count)]
        while left := [add for add in adds if not add.process or add.process.poll() is None]:
            min(left, key=lambda add: add.done).take_turn()
    assert all(add.done == WINDOW for add in adds)
    small, large = (1000 * add.seconds / WINDOW for add in adds)
    report(around=count, ms=large, ms_around_1000=small, times=large / small)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--photos", type=int, default=10_000)
    arguments = parser.parse_args()
    main(arguments.folder.resolve(), arguments.photos)
