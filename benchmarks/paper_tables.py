"""Tables I and IV of Paradowski and Śluzek, on the clutter set.

python benchmarks/paper_tables.py 1     the fragments of photo pairs, by object and by area, for each matcher
python benchmarks/paper_tables.py 4     fragments, prototypes and objects as m grows, with --preset paper
"""

import itertools
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from common import photos_of, report, truth_of
from score import Product, discover, f1, labels, shape, thing_under

from visobj_index import Index, Settings
from visobj_index.extraction import extract
from visobj_index.matching.views import match_views
from visobj_index.photos.decode import decode
from visobj_index.workers import cores, libraries_on_one_thread

TRUTH = truth_of("clutter")


def judge(matches, views, entries):
    """For each fragment: the thing that it lies on in both photos, if any, and its precision and recall by area."""
    for match in matches:
        ends = []
        for hull, view, entry in zip((match.hull_a, match.hull_b), views, entries):
            outline = shape(view.in_photo(hull))
            if (at := thing_under(outline, entry["things"])) is not None:
                region = shape(entry["things"][at]["polygon"])
                common = region.intersection(outline).area
                ends.append((entry["things"][at]["label"], common / outline.area, common / region.area))
        right = len(ends) == 2 and ends[0][0] == ends[1][0]
        yield (ends[0][0], np.mean([end[1:] for end in ends], axis=0)) if right else (None, None)


def table_1(pool):
    """Every pair of photos, except those that are copies or frames of one scene: they share all of it."""
    views = dict(
        zip(paths := photos_of("clutter"), pool.map(lambda p: extract(decode(p, 1024), Settings()).view, paths))
    )
    pairs, same_scene = list(itertools.combinations(paths, 2)), set()
    for matcher in ("geometric", "topological", "auto"):
        settings = Settings(matcher=matcher)
        results = pool.map(lambda pair, settings=settings: match_views(*map(views.get, pair), settings), pairs)
        right = said = found = present = 0
        areas = []
        for pair, matches in zip(pairs, results):
            if any(shape(match.hull_a).area > 0.5 * 1024 * 768 for match in matches):
                same_scene.add(pair)
            if pair not in same_scene:
                entries = [TRUTH["photos"][path.name] for path in pair]
                verdicts = [one for one in judge(matches, [views[path] for path in pair], entries) if one[0]]
                right, said, found = right + len(verdicts), said + len(matches), found + len(dict(verdicts))
                present += len(labels(entries[0]) & labels(entries[1]))
                areas += [verdict[1] for verdict in verdicts]
        for measure, (precision, recall) in (
            ("object", (right / said, found / present)),
            ("area", np.mean(areas, axis=0)),
        ):
            report(matcher=matcher, by=measure, precision=precision, recall=recall, f=f1(precision, recall))


def table_4():
    for percent in (3, 5, 10, 15, 25, 50, 100):
        with tempfile.TemporaryDirectory() as scratch:
            product = Product(Path(scratch))
            with Index(product.db, create=True, preset="paper", settings={"m_share": percent / 100}) as index:
                index.add(photos_of("clutter"))
                status = index.status()
                used = index._store.value("select count(*) from visobj_prototypes where object_id")
            figures = discover(product, None, TRUTH)
        counts = {"fragments": status.fragments, "prototypes": status.prototypes, "in_objects": used}
        report(m=percent, **counts, objects=figures["formed"], true=figures["found"], f1=figures["f1"])


if __name__ == "__main__":
    with libraries_on_one_thread(), ThreadPoolExecutor(cores()) as threads:
        table_1(threads) if sys.argv[1] == "1" else table_4()
