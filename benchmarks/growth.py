"""The cost of an add into a large index beside that into a small one, whatever the pace of the machine.

    python benchmarks/growth.py FOLDER [--photos 10000]

Two `visobj add` commands take turns, so a shared machine that slows down slows both alike. One adds the photos around
the 1,000th of a generated collection (see collection.py), and the other those around the given one. Linux only.
"""

import os
import tempfile
from pathlib import Path

import collection
from common import VISOBJ, command, folder_and_count, report
from scale import SMALL, WINDOW
from turns import Add, in_turns


def linked(folder, paths):
    folder.mkdir(parents=True)
    for path in paths:
        os.link(path, folder / path.name)
    return folder


def add_around(middle, paths, scratch):
    """Of the photos around one, into an index of those before them."""
    db, first = scratch / "photos.db", middle - WINDOW // 2
    command(VISOBJ, "add", db, linked(scratch / "before", paths[:first]), times=1)
    return Add(linked(scratch / "around", paths[first : first + WINDOW]), {db: os.sched_getaffinity(0)})


def main(folder, count):
    collection.make(folder := folder / str(count + WINDOW // 2), count + WINDOW // 2)
    paths = sorted(folder.glob("photos/*/*.jpg"))
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        seconds = in_turns(*(add_around(middle, paths, Path(scratch) / str(middle)) for middle in (SMALL, count)))
    small, large = (1000 * one / WINDOW for one in seconds)
    report(around=count, ms=large, ms_around_1000=small, times=large / small)


if __name__ == "__main__":
    main(*folder_and_count(__doc__, 10_000))
