"""Accuracy, speed beside COLMAP, and every feature through every interface at two sizes, in one run.

    python benchmarks/run.py FOLDER [--photos 50000]

Prints a line of JSON for each figure. FOLDER keeps the generated collections. The machine must be idle.
"""

import argparse
import subprocess
import sys
from pathlib import Path

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
parser.add_argument("folder")
parser.add_argument("--photos", default="50000")
given = parser.parse_args()
for script, *arguments in (
    ["scale.py", given.folder, "--photos", given.photos],
    ["growth.py", given.folder],
    ["ingest.py"],
    ["score.py"],
    ["timings.py"],
):
    subprocess.run([sys.executable, Path(__file__).with_name(script), *arguments], check=True)
