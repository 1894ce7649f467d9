"""What a fragment is evidence of: a thing, a second frame of one shot, or something printed over both photos."""

import cmath
import math
from collections.abc import Sequence

import cv2
import numpy as np

from ..compiled import Array
from ..features.view import View
from ..matching.appearance import likeness
from ..matching.homography import project
from ..polygons import area, hull, inside, share_within
from ..store import fragments
from .evidence import Evidence
from .witnesses import MOST_DRIFT, seconds_between

ALIKE = 0.75  # both correlations; the products of one brand stay below it
UNLIKE, TRUSTED = 0.6, 0.4  # the correlation of colours, and the trust in it

CONTAINED = 0.98  # of the smaller frame
SHARED = 0.3  # of the keypoints, at least, in two frames of one shot
OTHER_LIGHT = 0.12  # of the range of light: a pixel that shows something else
CROWD, UNMATCHED = 8, 0.03  # keypoints in a cell; the share of them in such cells that noise alone leaves unmatched
CONTRAST = 0.6  # or this much of the spread of light, on a page that is mostly paper
COPY_CHANGE, BURST_CHANGE = 0.015, 0.15  # shares of such pixels
COPY_SHARED, COPY_LIGHT = 0.5, 0.93  # a copy has one or the other. Two forms filled in differently have neither

UPRIGHT = 0.03  # radians of turn, or shares of stretch
IN_PLACE = 0.015  # of the frame
SAME_SIZE = 0.08
SAME_SURROUNDINGS = 0.08  # of the range of light, in the median
RELATED_LIGHT = 0.35  # a correlation
AROUND = 0.4  # of the frame, at least, must lie around an overlay
COARSE = 12  # samples across the frame


def judge_fragments(evidence: Evidence, photo_id: int) -> None:
    rows = []
    for one in fragments.unjudged(evidence.store, photo_id):
        a, b = evidence.view(one.photo_id), evidence.view(one.other_photo)
        model, pairs = fragments.map_from(one.homography), fragments.pairs_from(one.inliers, 0)
        outlines = fragments.outline_from(one.outline), fragments.outline_from(one.other_outline)
        nature, drift = ("plain", None)
        if evidence.settings.rules != "paper":
            if seconds_between(evidence.store, one.photo_id, one.other_photo) == 0 and _is_a_crop(a, b, model):
                nature, drift = "copy", 0.0
            else:
                nature, drift = judge(a, b, model, pairs, a.in_working(outlines[0]))
            if nature == "unlike" and not evidence.settings.colour:
                nature = "plain"
        there = _rescaling(b.keypoints.size, b.size) @ model @ _rescaling(a.size, a.keypoints.size)
        for photo, outline, onward in zip(one[1:3], outlines, (there, cv2.invert(there)[1])):
            rows.append((nature, drift, area(outline), onward.astype("<f4").tobytes(), photo, one.fragment_id))
    fragments.put_judgements(evidence.store, rows)


def judge(a: View, b: View, model: Array, pairs: Array, outline: Array) -> tuple[str, float | None]:
    """The nature of a fragment, and the drift between its frames if they nearly coincide."""
    shared = len(pairs) / min(len(a.keypoints), len(b.keypoints))
    if shared > SHARED and (drift := _drift(a, b, model)) < MOST_DRIFT:
        changed = max(_changed_share(a, b, model), _unmatched_share(a, b, model, pairs) - UNMATCHED)
        if changed < COPY_CHANGE and (shared > COPY_SHARED or likeness(a, b, a.frame, model).light > COPY_LIGHT):
            return "copy", drift
        if changed < BURST_CHANGE:
            return "burst", drift
    if is_overlay(a, b, pairs, outline):
        return "overlay", None
    alike = likeness(a, b, outline, model)
    if alike.colour < UNLIKE and alike.trust >= TRUSTED and not (a.is_monochrome or b.is_monochrome):
        return "unlike", None
    return "alike" if min(alike.light, alike.colour) >= ALIKE else "plain", None


def is_overlay(a: View, b: View, pairs: Array, outline: Array) -> bool:
    return _keeps_its_place(a, b, pairs) and not _surroundings_agree(a, b, outline)


def is_upright(turn: complex) -> bool:
    return abs(cmath.phase(turn)) < UPRIGHT


def _rescaling(size: Sequence[int], to: Sequence[int]) -> Array:
    x, y = to[0] / size[0], to[1] / size[1]
    return np.array([[x, 0, (x - 1) / 2], [0, y, (y - 1) / 2], [0, 0, 1]])


