"""Matching two images, with no index."""

from collections.abc import Iterator

import numpy as np

from .compiled import Array
from .extraction import extract_keypoints
from .features.contours import find_contours
from .features.figure import find_figures
from .features.scene import Scene
from .features.view import View, make_thumbnail
from .matching.contours import match_contours
from .matching.homography import project
from .matching.model import make_model, model_around
from .matching.verification import score
from .matching.views import match_views
from .photos.decode import ImageLike, Picture, load
from .polygons import hull, rescale, share_within, to_list
from .results import Fragment, Polygon
from .settings import Settings
from .workers import libraries_on_one_thread, pool


def match(a: ImageLike, b: ImageLike, method: str = "geometric", *, preset: str | None = None) -> list[Fragment]:
    """The fragments that two images share, the best supported first.

    An image is a path, a file's bytes, a PIL image or an RGB array.
    """
    settings = Settings().changed(preset).for_queries(method)
    pictures = [load(image, settings.side) for image in (a, b)]
    with libraries_on_one_thread():
        fragments = [] if method == "contours" else _by_keypoints(pictures, settings)
        return fragments or (_by_contours(pictures, settings) if method in ("auto", "contours") else [])


def _by_keypoints(pictures: list[Picture], settings: Settings) -> list[Fragment]:
    with pool(2) as threads:
        one, other = threads.map(lambda picture: extract_keypoints(picture, settings).view, pictures)
    return [
        Fragment(
            to_list(one.in_photo(found.hull_a)),
            to_list(other.in_photo(found.hull_b)),
            _points(one, found.pairs[:, 0]),
            _points(other, found.pairs[:, 1]),
            score(found.support),
        )
        for found in match_views(one, other, settings)
    ]


def _points(view: View, chosen: Array) -> Array:
    return rescale(view.keypoints.regions[chosen, :2], view.keypoints.size, view.size)


def _by_contours(pictures: list[Picture], settings: Settings) -> list[Fragment]:
    """Each image, and each thing that stands out in it, is looked for in the other."""
    scenes = [Scene(one.size, find_contours(one.pixels), make_thumbnail(one.pixels)) for one in pictures]
    found = list(_things_in(pictures[0], scenes[0], scenes[1], settings))
    for one in _things_in(pictures[1], scenes[1], scenes[0], settings):
        found.append(Fragment(one.polygon_b, one.polygon_a, one.points_b, one.points_a, one.score))
    kept: list[Fragment] = []
    for one in sorted(found, key=lambda one: -one.score):
        if not any(_overlap(one.polygon_a, old.polygon_a) and _overlap(one.polygon_b, old.polygon_b) for old in kept):
            kept.append(one)
    return kept


def _things_in(picture: Picture, own: Scene, other: Scene, settings: Settings) -> Iterator[Fragment]:
    working = picture.pixels.shape[1], picture.pixels.shape[0]
    figures = (rescale(corners, own.contours.size, working) for corners in find_figures(own.contours))
    for model in filter(None, [make_model(picture.pixels), *(model_around(picture.pixels, one) for one in figures)]):
        for fit in match_contours(model, other, settings.colour):
            if fit.verified:
                yield Fragment(
                    to_list(hull(rescale(project(model.frame, model.outline), working, picture.size).clip(0))),
                    to_list(other.in_photo(fit.outline)),
                    rescale(project(model.frame, fit.points), working, picture.size),
                    rescale(project(fit.homography, fit.points), other.contours.size, other.size),
                    score(fit.support),
                )


def _overlap(one: Polygon, other: Polygon) -> bool:
    return share_within(hull(np.array(one)), hull(np.array(other))) > 0.5
