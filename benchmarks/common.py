"""What the benchmarks share."""

import json
import sys
from pathlib import Path

from score import DATASETS

VISOBJ = Path(sys.executable).with_name("visobj")


def photos_of(*sets):
    return [path for name in sets for path in sorted((DATASETS / name / "photos").iterdir())]


def truth_of(name):
    return json.loads((DATASETS / name / "truth.json").read_text())


def report(**figures):
    print(json.dumps({key: round(v, 3) if isinstance(v, float) else v for key, v in figures.items()}), flush=True)
