"""Matching two images, with no index."""

from .compiled import Array
from .extraction import extract
from .features.view import View
from .matching.verification import score
from .matching.views import match_views
from .photos.decode import ImageLike, load
from .polygons import rescale, to_list
from .results import Fragment
from .settings import Settings
from .workers import libraries_on_one_thread, pool


def match(a: ImageLike, b: ImageLike, method: str = "geometric", *, preset: str | None = None) -> list[Fragment]:
    """The fragments that two images share, the best supported first.

    An image is a path, a file's bytes, a PIL image or an RGB array.
    """
    settings = Settings().changed(preset).for_queries(method)
    pictures = [load(image, settings.side) for image in (a, b)]
    with libraries_on_one_thread(), pool(2) as threads:
        one, other = threads.map(lambda picture: extract(picture, settings).view, pictures)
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
