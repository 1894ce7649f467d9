"""How time, memory, disk and recall go as a collection grows.

    python benchmarks/scale.py FOLDER [--photos 50000]

It generates two collections in FOLDER (see collection.py), of 1,000 photos and of that many, and indexes each with one
`visobj add`. Linux only. 50,000 photos take 11 GB and about an hour.
"""

import os
import shutil
import sqlite3
import subprocess
import tempfile
import time
from collections import Counter, defaultdict
from contextlib import suppress
from pathlib import Path

import collection
import cv2
import interfaces
import numpy as np
from common import VISOBJ, command, folder_and_count, in_ms, photos_in, report, timed
from score import DATASETS, Product, discover, shape, thing_under

from visobj_index import Index

SMALL = 1000
WINDOW = 1000  # photos over which a cost is taken
SINGLY, QUERIES = 40, 40
YARDSTICK = cv2.imencode(".jpg", collection.render(collection.Shot(0, ()))[0])[1]


def yardstick():
    """The processor's seconds for a fixed task. On a shared machine they drift by more than is being measured."""
    start = time.thread_time()
    cv2.imdecode(YARDSTICK, cv2.IMREAD_COLOR)
    return time.thread_time() - start


def sample(process, db):
    """The photos so far, the seconds on the clock and of the processors, the megabytes not mapped, and the pace."""
    photos = photos_in(db)
    ticks = sum(map(int, Path(f"/proc/{process.pid}/stat").read_text().split()[13:15]))
    own = Path(f"/proc/{process.pid}/status").read_text().split("RssAnon:")[1].split()[0]
    return photos, time.perf_counter(), ticks / os.sysconf("SC_CLK_TCK"), int(own) / 1000, yardstick()


def ingest(db, folder):
    db.parent.mkdir()
    samples, told, start = [], 0, time.perf_counter()
    with subprocess.Popen([VISOBJ, "add", db, folder], stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(sqlite3.OperationalError, IndexError):  # before the index is there, and as the process ends
                samples.append(sample(process, db))
            if samples and samples[-1][0] >= (told + 1.5) * WINDOW:
                report_window(np.array(samples), (told := told + 1) * WINDOW)
            time.sleep(0.5)
    seconds = time.perf_counter() - start
    with Index(db) as index:
        count = index.status().photos
    if count > 2 * WINDOW:
        report_window(np.array(samples), count - WINDOW // 2)
    stored = sum(path.stat().st_size for path in db.parent.rglob("*") if path.is_file())
    peak = max(one[3] for one in samples)
    report(ingested=count, photos_per_s=count / seconds, own_mb=peak, kb_per_photo=stored / count / 1000)


def report_window(samples, middle):
    photos, clock, processors, own, pace = samples.T
    firsts, ends = np.unique(photos, return_index=True)[1], (middle - WINDOW // 2, middle + WINDOW // 2)
    wall, cpu = (np.diff(np.interp(ends, photos[firsts], one[firsts]))[0] for one in (clock, processors))
    within = (photos >= ends[0]) & (photos <= ends[1])
    costs = {"ms": 1000 * wall / WINDOW, "cpu_ms": 1000 * cpu / WINDOW, "yardstick_ms": 1000 * pace[within].mean()}
    report(around=middle, **costs, usual_mb=np.median(own[within]), own_mb=own[within].max())


def accuracy(db, truth):
    (system := Product(db.parent)).db = db
    objects = defaultdict(list)
    for object_id, name, polygon in system.sightings():
        things = truth["photos"][name]["things"]
        at = thing_under(shape(polygon), things)
        objects[object_id].append((None if at is None else things[at]["label"], name))
    best = Counter()
    for seen in objects.values():
        label = Counter(label for label, _ in seen).most_common(1)[0][0]
        if label in range(collection.PROBED):
            best[label] = max(best[label], len({name for found, name in seen if found == label}))
    probed = best.total() / collection.PROBES
    report(photos=len(truth["photos"]), recall_of_probes=probed, **discover(system, None, truth))


def new_photos(folder, count, first_seed):
    """With the things of the collection's first shots, on backgrounds that it does not have."""
    shots = [shot for shot in collection.plan(SMALL) if not shot.frame and shot.seed >= collection.PROBES][:count]
    for number, shot in enumerate(shots):
        collection.write(folder, number, shot._replace(seed=first_seed + number))
    return sorted(folder.glob("*/*.jpg"))


def single_adds(db, paths):
    with Index(db) as index:
        photos, (_, *seconds) = index.status().photos, [timed(index.add, path) for path in paths]
        report(photos=photos, interface="library", feature="add one", **in_ms(seconds))


def main(folder, count):
    real = sorted((DATASETS / "grocery" / "photos").glob("*"))[::6][:QUERIES]
    asked = [*new_photos(folder / "asked", QUERIES, 10**7), *real]
    late = new_photos(folder / "late", SINGLY, 2 * 10**7)
    with tempfile.TemporaryDirectory() as scratch:
        command(VISOBJ, "demo", Path(scratch) / "demo", times=1)  # compiles the kernels
    for size in (SMALL, count):
        truth, db = collection.make(folder / str(size), size), folder / f"index-{size}" / "photos.db"
        shutil.rmtree(db.parent, ignore_errors=True)
        ingest(db, folder / str(size) / "photos")
        accuracy(db, truth)
        interfaces.measure(db, asked)
        single_adds(db, late)


if __name__ == "__main__":
    main(*folder_and_count(__doc__, 50_000))
