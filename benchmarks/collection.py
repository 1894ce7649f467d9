"""Make a large collection of photos with known truth.

    python benchmarks/collection.py FOLDER 50000

Every background is distinct. A third of the photos hold things: three very common ones, and a long tail in which a
thing is the likelier to come again the more often it has come. One shot in twenty is a burst. Spread evenly through
any collection are the same 300 probes: five photos each of 60 small things. FOLDER gets `photos/`, a thousand to a
subfolder, and `truth.json`. A photo takes about 105 KB.
"""

import argparse
import json
from concurrent.futures import ProcessPoolExecutor
from datetime import datetime, timedelta
from functools import lru_cache, partial
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import default_rng
from PIL import ExifTags, Image

from visobj_index.scenes import make_thing

SIZE = (800, 600)
PROBED, PROBE_PHOTOS = 60, 5  # the things from 0 on
PROBES = PROBED * PROBE_PHOTOS
COMMON = {PROBED: 0.02, PROBED + 1: 0.01, PROBED + 2: 0.005}  # each with its share of the shots
TAIL, NOVEL = 0.3, 0.2  # of the shots, those with a thing of the tail; of those, with a new one
BURSTS = 0.05
PROBE_HEIGHTS, HEIGHTS = (110, 170), (170, 280)  # px; a probed thing covers 2 to 5% of the frame


class Shot(NamedTuple):
    seed: int
    things: tuple[int, ...]
    frame: int = 0  # of a burst


def fillers():
    rng, seen, seed = default_rng(1), [], PROBES
    novel = max(COMMON) + 1
    while True:
        things = [thing for thing, share in COMMON.items() if rng.random() < share]
        if rng.random() < TAIL:
            seen.append(seen[rng.integers(len(seen))] if seen and rng.random() > NOVEL else (novel := novel + 1))
            things.append(seen[-1])
        frames = rng.integers(2, 5) if rng.random() < BURSTS else 1
        yield from (Shot(seed, tuple(things), frame) for frame in range(frames))
        seed += 1


def plan(count):
    probes = {seed * count // PROBES: seed for seed in range(PROBES)}
    rest = fillers()
    return [Shot(probes[n], (probes[n] % PROBED,)) if n in probes else next(rest) for n in range(count)]


def background(rng):
    """Patches of colour with ragged borders, shapes on them, and a grain over all."""

    def noise(rows, spread, mean=128):
        coarse = rng.normal(mean, spread, (rows, int(rows * rng.uniform(0.7, 2)))).clip(0, 255).astype(np.uint8)
        return cv2.resize(coarse, SIZE, interpolation=cv2.INTER_CUBIC)

    def colours(count):
        return (rng.uniform(30, 225, (count, 1)) + rng.normal(0, 22, (count, 3))).clip(0, 255).astype(np.uint8)

    heights = cv2.addWeighted(noise(rng.integers(5, 14), 60), 0.8, noise(rng.integers(25, 70), 60), 0.2, 0)
    palette = colours(256)[np.cumsum(rng.random(256) < 0.03)]
    pixels = cv2.applyColorMap(heights, palette[:, None])
    count = rng.integers(20, 160)
    corners = rng.random((count, 1, 2)) * SIZE + rng.normal(0, 1, (count, 5, 2)) * rng.gamma(2, 6, (count, 1, 1))
    for points, colour in zip(corners.astype(np.int32), colours(count).tolist()):
        cv2.fillPoly(pixels, [points], colour, cv2.LINE_AA)
    grain = cv2.addWeighted(
        noise(rng.integers(50, 100), rng.uniform(2, 14)), 1, noise(220, rng.uniform(2, 12)), 1, -128
    )
    return cv2.multiply(pixels, cv2.cvtColor(grain, cv2.COLOR_GRAY2RGB), scale=1 / 128)


@lru_cache(512)
def picture_of(thing):
    return cv2.GaussianBlur(np.asarray(make_thing(thing)), (3, 3), 0.8)


def render(shot):
    """The pixels, and the corners of each thing."""
    rng = default_rng([2, shot.seed])
    pixels, outlines = background(rng), []
    for thing, cell in zip(shot.things, rng.permutation(4)):
        picture = picture_of(thing)
        frame = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], np.float32) * picture.shape[1::-1]
        height = rng.uniform(*(PROBE_HEIGHTS if thing < PROBED else HEIGHTS))
        turn = cv2.getRotationMatrix2D((0, 0), rng.uniform(-50, 50), height / max(picture.shape))[:, :2]
        corners = (frame - frame.mean(axis=0) + rng.normal(0, 14, (4, 2))) @ turn.T
        corners += (np.array([cell % 2, cell // 2]) * 0.46 + rng.uniform(0.25, 0.29, 2)) * SIZE
        warp = cv2.getPerspectiveTransform(frame.astype(np.float32), corners.astype(np.float32))
        lit = cv2.convertScaleAbs(picture, alpha=rng.uniform(0.7, 1.05))
        cv2.warpPerspective(lit, warp, SIZE, pixels, borderMode=cv2.BORDER_TRANSPARENT)
        outlines.append(corners)
    if shot.frame:
        shift = default_rng([3, *shot[::2]]).normal(0, 4, 2)
        pixels = cv2.warpAffine(pixels, np.c_[np.eye(2), shift], SIZE, borderMode=cv2.BORDER_REFLECT)
        outlines = [corners + shift for corners in outlines]
    return cv2.GaussianBlur(pixels, (3, 3), 0.6), outlines


def write(folder, number, shot):
    """Returns the file's name and its entry in the truth."""
    cv2.setNumThreads(1)
    (pixels, outlines), exif = render(shot), Image.Exif()
    taken = datetime(2000, 1, 1) + timedelta(hours=3 * shot.seed, seconds=shot.frame)
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = taken.strftime("%Y:%m:%d %H:%M:%S")
    path = folder / f"{number // 1000:04}" / f"{number:07}.jpg"
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path, quality=85, exif=exif)
    things = [{"label": thing, "polygon": one.round(1).tolist()} for thing, one in zip(shot.things, outlines)]
    return path.name, {"things": things}


def make(folder, count):
    """Unless it is there already. Returns the truth."""
    if not (path := folder / "truth.json").exists():
        with ProcessPoolExecutor(mp_context=get_context("spawn")) as processes:  # a fork hangs in OpenCV's threads
            photos = processes.map(partial(write, folder / "photos"), range(count), plan(count), chunksize=100)
            path.write_text(json.dumps({"tasks": ["discover"], "photos": dict(photos)}))
    return json.loads(path.read_text())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("photos", type=int)
    arguments = parser.parse_args()
    make(arguments.folder, arguments.photos)
