import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from visobj_index.features import rootsift
from visobj_index.features.keypoints import REACH_STEPS, Keypoints, centres_in, pack_shapes
from visobj_index.features.pyramid import build_pyramid, octave
from visobj_index.features.regions import find_regions
from visobj_index.features.view import Layout, View
from visobj_index.polygons import rescale
from visobj_index.scenes import make_scene

WARPS = {
    "turned": cv2.getRotationMatrix2D((0, 0), 37, 1)[:, :2],
    "shrunk": cv2.getRotationMatrix2D((0, 0), 100, 0.6)[:, :2],
    "tilted": cv2.getRotationMatrix2D((0, 0), 20, 1)[:, :2] @ np.diag([1, 0.45]),
}


@pytest.fixture(scope="module")
def grey():
    return np.asarray(make_scene(0, range(6)).image.convert("L"))


def ours(detector):
    def features(image):
        regions, descriptors = find_regions(image, detector, 2500)
        return regions[:, :2], descriptors

    return features


def opencv_sift(image):
    keypoints, descriptors = cv2.SIFT_create(2500, enable_precise_upscale=True).detectAndCompute(image, None)
    return cv2.KeyPoint_convert(keypoints), np.sqrt(descriptors / descriptors.sum(axis=1, keepdims=True))


def under_warp(features, grey, linear):
    """The share of points found again, and the number of places whose nearest descriptor is the right one."""
    centre = np.array(grey.shape[::-1]) / 2
    affine = np.c_[linear, centre - linear @ centre]
    warped = cv2.warpAffine(cv2.GaussianBlur(grey, (0, 0), 0.7), affine, grey.shape[::-1], borderValue=128)
    (here, first), (there, second) = features(grey), features(warped)
    moved = here @ linear.T + affine[:, 2]
    visible = ((moved > 0) & (moved < grey.shape[::-1])).all(axis=1)
    distances = np.linalg.norm(moved[visible, None] - there, axis=2)
    right = distances[np.arange(len(distances)), np.argmax(first[visible] @ second.T, axis=1)] < 3
    return (distances.min(axis=1) < 2).mean(), len(np.unique(here[visible][right] // 2, axis=0))


@pytest.mark.parametrize("warp", WARPS)
@pytest.mark.parametrize(("detector", "repeats", "matches"), [("hessian", 0.7, 1.0), ("harris", 0.4, 0.5)])
def test_regions_repeat_under_known_warps_beside_opencv_sift(grey, warp, detector, repeats, matches):
    repeated, matched = under_warp(ours(detector), grey, WARPS[warp])
    sift_repeated, sift_matched = under_warp(opencv_sift, grey, WARPS[warp])
    assert repeated > repeats * sift_repeated
    assert matched > matches * sift_matched


def test_affine_shape_more_than_doubles_the_matches_on_a_tilt(grey):
    assert under_warp(ours("hessian"), grey, WARPS["tilted"])[1] > 2 * under_warp(opencv_sift, grey, WARPS["tilted"])[1]


def test_a_long_blob_gets_its_place_and_shape():
    y, x = np.mgrid[:200, :200]
    blob = 255 * np.exp(-(((x - 90.3) / 10) ** 2 + ((y - 110.6) / 5) ** 2) / 2)
    regions, _ = find_regions(blob.astype(np.uint8), "hessian", 100)
    region = regions[np.argmin(np.hypot(regions[:, 0] - 90.3, regions[:, 1] - 110.6))]
    directions, axes, _ = np.linalg.svd(region[2:].reshape(2, 2))
    assert region[:2] == pytest.approx([90.3, 110.6], abs=0.4)
    assert axes[0] / axes[1] == pytest.approx(1.75, abs=0.3)  # the pyramid's round blur takes a little off 2
    assert abs(directions[0, 0]) > 0.99


def test_the_descriptor_equals_a_plain_root_sift(grey):
    pyramid, region = build_pyramid(grey), np.array([[300.2, 250.7, 2.4, -1.1, 0.9, 2.9]], np.float32)
    points = region[0, 2:].reshape(2, 2) @ rootsift.GRID + region[0, :2, None]
    (x, y), level, side = points.astype(float), octave(pyramid, 0)[0].astype(float), rootsift.SIDE
    patch = sum(
        level[y.astype(int) + dy, x.astype(int) + dx] * abs(1 - dx - x % 1) * abs(1 - dy - y % 1)
        for dx in (0, 1)
        for dy in (0, 1)
    )
    gy, gx = np.gradient(patch.reshape(side, side))
    offsets = (np.arctan2(gy, gx)[..., None] * 4 / np.pi - np.arange(8) + 4) % 8 - 4
    votes = (np.hypot(gx, gy) * rootsift.WINDOW.reshape(side, side))[..., None] * np.maximum(0, 1 - abs(offsets))
    plain = np.einsum("ry,cx,yxo->rco", rootsift.POOLING, rootsift.POOLING, votes).ravel()
    plain = np.minimum(plain, 0.2 * np.linalg.norm(plain))
    assert rootsift.describe(pyramid, region)[0] == pytest.approx(np.sqrt(plain / plain.sum()), abs=0.01)


@pytest.mark.parametrize("shape", [(1, 1), (15, 900), (17, 17), (300, 400)])
@pytest.mark.parametrize("detector", ["hessian", "harris"])
def test_a_blank_image_has_no_regions(shape, detector):
    regions, descriptors = find_regions(np.full(shape, 77, np.uint8), detector, 100)
    assert (regions.shape, descriptors.shape) == ((0, 6), (0, 128))


@given(st.integers(0, 2**32), st.integers(0, 120))
def test_stored_keypoints_keep_their_frames_and_neighbourhoods(seed, count):
    rng, r = np.random.default_rng(seed), 10
    turns = [
        np.array([cv2.getRotationMatrix2D((0, 0), rng.uniform(0, 360), 1)[:, :2] for _ in range(count)]) for _ in "ab"
    ]
    axes = rng.uniform(4, 60, (count, 1, 1)) * np.eye(2) * rng.uniform(0.4, 1, (count, 1, 2))
    frames = turns[0].reshape(-1, 2, 2) @ axes @ turns[1].reshape(-1, 2, 2)
    regions = np.c_[rng.uniform(0, 1000, (count, 2)), frames.reshape(-1, 4)].astype(np.float32)
    codes, words = (
        rng.integers(2**64, size=(2, count), dtype=np.uint64),
        rng.integers(2**18, size=count, dtype=np.uint32),
    )
    stored = Keypoints.from_bytes(
        (1024, 1024), Keypoints((1024, 1024), pack_shapes(regions, r), codes, words).to_bytes()
    )

    assert np.array_equal(stored.codes, codes) and np.array_equal(stored.words, words)
    assert stored.regions[:, :2] == pytest.approx(regions[:, :2], abs=0.04)
    assert (
        np.linalg.norm(stored.regions[:, 2:] - regions[:, 2:], axis=1) < 0.04 * np.linalg.norm(frames, axis=(1, 2))
    ).all()
    layout, chosen = Layout((3000, 4001), stored.size, centres_in(stored.to_bytes())), rng.permutation(count)
    assert layout.points(chosen) == pytest.approx(rescale(stored.regions[chosen, :2], stored.size, layout.size))
    assert np.array_equal(View(layout.size, stored, b"").layout().centres, layout.centres)
    if count > r:
        radii = np.sort(np.linalg.norm(regions[:, None, :2] - regions[:, :2], axis=2))[:, r]
        assert stored.shapes["reach"] - REACH_STEPS * np.log2(radii) == pytest.approx(0.5, abs=0.501)


@pytest.mark.parametrize(("limit", "threads"), [(1, 2), (40, 3), (2500, 2), (100_000, 7)])
def test_the_regions_are_the_same_on_any_number_of_threads(grey, limit, threads):
    alone, shared = find_regions(grey, "hessian", limit), find_regions(grey, "hessian", limit, threads)
    assert 0 < len(alone[0]) <= limit and all(map(np.array_equal, alone, shared, strict=True))