def _is_a_crop(a: View, b: View, model: Array) -> bool:
    """Whether one frame lies upright in the other and shows the same. Only its time tells that from a close-up."""
    if not is_upright(complex(model[0, 0] + model[1, 1], model[1, 0] - model[0, 1])):
        return False
    carried = hull(project(model, a.frame))
    return share_within(carried, b.frame) > CONTAINED and _changed_share(a, b, model) < COPY_CHANGE


def _drift(a: View, b: View, model: Array) -> float:
    """How far the corners of one frame land from those of the other. Any corner will do: copies get turned."""
    gaps = np.linalg.norm((project(model, a.frame)[:, None] - b.frame) / b.keypoints.size, axis=2)
    return float(max(gaps.min(axis=0).max(), gaps.min(axis=1).max()))


def _changed_share(a: View, b: View, model: Array) -> float:
    """Of the pixels that both thumbnails show, once exposure and contrast are evened out."""
    greys = [cv2.cvtColor(view.colours, cv2.COLOR_RGB2GRAY).astype(np.float32) / 255 for view in (a, b)]
    shrink_a, shrink_b = (_rescaling(view.keypoints.size, view.colours.shape[1::-1]) for view in (a, b))
    warp, flags = shrink_b @ model @ np.linalg.inv(shrink_a), cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    warped = cv2.warpPerspective(greys[1], warp, greys[0].shape[::-1], flags=flags, borderValue=math.nan)
    one, other = (cv2.GaussianBlur(grey, (5, 5), 1.2) for grey in (greys[0], warped))
    shown = np.isfinite(other)
    if not shown.any():
        return 1.0
    powers = np.vander(other[shown], 3)
    fitted = powers @ np.linalg.lstsq(powers, one[shown])[0]
    return float(np.mean(abs(fitted - one[shown]) > min(OTHER_LIGHT, one[shown].std() * CONTRAST)))


def _unmatched_share(a: View, b: View, model: Array, pairs: Array) -> float:
    """Of the keypoints, those where both photos have many and few match. Other words blur to the same thumbnail."""
    here = a.keypoints.regions[:, :2]
    there = project(cv2.invert(model)[1], b.keypoints.regions[:, :2])
    edges = [np.linspace(0, side, COARSE + 1) for side in a.keypoints.size]
    own, other, matched = (np.histogramdd(points, edges)[0] for points in (here, there, here[pairs[:, 0]]))
    both = np.minimum(own, other)
    return float(both[(both >= CROWD) & (matched < both * matched.sum() / both.sum() / 2)].sum() / both.sum())


def _keeps_its_place(a: View, b: View, pairs: Array) -> bool:
    """Whether it is unturned, sized by the frame, and set at the same distance from an edge or from the middle."""
    here, there = (view.keypoints.regions.view(np.complex64)[pairs[:, end], 0] for end, view in enumerate((a, b)))
    centre_a, centre_b = here.sum() / len(here), there.sum() / len(there)
    p, q = here - centre_a, there - centre_b
    turn = complex(np.vdot(p, q) / np.vdot(p, p))
    if not is_upright(turn):
        return False
    middle_a, middle_b = (np.array([centre.real, centre.imag]) for centre in (centre_a, centre_b))
    size_a, size_b, zoom = np.array(a.keypoints.size), np.array(b.keypoints.size), abs(turn)
    in_pixels = size_b[0] / b.size[0] * a.size[0] / size_a[0]
    zooms = np.array([1, in_pixels, *size_b / size_a, max(size_b) / max(size_a), min(size_b) / min(size_a)])
    marks = np.array([[0], [0.5], [1]])
    gaps = np.vstack(
        [middle_b - marks * size_b - zoom * (middle_a - marks * size_a), middle_b - middle_a * size_b / size_a]
    )
    return bool(
        abs(zoom / zooms - 1).min() < SAME_SIZE
        and (abs(gaps).min(axis=0) < IN_PLACE * size_b).all()
        and np.median(abs(q - turn * p)) < 2 + UPRIGHT * abs(q).mean()
    )


def _surroundings_agree(a: View, b: View, outline: Array) -> bool:
    """As they do on a tripod, where the light's pattern stays, and in scans, where the paper does."""
    if likeness(a, b, a.frame, np.diag([*np.divide(b.keypoints.size, a.keypoints.size), 1])).light > RELATED_LIGHT:
        return True
    one, other = (cv2.resize(view.colours, (COARSE, COARSE), interpolation=cv2.INTER_AREA) / 255 for view in (a, b))
    samples = (np.indices((COARSE, COARSE))[::-1].reshape(2, -1).T + 0.5) / COARSE * a.keypoints.size
    around = ~inside(outline, np.ascontiguousarray(samples, np.float32))
    return bool(around.mean() < AROUND or np.median(abs(one - other).max(axis=2).ravel()[around]) < SAME_SURROUNDINGS)
