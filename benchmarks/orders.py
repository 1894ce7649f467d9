"""Does the order of arrival matter? One bulk add beside three shuffles that arrive a photo at a time.

python benchmarks/orders.py ukbench clutter
"""

import random
import sys
import tempfile
from pathlib import Path

from common import photos_of, report, truth_of
from score import Product, discover

from visobj_index import Index


def run(name, batches, workers=None):
    with tempfile.TemporaryDirectory() as scratch:
        product = Product(Path(scratch))
        with Index(product.db, create=True) as index:
            for batch in batches:
                index.add(batch, workers=workers)
        return discover(product, None, truth_of(name))["f1"], product.sightings()


for name in sys.argv[1:]:
    paths = photos_of(name)
    (bulk, sightings), (_, again) = run(name, [paths]), run(name, [paths], workers=5)
    shuffled = [round(run(name, random.Random(seed).sample(paths, len(paths)))[0], 3) for seed in range(3)]
    report(set=name, bulk_f1=bulk, one_at_a_time_f1=shuffled, same_with_5_workers=sightings == again)
