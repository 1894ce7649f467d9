"""The contour method's figures.

python benchmarks/contours.py paper      Borràs and Lladós's experiment, on generated photos
python benchmarks/contours.py verified   right and wrong verified hits on `plain`, and names given by `contains`
python benchmarks/contours.py absent     verified hits on `unrelated` for things that are not in it
python benchmarks/contours.py ingest     what parts add to the time and the size of an index
python benchmarks/contours.py 1000       query times among that many photos, and what is still found there
"""

import itertools
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from unittest import mock

import numpy as np
from common import photos_of, report, truth_of
from PIL import Image
from plain_scenes import write_sets
from score import DATASETS, Product, find, labels, score

from visobj_index import Index
from visobj_index.extraction import extract_keypoints

METHODS = ("contours", "auto")
OTHERS = ("unrelated", "ukbench", "clutter", "grocery", "shirts", "drinks")


def queries_of(folder):
    queries = truth_of(folder)["queries"]
    return [(DATASETS / folder / "queries" / name, query["box"], labels(query)) for name, query in queries.items()]


def paper(scratch):
    for seed in range(3):
        write_sets(scratch / str(seed), seed)
        for name, method in itertools.product(("invoices", "scenes"), (*METHODS, "geometric")):
            report(seed=seed, method=method, **list(score(scratch / str(seed) / name, method=method))[-1])


def count_verified(index, method):
    photos, right, wrong = truth_of("plain")["photos"], 0, 0
    for image, box, wanted in queries_of("plain"):
        for name in {Path(hit.path).name for hit in index.find(image, box, None, method)}:
            shown = name in photos and bool(wanted & labels(photos[name]))
            right, wrong = right + shown, wrong + (not shown)
    return {"right": right, "wrong": wrong}


def verified(scratch):
    photos = truth_of("plain")["photos"]
    with Index(scratch / "photos.db", create=True) as index, Index(scratch / "names.db", create=True) as names:
        index.add(photos_of("plain"))
        for method in (*METHODS, "geometric"):
            report(method=method, **count_verified(index, method))
        for image, box, (label,) in queries_of("plain"):
            names.enroll(label, image, box=box)
        known, right, wrong, present = {one.name for one in names.objects()}, 0, 0, 0
        for path in photos_of("plain", "unrelated"):
            said = {found.name for found in names.contains(path)}
            shown = known & labels(photos.get(path.name, {"things": []}))
            right, wrong, present = right + len(said & shown), wrong + len(said - shown), present + len(shown)
        report(task="contains", right=right, wrong=wrong, present=present)


def absent(scratch):
    write_sets(scratch)
    queries = [
        query for name in ("plain", "logos", scratch / "invoices", scratch / "scenes") for query in queries_of(name)
    ]
    with Index(scratch / "photos.db", create=True) as index:
        index.add(photos_of("unrelated"))
        for method in (*METHODS, "geometric"):
            answers = [index.find(image, box, None, method) for image, box, _ in queries]
            report(method=method, queries=len(queries), with_hits=sum(map(bool, answers)), hits=sum(map(len, answers)))


def ingest(scratch):
    """The least CPU time of five runs, with and without parts in turn. Each fills one segment."""

    def add(name, paths):
        with tempfile.TemporaryDirectory(dir=scratch) as folder:
            with Index(Path(folder) / name, create=True) as index:
                start = time.process_time()
                index.add(paths)
                seconds = time.process_time() - start
            return np.array([seconds, sum(file.stat().st_size for file in Path(folder).rglob("*.*") if file.is_file())])

    add("warm.db", photos_of("ukbench")[:16])
    for name in ("unrelated", "ukbench", "clutter"):
        paths, runs = photos_of(name)[:128], []
        for _ in range(5):
            with (
                mock.patch("visobj_index.photos.reading.extract", extract_keypoints),
                mock.patch("visobj_index.sync.Sync.trace"),
            ):
                bare = add("without.db", paths)
            runs.append((bare, add("with.db", paths)))
        without, whole = np.min(runs, axis=0)
        added = whole - without
        report(
            set=name,
            ms_per_photo=1000 * without[0] / len(paths),
            added_share=added[0] / without[0],
            added_kb=added[1] / len(paths) / 1000,
        )


def queries(scratch, count):
    """Among other sets' photos, and turned crops of them. Past 1,000, few keypoints are kept, to save time."""
    others, rng, folder = photos_of(*OTHERS), np.random.default_rng(0), scratch / "crops"
    paths = photos_of("plain") + others
    folder.mkdir()
    for number in range(count - len(paths)):
        image = Image.open(others[number % len(others)]).convert("RGB").transpose(Image.Transpose(number % 7))
        corners = rng.uniform([0, 0, 0.75, 0.75], [0.25, 0.25, 1, 1]) * (image.size * 2)
        image.crop(corners.round().tolist()).save(folder / f"{number}.jpg", quality=85)
    product = Product(scratch)
    Index(product.db, create=True, settings={"regions": 100, "m": 1} if count > 1000 else None).close()
    product.index.add(paths[:count], folder)
    for product.method in METHODS[: 1 if count > 1000 else 2]:
        times = []
        for image, box, _ in (asked := queries_of("plain") + queries_of("logos")[::3])[:1] + asked:
            start = time.perf_counter(), time.process_time()
            product.index.find(image, box, method=product.method)
            times.append(1000 * (np.array([time.perf_counter(), time.process_time()]) - start))
        wall, cpu = np.transpose(times[1:])
        figures = find(product, DATASETS / "plain", truth_of("plain")) | count_verified(product.index, product.method)
        report(
            photos=count,
            method=product.method,
            **figures | {"median_ms": median(wall)},
            most_ms=max(wall),
            cpu_ms=median(cpu),
            most_cpu_ms=max(cpu),
        )


if __name__ == "__main__":
    task = sys.argv[1] if len(sys.argv) == 2 else ""
    tasks = {one.__name__: one for one in (paper, verified, absent, ingest)}
    if task not in tasks and not task.isdigit():
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        tasks[task](Path(scratch)) if task in tasks else queries(Path(scratch), int(task))
