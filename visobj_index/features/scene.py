"""A photo as the contour method matches it: parts, and a thumbnail for what lies between them."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from ..compiled import Array
from ..polygons import hull, rescale
from .contours import Contours
from .view import decode_thumbnail


@dataclass(frozen=True, eq=False)
class Scene:
    size: tuple[int, int]  # of the full-size upright photo
    contours: Contours
    thumbnail: bytes  # JPEG

    @cached_property
    def shades(self) -> Array:
        return cv2.transform(decode_thumbnail(self.thumbnail), np.full((1, 3), 1 / 3))

    def in_photo(self, outline: Array) -> Array:
        """From pixels of the traced image to those of the photo."""
        return hull(rescale(outline, self.contours.size, self.size).clip(0, np.array(self.size) - 1))
