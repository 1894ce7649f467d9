"""All that the index takes from a photo's pixels."""

from dataclasses import dataclass

import cv2

from .compiled import Array
from .features.keypoints import Keypoints, pack_shapes
from .features.regions import find_regions
from .photos.decode import Picture
from .retrieval.forest import photo_vector
from .retrieval.vocabulary import shipped
from .settings import Settings


@dataclass(frozen=True)
class Features:
    size: tuple[int, int]  # of the full-size upright photo
    taken_at: str | None
    keypoints: Keypoints
    vector: Array  # for the forest
    probes: Array  # the words to look up for each keypoint; not stored


def extract(picture: Picture, settings: Settings) -> Features:
    grey = cv2.cvtColor(picture.pixels, cv2.COLOR_RGB2GRAY)
    regions, descriptors = find_regions(grey, settings.detector, settings.regions)
    vocabulary = shipped()
    whitened = vocabulary.whiten(descriptors)
    probes = vocabulary.probes(whitened)
    size = grey.shape[1], grey.shape[0]
    keypoints = Keypoints(size, pack_shapes(regions, settings.r), vocabulary.codes(whitened), probes[:, 0].copy())
    vector = photo_vector(vocabulary.summarise(whitened), picture.pixels)
    return Features(picture.size, picture.taken_at, keypoints, vector, probes)
