"""All that the index takes from a photo's pixels."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from .compiled import Array
from .features.contours import Contours, find_contours
from .features.keypoints import Keypoints, pack_shapes
from .features.regions import find_regions
from .features.scene import Scene
from .features.view import View, make_thumbnail
from .photos.decode import Picture
from .polygons import inside
from .retrieval.forest import photo_vector
from .retrieval.vocabulary import shipped
from .settings import Settings
from .workers import in_shares


@dataclass(frozen=True)
class Features:
    view: View
    taken_at: str | None
    vector: Array  # for the forest
    probes: Array  # the words to look up for each keypoint; not stored
    contours: Contours | None = None  # a query by keypoints does without

    @classmethod
    def stored(cls, view: View, vector: bytes) -> Features:
        """As a query, with each keypoint's own word as its only probe."""
        return cls(view, None, np.frombuffer(vector, np.int8), view.keypoints.words[:, None].copy())

    @property
    def scene(self) -> Scene | None:
        return None if self.contours is None else Scene(self.view.size, self.contours, self.view.thumbnail)

    def within(self, outline: Array) -> Features:
        """With only the keypoints in an outline, which is in working pixels."""
        keypoints = self.view.keypoints
        chosen = inside(outline, keypoints.regions[:, :2].copy())
        return replace(self, view=replace(self.view, keypoints=keypoints.where(chosen)), probes=self.probes[chosen])

    def has_texture(self, settings: Settings) -> bool:
        """Whether it could give a fragment, if a fair share of its keypoints were found again."""
        return len(self.view.keypoints) >= 3 * settings.min_inliers


def extract_keypoints(picture: Picture, settings: Settings, threads: int = 1) -> Features:
    """The same on any number of threads. A query has the cores to itself, while an ingest gives each a photo."""
    grey = cv2.cvtColor(picture.pixels, cv2.COLOR_RGB2GRAY)
    regions, descriptors = find_regions(grey, settings.detector, settings.regions, threads)
    vocabulary = shipped()
    whitened = vocabulary.whiten(descriptors)
    probes = in_shares(vocabulary.probes, whitened, threads)
    size = grey.shape[1], grey.shape[0]
    keypoints = Keypoints(size, pack_shapes(regions, settings.r), vocabulary.codes(whitened), probes[:, 0].copy())
    vector = photo_vector(vocabulary.summarise(whitened), picture.pixels)
    return Features(View(picture.size, keypoints, make_thumbnail(picture.pixels)), picture.taken_at, vector, probes)


def extract(picture: Picture, settings: Settings) -> Features:
    return replace(extract_keypoints(picture, settings), contours=find_contours(picture.pixels))
