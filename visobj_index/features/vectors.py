"""An image's contours, approximated by polygons. Each side of a polygon is a vector."""

import cv2
import numpy as np

from ..compiled import Array, kernel

BLUR = 1.0  # px
FAINT_EDGE, CLEAR_EDGE = 30, 70  # Canny's thresholds: Sobel's response to steps of about 12 and 28 levels
STRAYING = 1.4  # px of a contour from its polygon; under this, the pixel grid itself makes corners
SHORTEST = 5  # px
ASIDE = 2.5  # px from a vector to where its sides are read: past the blur, and still within a thin stroke
ALONG = np.linspace(0.15, 0.85, 5, dtype=np.float32)
_LIGHT = np.array([0.3, 0.5, 0.2], np.float32)


def vectorise(pixels: Array, most: int) -> tuple[Array, Array]:
    """The most salient vectors as (n, 2 ends, 2), and their RGB colours as (n, left and right, 3).

    Each runs with its lighter side on the left. The most salient comes first.
    """
    smooth = cv2.GaussianBlur(pixels, (5, 5), BLUR)
    ends = _polygon_sides(find_edges(smooth))
    colours = beside(smooth, ends).mean(axis=0, dtype=np.float32)
    step = colours[:, 0] - colours[:, 1]
    salience = lengths(ends) * np.sqrt((step**2).sum(axis=1)) ** 0.75
    # A thin edge is traced there and back, so this keeps each stretch once.
    kept = np.flatnonzero(step @ _LIGHT > 0)
    kept = kept[np.argsort(-salience[kept], kind="stable")[:most]]
    return ends[kept], colours[kept]


def lengths(ends: Array) -> Array:
    return np.hypot(*(ends[:, 1] - ends[:, 0]).T)


def beside(image: Array, ends: Array) -> Array:
    """An image's values at some places along each vector, as (places, n, left and right, ...)."""
    along = ends[:, 1] - ends[:, 0]
    left = along[:, ::-1] * np.array([ASIDE, -ASIDE], np.float32) / lengths(ends)[:, None]
    on = ends[:, 0] + ALONG[:, None, None] * along + 0.5
    x, y = (
        np.stack([on[..., k] + left[:, k], on[..., k] - left[:, k]], axis=2).astype(np.intp).clip(0, size - 1)
        for k, size in enumerate(image.shape[1::-1])
    )
    return image.reshape(-1, *image.shape[2:]).take(y * image.shape[1] + x, axis=0)


def find_edges(pixels: Array) -> Array:
    """Canny's edges, by the channel that changes most at each pixel. OpenCV takes twice as long to choose it."""
    (dx, dy), *others = (cv2.spatialGradient(one, borderType=cv2.BORDER_REPLICATE) for one in cv2.split(pixels))
    for other in others:
        _keep_steeper(dx.ravel(), dy.ravel(), other[0].ravel(), other[1].ravel())
    return cv2.Canny(dx, dy, FAINT_EDGE, CLEAR_EDGE, L2gradient=True)


@kernel
def _keep_steeper(dx: Array, dy: Array, other_dx: Array, other_dy: Array) -> None:
    for n in range(len(dx)):
        x, y, u, v = np.float32(dx[n]), np.float32(dy[n]), np.float32(other_dx[n]), np.float32(other_dy[n])
        steeper = u * u + v * v > x * x + y * y
        dx[n], dy[n] = other_dx[n] if steeper else dx[n], other_dy[n] if steeper else dy[n]


def _polygon_sides(edges: Array) -> Array:
    contours = cv2.findContours(edges, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]
    polygons = [cv2.approxPolyDP(contour, STRAYING, True) for contour in contours if len(contour) > 4 * SHORTEST]
    if not polygons:
        return np.empty((0, 2, 2), np.float32)
    corners, counts = np.concatenate(polygons).reshape(-1, 2), np.array(list(map(len, polygons)))
    following, stops = np.arange(1, len(corners) + 1), counts.cumsum()
    following[stops - 1] = stops - counts
    ends = np.stack([corners, corners[following]], axis=1).astype(np.float32)
    return ends[lengths(ends) >= SHORTEST]
