"""Time step A on synthetic postings, and see whether a planted piece of each query is still found.

    python benchmarks/search.py FOLDER [--photos 50000]

The postings are drawn from the keypoints of half of FOLDER's photos, with bits of the signatures flipped, so that the
lists are as uneven as real ones. The queries are from the other half. One photo for each query holds a warped piece
of it, a twentieth of the frame. The files take 35 KB a photo, in a temporary folder.
"""

import argparse
import json
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np

from visobj_index.cache import FAN_OUT, TAIL, TOP_TIER
from visobj_index.extraction import extract
from visobj_index.features.keypoints import Keypoints
from visobj_index.photos.decode import decode
from visobj_index.retrieval import segments
from visobj_index.retrieval.candidates import Retriever
from visobj_index.settings import Settings
from visobj_index.workers import libraries_on_one_thread

SETTINGS = Settings()
QUERIES = 40


def features(image):
    return extract(decode(image, SETTINGS.side), SETTINGS)


def with_piece_of(query, backdrop, rng):
    source, scene = (cv2.resize(decode(path, SETTINGS.side).pixels, (1024, 768)) for path in (query, backdrop))
    warp = cv2.getRotationMatrix2D((512, 384), rng.uniform(0, 360), 0.9) * [[1], [0.8]]
    mask = np.zeros((768, 1024), np.uint8)
    mask[284:484, 412:612] = 1
    inside = cv2.warpAffine(mask, warp, (1024, 768)) > 0
    scene[inside] = cv2.warpAffine(source, warp, (1024, 768))[inside]
    return scene


class Synthetic:
    def __init__(self, real, planted):
        self.real, self.planted = [one for one in real if len(one.view.keypoints) == SETTINGS.regions], planted
        rng = np.random.default_rng(0)
        order = rng.permutation(np.tile(np.arange(len(self.real) * SETTINGS.regions), 16))
        self.words = np.concatenate([one.view.keypoints.words for one in self.real])[order]
        flips = np.bitwise_and.reduce(rng.integers(2**64, size=(3, len(order)), dtype=np.uint64))  # one bit in eight
        self.signatures = np.concatenate([one.view.keypoints.codes[0] for one in self.real])[order] ^ flips

    def keypoints(self, photo_id):
        if photo_id in self.planted:
            return self.planted[photo_id].view.keypoints
        layout = self.real[photo_id % len(self.real)].view.keypoints
        start = photo_id * 7919 % (len(self.words) - len(layout))
        chosen = slice(start, start + len(layout))
        return Keypoints(layout.size, layout.shapes, self.signatures[None, chosen], self.words[chosen])

    def segment(self, photo_ids, stem):
        vectors = np.array([self.real[number % len(self.real)].vector for number in photo_ids]).clip(-100, 100)
        vectors += np.random.default_rng(photo_ids[0]).integers(-8, 9, vectors.shape, np.int8)
        summaries = np.array(photo_ids), np.array([len(self.keypoints(number)) for number in photo_ids]), vectors
        if len(photo_ids) < TAIL:
            return segments.in_memory(summaries, lambda: map(self.keypoints, photo_ids))
        segments.write_segment(stem, summaries, lambda: map(self.keypoints, photo_ids))
        return segments.open_segment(stem, summaries)


def runs(count):
    """The segments that `count` adds leave behind."""
    first = 0
    for size in [TAIL * FAN_OUT**tier for tier in range(TOP_TIER, -1, -1)]:
        while first + size <= count:
            yield range(first, first := first + size)
    if first < count:
        yield range(first, count)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--photos", type=int, nargs="+", default=[1000, 10_000, 50_000])
    arguments = parser.parse_args()
    paths, rng = sorted(arguments.folder.iterdir()), np.random.default_rng(0)
    real = [features(path) for path in paths[::2]]
    asked, backdrops = paths[1::2][:QUERIES], paths[1::2][-QUERIES:]
    queries = [features(path) for path in asked]
    pieces = [features(with_piece_of(*pair, rng)) for pair in zip(asked, backdrops)]
    for count in arguments.photos:
        wanted = rng.choice(count, len(pieces), replace=False).tolist()
        synthetic = Synthetic(real, dict(zip(wanted, pieces)))
        with tempfile.TemporaryDirectory() as scratch:
            retriever = Retriever([synthetic.segment(run, Path(scratch, str(run[0]))) for run in runs(count)], SETTINGS)
            times, found = [], 0
            for query, photo_id in zip(queries, wanted):
                start = time.perf_counter()
                found += photo_id in retriever.candidates(query, count)
                times.append(1000 * (time.perf_counter() - start))
        median, high = np.quantile(times, [0.5, 0.95]).round(1)
        print(json.dumps({"photos": count, "median_ms": median, "p95_ms": high, "pieces_found": found / len(queries)}))


if __name__ == "__main__":
    with libraries_on_one_thread():
        main()
