"""A photo or an enrolled example as it is matched: keypoints, and a thumbnail for what lies between them."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from ..compiled import Array, brief
from ..polygons import hull, rescale
from .keypoints import SUBPIXELS, Keypoints

THUMBNAIL_SHRINK = 6  # from the working image: about 170 x 128 px, and 4 KB
THUMBNAIL_QUALITY = 60
MONOCHROME = 3.0  # levels of 255 by which the colours of a grey or toned picture stray from what their light predicts


class Layout(NamedTuple):
    """The little of a view that most of the work on objects needs."""

    size: tuple[int, int]
    working_size: tuple[int, int]
    centres: Array  # of the keypoints, as they are stored

    def points(self, chosen: Array) -> Array:
        """Some keypoints, in pixels of the photo."""
        return _rescaled(self.centres, chosen, *self.working_size, *self.size)

    def in_photo(self, outline: Array) -> Array:
        return _in_photo(outline, self.working_size, self.size)


def _in_photo(outline: Array, working_size: tuple[int, int], size: tuple[int, int]) -> Array:
    return hull(np.maximum(rescale(outline, working_size, size), 0))


@brief
def _rescaled(centres: Array, chosen: Array, width: int, height: int, to_width: int, to_height: int) -> Array:
    """As `rescale`, which takes ten times as long on so few points. Each end of a fragment needs it."""
    points = np.empty((len(chosen), 2), np.float32)
    for n in range(len(chosen)):
        for axis, zoom in enumerate((to_width / width, to_height / height)):
            points[n, axis] = (centres[chosen[n], axis] / SUBPIXELS + 0.5) * zoom - 0.5
    return points


@dataclass(frozen=True, eq=False)
class View:
    size: tuple[int, int]  # of the full-size upright photo
    keypoints: Keypoints
    thumbnail: bytes  # JPEG

    def __reduce__(self) -> tuple[object, ...]:
        """It travels without what is cached, which is larger than the rest."""
        return View, (self.size, self.keypoints, self.thumbnail)

    @cached_property
    def colours(self) -> Array:
        """The thumbnail as RGB."""
        return decode_thumbnail(self.thumbnail)

    @cached_property
    def is_monochrome(self) -> bool:
        """Grey, sepia or any other toning: its colours say nothing about those of the things in it."""
        light, red, blue = cv2.cvtColor(self.colours, cv2.COLOR_RGB2YCrCb)[::3, ::3].reshape(-1, 3).T
        bands = light.astype(np.intp) // 16
        counts = np.maximum(np.bincount(bands), 1)
        strays = [chroma - (np.bincount(bands, chroma) / counts)[bands] for chroma in (red, blue)]
        return bool(np.mean(strays[0] ** 2 + strays[1] ** 2) < MONOCHROME**2)

    @property
    def frame(self) -> Array:
        """The whole working image, as a polygon."""
        return hull(np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * self.keypoints.size - 0.5)

    def layout(self) -> Layout:
        shapes = self.keypoints.shapes
        return Layout(self.size, self.keypoints.size, np.stack([shapes["x"], shapes["y"]], axis=1))

    def in_photo(self, outline: Array) -> Array:
        """From pixels of the working image to those of the photo."""
        return _in_photo(outline, self.keypoints.size, self.size)

    def in_working(self, outline: Array) -> Array:
        return hull(rescale(outline, self.size, self.keypoints.size))


def make_thumbnail(pixels: Array) -> bytes:
    size = [max(2, round(side / THUMBNAIL_SHRINK)) for side in pixels.shape[1::-1]]
    # Averaging is quick only for whole factors, so a cheap resize to one comes first.
    larger = cv2.resize(pixels, (size[0] * THUMBNAIL_SHRINK // 2, size[1] * THUMBNAIL_SHRINK // 2))
    small = cv2.cvtColor(cv2.resize(larger, size, interpolation=cv2.INTER_AREA), cv2.COLOR_RGB2BGR)
    options = [cv2.IMWRITE_JPEG_QUALITY, THUMBNAIL_QUALITY, cv2.IMWRITE_JPEG_OPTIMIZE, 1]
    return cv2.imencode(".jpg", small, options)[1].tobytes()


def decode_thumbnail(thumbnail: bytes) -> Array:
    return np.asarray(cv2.imdecode(np.frombuffer(thumbnail, np.uint8), cv2.IMREAD_COLOR_RGB))
