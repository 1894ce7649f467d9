"""Train the shipped vocabulary from a folder of photos that share no object with any evaluation set.

    python benchmarks/train_vocabulary.py ../shared/datasets/unrelated/photos

A new vocabulary changes every code and word: raise VOCABULARY in visobj_index/versions.py with it.
"""

import argparse
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np

from visobj_index.features.regions import find_regions
from visobj_index.photos.decode import decode
from visobj_index.retrieval import vocabulary
from visobj_index.retrieval.forest import TEXTURE_VALUES
from visobj_index.retrieval.vocabulary import CENTRES, HALF, Vocabulary, unit
from visobj_index.settings import Settings

WHITENED = 64  # values kept of a descriptor
QUANTISED = 2 * HALF  # of those, the values that choose its word
COARSE = 32
SETTINGS = Settings()


def another_view(grey, rng):
    """The picture tilted, turned, shrunk, relit and saved as a JPEG, and the affine map to it."""
    turn, axis = (cv2.getRotationMatrix2D((0, 0), rng.uniform(0, 360), 1)[:, :2] for _ in range(2))
    linear = rng.uniform(0.5, 1.1) * turn @ np.diag([1, rng.uniform(0.5, 1)]) @ axis
    centre = np.array(grey.shape[::-1]) / 2
    affine = np.c_[linear, centre - linear @ centre]
    view = cv2.warpAffine(cv2.GaussianBlur(grey, (0, 0), rng.uniform(0.4, 1.6)), affine, grey.shape[::-1])
    view = 255 * (view / 255) ** rng.uniform(0.6, 1.6) + rng.normal(0, rng.uniform(0, 4), view.shape)
    _, data = cv2.imencode(".jpg", view.clip(0, 255).astype(np.uint8), [cv2.IMWRITE_JPEG_QUALITY, 80])
    return cv2.imdecode(data, cv2.IMREAD_GRAYSCALE), affine


def same_regions(here, there, affine):
    """The pairs of regions that the map takes onto each other."""
    moved = here[:, :2] @ affine[:, :2].T + affine[:, 2]
    i, j = np.nonzero(np.hypot(*(moved[:, None] - there[None, :, :2]).transpose(2, 0, 1)) < 4)
    rest = np.linalg.inv(there[j, 2:].reshape(-1, 2, 2)) @ affine[:, :2] @ here[i, 2:].reshape(-1, 2, 2)
    alike = np.linalg.norm(rest - np.eye(2), axis=(1, 2)) < 0.6
    return i[alike], j[alike]


def study(numbered_path):
    """The descriptors of two views of a photo, and the differences between those of the same region."""
    seed, path = numbered_path
    grey = cv2.cvtColor(decode(path, SETTINGS.side).pixels, cv2.COLOR_RGB2GRAY)
    view, affine = another_view(grey, np.random.default_rng(seed))
    (here, first), (there, second) = (find_regions(g, SETTINGS.detector, SETTINGS.regions) for g in (grey, view))
    i, j = same_regions(here, there, affine)
    return first, second, first[i] - second[j]


def principal_axes(rows, count):
    variances, axes = np.linalg.eigh(rows.T.astype(float) @ rows / len(rows))
    return variances[::-1][:count], axes[:, ::-1][:, :count]


def discriminant_whitening(centred, differences):
    """Make the noise between two views round, then keep the axes with most signal (Mikolajczyk and Matas)."""
    noise, axes = principal_axes(differences, 128)
    rounding = axes / np.sqrt(noise + 0.05 * noise.mean())
    _, axes = principal_axes(centred @ rounding, WHITENED)
    return (rounding @ axes).astype(np.float32)


def sign_rotation(points, rng):
    """64 directions whose signs lose the least (iterative quantisation, Gong and Lazebnik)."""
    rotation = np.linalg.qr(rng.normal(size=(64, 64)))[0][: points.shape[1]]
    for _ in range(20):
        u, _, vt = np.linalg.svd(points.T @ np.sign(points @ rotation), full_matrices=False)
        rotation = u @ vt
    return rotation.astype(np.float32)


def k_means(points, count, rng):
    centres = points[rng.choice(len(points), count, replace=False)]
    for _ in range(15):
        nearest = np.argmax(points @ centres.T - (centres**2).sum(axis=1) / 2, axis=1)
        sums = np.stack([np.bincount(nearest, column, count) for column in points.T], axis=1)
        centres = (sums / np.maximum(np.bincount(nearest, minlength=count), 1)[:, None]).astype(np.float32)
    return centres


def train(paths):
    rng = np.random.default_rng(0)
    with ThreadPoolExecutor(2) as pool:
        firsts, seconds, differences = zip(*pool.map(study, enumerate(paths)))
    sample = rng.permutation(np.concatenate(firsts))[:200_000]
    mean = sample.mean(axis=0)
    whitening = discriminant_whitening(sample - mean, np.concatenate(differences))
    points = unit((sample - mean) @ whitening)
    rotation = np.hstack([sign_rotation(points[:50_000], rng) for _ in range(2)])
    centres = np.stack([k_means(points[:, half:QUANTISED:2].copy(), CENTRES, rng) for half in (0, 1)])
    coarse = k_means(points[:, :QUANTISED].copy(), COARSE, rng)
    trained = Vocabulary(mean, whitening, rotation, centres, coarse, None, None)
    # The upper and lower halves of each view are more examples, so that there are more of them than dimensions.
    views = [part for view in firsts + seconds for part in (view, *np.array_split(view, 2)) if len(part) > 100]
    aggregates = np.array([trained.aggregate(trained.whiten(view)) for view in views])
    variances, axes = principal_axes(aggregates - aggregates.mean(axis=0), TEXTURE_VALUES)
    return trained._replace(summary_mean=aggregates.mean(axis=0), summary=axes * variances**-0.25)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    trained = train(sorted(parser.parse_args().folder.iterdir()))
    arrays = {name: array.astype(np.float16) for name, array in trained._asdict().items()}
    np.savez_compressed(Path(vocabulary.__file__).with_name("vocabulary.npz"), **arrays)


if __name__ == "__main__":
    main()
