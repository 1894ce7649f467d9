"""The Annoy forest of one short vector a photo. It finds copies and like views, also where texture is poor."""

from pathlib import Path

import cv2
import numpy as np
from annoy import AnnoyIndex

from ..compiled import Array
from .vocabulary import unit

TEXTURE_VALUES = 96
COLOUR_BINS = 4  # for each of red, green and blue
DIMENSIONS = TEXTURE_VALUES + COLOUR_BINS**3
COLOUR_WEIGHT = 0.8
TREES = 8
SEARCHED = 600  # items compared in one search of one forest


def photo_vector(texture: Array, pixels: Array) -> Array:
    """The aggregated descriptors and a colour histogram, as signed bytes."""
    colours = cv2.calcHist([pixels[::8, ::8].copy()], [0, 1, 2], None, [COLOUR_BINS] * 3, [0, 256] * 3).ravel()
    return np.rint(127 * np.concatenate([texture, COLOUR_WEIGHT * unit(np.sqrt(colours))])).astype(np.int8)


def write_forest(path: Path, vectors: Array) -> None:
    forest = AnnoyIndex(DIMENSIONS, "euclidean")
    for item, vector in enumerate(vectors):
        forest.add_item(item, vector.tolist())
    forest.set_seed(1)
    forest.build(TREES, n_jobs=1)  # with more threads, the trees depend on timing
    forest.save(str(path))
    forest.unload()


def open_forest(path: Path) -> AnnoyIndex:
    forest = AnnoyIndex(DIMENSIONS, "euclidean")
    forest.load(str(path))
    return forest
