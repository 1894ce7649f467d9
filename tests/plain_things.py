"""The generator of the contour benchmark, for tests."""

import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from shapely import MultiPoint, box

generator = SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[1] / "benchmarks" / "plain_scenes.py")))


def alone(name):
    """An image of the thing, and a loose box."""
    return generator.example(name, np.random.default_rng(0))


def on_a_table(seed, *things, ground=(120, 105, 90)):
    """An image, and each thing's corners. A thing is its name, centre, scale and angle."""
    rng, pixels = np.random.default_rng(seed), np.full((480, 640, 3), ground, np.float32)
    corners = [generator.lay(pixels, *thing, 0.02, rng) for thing in things]
    return generator.photographed(pixels, rng), corners


def fit_of(polygon, corners):
    """Intersection over union, of boxes."""
    found, true = MultiPoint(polygon).envelope, box(*corners)
    return found.intersection(true).area / found.union(true).area
