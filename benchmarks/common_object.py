"""The time of adding one photo of a thing that 2,000 photos show, beside that of a thing that 30 show.

Both are in one index of generated scenes, and each add is a call of its own. It takes about five minutes.
"""

import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from visobj_index import Index
from visobj_index.scenes import make_scene

COMMON, RARE, TIMED = int(sys.argv[1]) if len(sys.argv) > 1 else 2000, 30, 20


def write(folder, seeds, thing):
    def one(seed):
        make_scene(seed, [thing]).image.save(path := folder / f"{seed:05}.jpg", quality=88)
        return path

    folder.mkdir(exist_ok=True)
    with ThreadPoolExecutor() as threads:
        return list(threads.map(one, seeds))


with tempfile.TemporaryDirectory() as scratch, Index(Path(scratch) / "photos.db", create=True) as index:
    photos, late = Path(scratch) / "photos", Path(scratch) / "late"
    write(photos, range(COMMON), 0)
    write(photos, range(COMMON, COMMON + RARE), 2)
    index.add(photos)
    print("objects:", [one.photos for one in index.objects()])
    for round, label in enumerate(("unnamed", "named")):
        seconds = {0: [], 2: []}
        for number in range(2 * TIMED):
            thing = 2 * (number % 2)
            (path,) = write(late, [90_000 + 100 * round + number], thing)
            start = time.perf_counter()
            index.add(path)
            seconds[thing].append(time.perf_counter() - start)
        for measure in (statistics.median, statistics.mean):
            common, rare = (1000 * measure(seconds[thing]) for thing in (0, 2))
            print(f"{label}, {measure.__name__}: {common:.0f} ms beside {rare:.0f} ms, {common / rare:.2f} times")
        for one in index.objects():
            index.name(one.object_id, f"thing {one.object_id}")
    print("faults:", index.check())
