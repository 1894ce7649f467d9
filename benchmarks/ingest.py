"""The speed of `visobj add` as a whole process, beside what it is measured against.

python benchmarks/ingest.py [colmap] [large] [cores] [dask]
"""

import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import harmonic_mean, median

import collection
import numpy as np
from common import VISOBJ, colmap_python, command, photos_of, report
from PIL import Image
from score import DATASETS, Product, score
from turns import Add, in_turns
lazy from distributed import LocalCluster

LARGE, GENERATED = 100, 1000  # photos
DECODE = """
import os, sys
from concurrent.futures import ThreadPoolExecutor
from PIL import Image

with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as threads:
    list(threads.map(lambda entry: bool(Image.open(entry.path).load()), os.scandir(sys.argv[1])))
"""


def add(*arguments, **options):
    """Seconds, into a new index."""
    with tempfile.TemporaryDirectory() as scratch:
        return command(VISOBJ, "add", Path(scratch) / "photos.db", *arguments, times=1, **options)


def colmap():
    """Ours runs just before the peer and just after, so that a change of the machine's pace cancels."""
    peer = colmap_python(), Path(__file__).with_name("score.py"), "--system", "peers:Colmap", "--task", "discover"
    command(*peer, "affine", times=1)  # trains its vocabulary, the first time
    for name in ("ukbench", "clutter"):
        with tempfile.TemporaryDirectory() as kernels:
            first = add(DATASETS / name / "photos", env={**os.environ, "NUMBA_CACHE_DIR": kernels})
        before = rate("Product", *score(DATASETS / name, Product, "discover"))
        theirs = rate("Colmap", *map(json.loads, subprocess.check_output([*peer, name]).splitlines()))
        after = rate("Product", *score(DATASETS / name, Product, "discover"))
        times = harmonic_mean([before, after]) / theirs
        report(set=name, times_colmap=times, first_run_photos_per_s=len(photos_of(name)) / first)


def rate(system, added, found):
    report(system=system, **{**added, **found})
    return added["photos_per_s"]


def large():
    """Real photos of things that recur, enlarged to 12 MP and given a sensor's grain, so that they weigh as much."""
    grain = np.random.default_rng(0).normal(0, 3, (3000, 4000, 1)).astype(np.int16)
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(2) as threads:

        def enlarge(path):
            pixels = np.asarray(Image.open(path).convert("RGB").resize((4000, 3000))) + grain
            Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(large := Path(folder) / path.name, quality=92)
            return large.stat().st_size

        sizes = list(threads.map(enlarge, photos_of("clutter")[:LARGE]))
        decode, ingest = command(sys.executable, "-c", DECODE, folder, times=3), add(folder)
    report(large=LARGE, mb=median(sizes) / 1e6, decode_s=decode, ingest_s=ingest, times_decode=ingest / decode)


def on_cores(folder):
    """The seconds of an add on one core, of one on two, and of two that have a core each and share nothing."""
    first, second = sorted(os.sched_getaffinity(0))[:2]
    with tempfile.TemporaryDirectory() as scratch:
        a, b, c, d = (Path(scratch) / f"{name}.db" for name in "abcd")
        ways = {a: [first]}, {b: [first, second]}, {c: [first], d: [second]}
        # By photos, each would run alone for a whole batch, which may be half of a small set.
        return in_turns(*(Add(folder, way) for way in ways), progress=Add.core_seconds)


def cores():
    """The ceiling is what the second core gives to two adds that share nothing. Shared hosts give less than 2."""
    with tempfile.TemporaryDirectory() as generated:
        collection.make(Path(generated), GENERATED)
        for folder in (DATASETS / "ukbench", DATASETS / "clutter", DATASETS / "grocery", Path(generated)):
            one, two, apart = on_cores(folder / "photos")
            name = folder.name if folder.parent == DATASETS else "generated"
            report(set=name, one_core_s=one, two_cores_s=two, times=one / two, ceiling=2 * one / apart)


def dask():
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0") as cluster:
        seconds = add(DATASETS / "ukbench" / "photos", "--scheduler", cluster.scheduler_address)
    report(set="ukbench", dask_workers=2, photos_per_s=len(photos_of("ukbench")) / seconds)


if __name__ == "__main__":
    tasks = {one.__name__: one for one in (colmap, large, cores, dask)}
    add(DATASETS / "affine" / "photos")  # compiles the kernels
    for task in sys.argv[1:] or tasks:
        tasks[task]()
