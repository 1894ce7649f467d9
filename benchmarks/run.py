"""Accuracy, speed beside COLMAP, and every feature through every interface at two sizes, in one run.

    python benchmarks/run.py FOLDER [--photos 50000]

Prints a line of JSON for each figure. FOLDER keeps the generated collections. The machine must be idle.
"""

import subprocess
import sys
from pathlib import Path

from common import colmap_python, folder_and_count

folder, count = folder_and_count(__doc__, 50_000)
colmap_python()  # or its lack would show only after an hour
for script, *arguments in (
    ["scale.py", folder, "--photos", str(count)],
    ["growth.py", folder],
    ["ingest.py"],
    ["score.py"],
    ["timings.py"],
):
    subprocess.run([sys.executable, Path(__file__).with_name(script), *arguments], check=True)
