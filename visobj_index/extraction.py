"""All that the index takes from a photo's pixels."""

from dataclasses import dataclass

import cv2
import numpy as np

from .compiled import Array
from .features.keypoints import Keypoints, pack_shapes
from .features.regions import find_regions
from .features.view import View, make_thumbnail
from .photos.decode import Picture
from .retrieval.forest import photo_vector
from .retrieval.vocabulary import shipped
from .settings import Settings


@dataclass(frozen=True)
class Features:
    view: View
    taken_at: str | None
    vector: Array  # for the forest
    probes: Array  # the words to look up for each keypoint; not stored

    @classmethod
    def stored(cls, view: View, vector: bytes) -> "Features":
        """As a query, with each keypoint's own word as its only probe."""
        return cls(view, None, np.frombuffer(vector, np.int8), view.keypoints.words[:, None].copy())

    def has_texture(self, settings: Settings) -> bool:
        """Whether it could give a fragment, if a fair share of its keypoints were found again."""
        return len(self.view.keypoints) >= 3 * settings.min_inliers


def extract(picture: Picture, settings: Settings) -> Features:
    grey = cv2.cvtColor(picture.pixels, cv2.COLOR_RGB2GRAY)
    regions, descriptors = find_regions(grey, settings.detector, settings.regions)
    vocabulary = shipped()
    whitened = vocabulary.whiten(descriptors)
    probes = vocabulary.probes(whitened)
    size = grey.shape[1], grey.shape[0]
    keypoints = Keypoints(size, pack_shapes(regions, settings.r), vocabulary.codes(whitened), probes[:, 0].copy())
    vector = photo_vector(vocabulary.summarise(whitened), picture.pixels)
    return Features(View(picture.size, keypoints, make_thumbnail(picture.pixels)), picture.taken_at, vector, probes)
