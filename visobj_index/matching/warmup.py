"""Compiling step B's kernels in a second process, while the first compiles those that come before them.

numba compiles one kernel at a time in a process, but processes share what they have compiled through the disk.
"""

import subprocess
import sys
import threading

import numpy as np

from ..compiled import announcing_compiles
from ..features.keypoints import SHAPE, SUBPIXELS, Keypoints
from ..features.view import View, make_thumbnail
from ..objects.passages import compile_kernels
from ..settings import Settings
from .views import match_views


def compile_in_background() -> None:
    command = [sys.executable, "-P", "-m", __spec__.name]
    process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    threading.Thread(target=process.wait, daemon=True).start()


def match_made_up_views() -> int:
    """A view with itself, which takes a fragment through every kernel. Returns the number of fragments."""
    rng, shapes = np.random.default_rng(0), np.zeros(200, SHAPE)
    shapes["x"], shapes["y"] = rng.integers(256 * SUBPIXELS, size=200), np.arange(200) * SUBPIXELS
    codes, words = rng.integers(2**64, size=(2, 200), dtype=np.uint64), np.zeros(200, np.uint32)
    view = View(
        (256, 256), Keypoints((256, 256), shapes, codes, words), make_thumbnail(np.zeros((256, 256, 3), np.uint8))
    )
    return len(match_views(view, view, Settings()))


if __name__ == "__main__":
    with announcing_compiles(print):
        match_made_up_views()
        compile_kernels()
