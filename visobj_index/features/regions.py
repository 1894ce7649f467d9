"""From a grey image to described regions."""

from functools import partial

import numpy as np

from ..compiled import Array
from ..workers import in_shares
from .affine import adapt
from .detectors import detect
from .pyramid import build_pyramid
from .rootsift import describe


def find_regions(grey: Array, detector: str, limit: int, threads: int = 1) -> tuple[Array, Array]:
    """Up to `limit` regions (x, y, a, b, c, d) of an 8-bit image, top to bottom, and their RootSIFT descriptors."""
    pyramid = build_pyramid(grey)
    regions = adapt(pyramid, detect(pyramid, detector, 2 * limit), limit, threads)  # some peaks have no stable shape
    regions = regions[np.argsort(regions[:, 1], kind="stable")]
    return regions, in_shares(partial(describe, pyramid), regions, threads)
