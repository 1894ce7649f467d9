"""The times that users wait for, on real photos: every feature at 1,000, a watched folder, and a rescan of 10,000.

python benchmarks/timings.py
"""

import json
import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median

import interfaces
from common import VISOBJ, command, photos_of, report
from PIL import Image

from visobj_index import Index


def ingest(db, folder, paths):
    for path in paths:
        shutil.copy(path, folder)
    start, process = time.perf_counter(), subprocess.Popen([VISOBJ, "add", db, folder], stderr=subprocess.DEVNULL)
    usage = os.wait4(process.pid, 0)[2]
    report(add=len(paths), photos_per_s=len(paths) / (time.perf_counter() - start), peak_mb=usage.ru_maxrss / 1000)


def whole_index(db):
    for name in ("check", "rebuild"):
        report(photos=1000, interface="command", feature=name, seconds=command(VISOBJ, name, db, times=1))


def cpu_seconds(process):
    return sum(int(path.read_text().split()[0]) for path in Path(f"/proc/{process.pid}/task").glob("*/schedstat")) / 1e9


def watch(db, folder, sources, scratch):
    """From the end of a 12 MP photo's copy until the watcher reports it in an object."""
    with subprocess.Popen([VISOBJ, "watch", db, "--nl"], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        events = map(json.loads, process.stdout)
        next(event for event in events if event["event"] == "ready")
        delays = []
        for number, source in enumerate(sources):
            Image.open(source).resize((4000, 3000)).save(large := scratch / f"large-{number}.jpg", quality=97)
            path = shutil.copy(large, folder)
            start = time.perf_counter()
            next(event for event in events if event["event"] in ("grew", "appeared") and event["path"] == path)
            delays.append(time.perf_counter() - start)
        time.sleep(2)
        before = cpu_seconds(process)
        time.sleep(65)  # long enough to hold a rescan
        report(
            watch="12 MP",
            median_s=median(delays),
            first_s=delays[0],
            idle_percent=(cpu_seconds(process) - before) / 0.65,
        )
        process.terminate()


def rescan(scratch):
    for number in range(10_000):
        (folder := scratch / "many" / str(number // 100)).mkdir(parents=True, exist_ok=True)
        Image.new("RGB", (4, 4), (number % 100, number // 100, 0)).save(folder / f"{number}.png")
    command(VISOBJ, "add", scratch / "many.db", scratch / "many", times=1)
    report(command="add, 10,000 unchanged", seconds=command(VISOBJ, "add", scratch / "many.db"))


def main(scratch):
    db, folder, clutter = scratch / "photos.db", scratch / "photos", photos_of("clutter")
    folder.mkdir()
    command(VISOBJ, "demo", scratch / "demo", times=1)  # compiles the kernels
    asked = [path for path in clutter if Image.open(path).width == 1024][:40]
    known = [path for path in clutter if path not in asked] + photos_of("ukbench", "drinks", "unrelated")
    ingest(db, folder, known[:1000])
    interfaces.measure(db, asked)
    whole_index(db)
    with Index(db) as index:
        in_objects = [path for path in asked if any(found.score > 0.7 for found in index.contains(path))]
    watch(db, folder, in_objects[:15], scratch)
    rescan(scratch)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
