"""The shipped vocabulary: descriptors to binary codes, to words, and to one vector for a whole photo.

The words form a multi-index (Babenko and Lempitsky): each half of a descriptor has its own centres, and a word is a
pair of them. benchmarks/train_vocabulary.py makes the file.
"""

from functools import cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np

from ..compiled import Array, brief, helper, kernel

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
        return _nearest_words(whitened, self.centres)

    def aggregate(self, whitened: Array) -> Array:
        """VLAD (Jégou et al.): the summed residuals around each coarse centre."""
        return unit(unit(_residuals(whitened, self.coarse)).ravel())

    def summarise(self, whitened: Array) -> Array:
        """A short unit vector that is near those of photos with like texture."""
        return unit((self.aggregate(whitened) - self.summary_mean) @ self.summary)


@cache
def shipped() -> Vocabulary:
    with (files(__package__) / "vocabulary.npz").open("rb") as file, np.load(file) as arrays:
        return Vocabulary(**{name: np.ascontiguousarray(arrays[name], np.float32) for name in Vocabulary._fields})


def unit(vectors: Array) -> Array:
    """One float32 vector, or one in each row."""
    return _unit_rows(np.ascontiguousarray(np.atleast_2d(vectors), np.float32)).reshape(vectors.shape)


@brief
def _unit_rows(vectors: Array) -> Array:
    units = np.empty_like(vectors)
    for n in range(len(vectors)):
        square = np.float32(0)
        for k in range(vectors.shape[1]):
            square += vectors[n, k] * vectors[n, k]
        for k in range(vectors.shape[1]):
            units[n, k] = vectors[n, k] / (np.sqrt(square) + np.float32(1e-12))
    return units


@kernel
def _by_axis(centres: Array) -> tuple[Array, Array]:
    """A row for each axis of some centres, and half of their squared lengths."""
    axes, half_norms = np.empty(centres.shape[::-1], np.float32), np.zeros(len(centres), np.float32)
    for k in range(len(centres)):
        for axis in range(len(axes)):
            axes[axis, k] = centres[k, axis]
            half_norms[k] += centres[k, axis] * centres[k, axis] / np.float32(2)
    return axes, half_norms


@kernel
def _residuals(whitened: Array, centres: Array) -> Array:
    (axes, half_norms), sums = _by_axis(centres), np.zeros_like(centres)
    distances = np.empty_like(half_norms)
    for i in range(len(whitened)):
        for k in range(len(centres)):
            distances[k] = half_norms[k]
        for axis in range(len(axes)):
            for k in range(len(centres)):
                distances[k] -= whitened[i, axis] * axes[axis, k]
        nearest = 0
        for k in range(len(centres)):
            nearest = k if distances[k] < distances[nearest] else nearest
        for axis in range(len(axes)):
            sums[nearest, axis] += whitened[i, axis] - centres[nearest, axis]
    return sums


@kernel
def _nearest_words(whitened: Array, centres: Array) -> Array:
    """Walk the grid of the two halves' nearest centres, always taking the pair with the least total distance."""
    words, values = np.empty((len(whitened), PROBES), np.uint32), np.empty(HALF, np.float32)
    halves = _by_axis(centres[0]), _by_axis(centres[1])
    keys, nearest, taken = np.empty(CENTRES, np.int32), np.empty((2, _NEAREST), np.int32), np.empty(_NEAREST, np.int32)
    for i in range(len(words)):
        for half in range(2):
            for axis in range(HALF):
                values[axis] = whitened[i, 2 * axis + half]
            _nearest_centres(values, halves[half][0], halves[half][1], keys, nearest[half])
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
