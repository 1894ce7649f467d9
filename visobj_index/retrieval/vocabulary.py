"""The shipped vocabulary: descriptors to binary codes, to words, and to one vector for a whole photo.

The words form a multi-index (Babenko and Lempitsky): each half of a descriptor has its own centres, and a word is a
pair of them. benchmarks/train_vocabulary.py makes the file.
"""

from functools import cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np

from ..compiled import Array, helper, kernel

CENTRES = 512
WORDS = CENTRES**2
HALF = 16  # values of a whitened descriptor that each half has
PROBES = 16  # words looked up for a keypoint, at most
_NEAREST = 6  # centres of each half that a probe may use


class Vocabulary(NamedTuple):
    mean: Array  # (128,)
    whitening: Array  # (128, d): shrinks the directions in which two views of one region differ
    rotation: Array  # (d, 128): the signs after it are the code
    centres: Array  # (2, CENTRES, h): for the even and the odd of the first 2h whitened values
    coarse: Array  # (c, 2h): the centres that a photo's vector is aggregated around
    summary_mean: Array  # (c * 2h,)
    summary: Array  # (c * 2h, v)

    def whiten(self, descriptors: Array) -> Array:
        return unit((descriptors - self.mean) @ self.whitening)

    def codes(self, whitened: Array) -> Array:
        """(2, n) uint64."""
        return np.packbits(whitened @ self.rotation > 0, axis=1).view("<u8").T.copy()

    def probes(self, whitened: Array) -> Array:
        """(n, PROBES): the nearest words of each descriptor, its own first."""
        halves = np.stack([whitened[:, half : 2 * self.centres.shape[2] : 2] for half in (0, 1)])
        return _nearest_words(halves, self.centres.transpose(0, 2, 1).copy(), (self.centres**2).sum(axis=2) / 2)

    def aggregate(self, whitened: Array) -> Array:
        """VLAD (Jégou et al.): the summed residuals around each coarse centre."""
        leading = whitened[:, : self.coarse.shape[1]]
        nearest = np.argmax(leading @ self.coarse.T - (self.coarse**2).sum(axis=1) / 2, axis=1)
        members = (nearest == np.arange(len(self.coarse))[:, None]).astype(np.float32)
        return unit(unit(members @ (leading - self.coarse[nearest])).ravel())

    def summarise(self, whitened: Array) -> Array:
        """A short unit vector that is near those of photos with like texture."""
        return unit((self.aggregate(whitened) - self.summary_mean) @ self.summary)


@cache
def shipped() -> Vocabulary:
    with (files(__package__) / "vocabulary.npz").open("rb") as file, np.load(file) as arrays:
        return Vocabulary(**{name: np.ascontiguousarray(arrays[name], np.float32) for name in Vocabulary._fields})


def unit(vectors: Array) -> Array:
    return vectors / (np.sqrt(np.einsum("...i,...i", vectors, vectors))[..., None] + np.float32(1e-12))


@kernel
def _nearest_words(halves: Array, centres: Array, half_norms: Array) -> Array:
    """Walk the grid of the two halves' nearest centres, always taking the pair with the least total distance."""
    words = np.empty((halves.shape[1], PROBES), np.uint32)
    keys, nearest, taken = np.empty(CENTRES, np.int32), np.empty((2, _NEAREST), np.int32), np.empty(_NEAREST, np.int32)
    for i in range(len(words)):
        for half in range(2):
            _nearest_centres(halves[half, i], centres[half], half_norms[half], keys, nearest[half])
        for row in range(_NEAREST):
            taken[row] = 0
        for probe in range(PROBES):
            best, least = 0, 1 << 62
            for row in range(_NEAREST):
                if taken[row] < _NEAREST and nearest[0, row] + nearest[1, taken[row]] < least:
                    best, least = row, nearest[0, row] + nearest[1, taken[row]]
            words[i, probe] = nearest[0, best] % CENTRES * CENTRES + nearest[1, taken[best]] % CENTRES
            taken[best] += 1
    return words


@helper
def _nearest_centres(values: Array, centres: Array, half_norms: Array, keys: Array, nearest: Array) -> None:
    """Fill `nearest` with keys that hold a distance above a centre's number, so that a plain minimum finds both."""
    for k in range(CENTRES):
        distance = half_norms[k]
        for axis in range(HALF):
            distance -= values[axis] * centres[axis, k]
        keys[k] = np.int32(distance * np.float32(2**18)) * CENTRES + k
    for rank in range(_NEAREST):
        least = np.int32(2**31 - 1)
        for k in range(CENTRES):
            least = min(least, keys[k])
        nearest[rank], keys[least % CENTRES] = least, 2**31 - 1
