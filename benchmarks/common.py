"""What the benchmarks share."""

import argparse
import compileall
import json
import os
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path
from statistics import median

from score import DATASETS

import visobj_index

VISOBJ = Path(sys.executable).with_name("visobj")

# An ordinary install has bytecode. An editable one under PYTHONDONTWRITEBYTECODE would compile it at each start.
for package in (root := Path(visobj_index.__file__).parent), (root / "cli").resolve():
    compileall.compile_dir(package, quiet=1)


def folder_and_count(usage, default):
    """From the command line: where the generated collections are kept, and the size to measure."""
    parser = argparse.ArgumentParser(description=usage, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--photos", type=int, default=default)
    arguments = parser.parse_args()
    return arguments.folder.resolve(), arguments.photos


def colmap_python():
    return os.environ.get("COLMAP_PYTHON") or sys.exit("Set COLMAP_PYTHON first, as docs/benchmarks.md shows.")


def photos_of(*sets):
    return [path for name in sets for path in sorted((DATASETS / name / "photos").iterdir())]


def photos_in(db):
    with closing(sqlite3.connect(f"{db.as_uri()}?mode=ro", uri=True)) as connection:
        return connection.execute("select coalesce(max(photo_id), 0) from visobj_contents").fetchone()[0]


def truth_of(name):
    return json.loads((DATASETS / name / "truth.json").read_text())


def report(**figures):
    print(json.dumps({key: round(v, 3) if isinstance(v, float) else v for key, v in figures.items()}), flush=True)


def timed(call, *arguments, **options):
    start = time.perf_counter()
    call(*arguments, **options)
    return time.perf_counter() - start


def command(*arguments, times=5, **options):
    """The median of the whole process, in seconds."""
    words = list(map(str, arguments))
    return median(timed(subprocess.run, words, check=True, capture_output=True, **options) for _ in range(times))


def in_ms(seconds):
    ordered = sorted(seconds)
    return {"median_ms": 1000 * median(ordered), "p95_ms": 1000 * ordered[len(ordered) * 95 // 100]}
