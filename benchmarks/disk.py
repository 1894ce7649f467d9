"""What a smaller index costs in accuracy. Keypoints take most of the room, so it is the setting `regions` that decides.

python benchmarks/disk.py
"""

from common import report
from score import DATASETS, Product, score

for regions in (1500, 800):
    system = type("Sparse", (Product,), {"options": ("--set", f"regions={regions}")})
    for name in ("ukbench", "clutter"):
        added, found = score(DATASETS / name, system, "discover")
        report(regions=regions, **{**added, **found})
