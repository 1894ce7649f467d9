"""Matching two images, with no index."""

from .compiled import Array
from .errors import VisobjError
from .extraction import Features, extract
from .matching.geometric import match_geometric
from .photos.decode import ImageLike, load
from .polygons import outline_in_photo, rescale, to_list
from .results import Fragment
from .settings import Settings
from .workers import libraries_on_one_thread, pool

MATCHERS = {"geometric": match_geometric}


def match(a: ImageLike, b: ImageLike, method: str = "geometric", *, preset: str | None = None) -> list[Fragment]:
    """The fragments that two images share, the best supported first.

    An image is a path, a file's bytes, a PIL image or an RGB array.
    """
    if method not in MATCHERS:
        raise VisobjError(f"there is no method {method!r}; choose {' or '.join(MATCHERS)}")
    settings = Settings().changed(preset)
    pictures = [load(image, settings.side) for image in (a, b)]
    with libraries_on_one_thread(), pool(2) as threads:
        one, other = threads.map(lambda picture: extract(picture, settings), pictures)
    return [
        Fragment(
            to_list(outline_in_photo(found.hull_a, one.keypoints.size, one.size)),
            to_list(outline_in_photo(found.hull_b, other.keypoints.size, other.size)),
            _points(one, found.pairs[:, 0]),
            _points(other, found.pairs[:, 1]),
            round(found.score, 3),
        )
        for found in MATCHERS[method](one.keypoints, other.keypoints, settings)
    ]


def _points(features: Features, chosen: Array) -> Array:
    return rescale(features.keypoints.regions[chosen, :2], features.keypoints.size, features.size)
