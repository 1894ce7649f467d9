"""Vectors, their features, and the ground."""

import math

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from visobj_index.features import contours as parts
from visobj_index.features.contours import LEFT, RIGHT, Contours, find_contours, opposite, trace
from visobj_index.features.figure import count_parts, find_figures, find_ground, is_plain
from visobj_index.features.vectors import CLEAR_EDGE, FAINT_EDGE, find_edges, lengths
from visobj_index.matching.model import TOLERANCES, Model, make_model
from visobj_index.scenes import make_scene

TRIANGLE = np.array([[40, 200], [260, 210], [90, 50]])


def picture(colour=(230, 60, 50), ground=20, corners=TRIANGLE):
    return cv2.fillPoly(np.full((260, 300, 3), ground, np.uint8), [corners], colour, cv2.LINE_AA)


def test_a_polygon_gives_each_side_once_with_the_lighter_side_on_the_left():
    found = trace(picture())
    sides = found.where(lengths(found.ends) > 20)
    assert len(sides) == 3
    assert np.linalg.norm(sides.ends.reshape(-1, 1, 2) - TRIANGLE, axis=2).min(axis=1).max() < 8
    for (start, end), features in zip(sides.ends, sides.features):
        (dx, dy), (x, y) = end - start, TRIANGLE.mean(axis=0) - start
        assert x * dy - y * dx > 0  # y runs down
        assert features[LEFT][0] > 90 > 35 > features[RIGHT][0]
        assert features[LEFT][1] > 200 and abs(int(features[RIGHT][1]) - 128) < 25


def test_edges_are_those_of_cannys_method_in_colour():
    pixels = np.asarray(make_scene(2, [3], (320, 240)).image)
    assert np.array_equal(find_edges(pixels), cv2.Canny(pixels, FAINT_EDGE, CLEAR_EDGE, L2gradient=True))


def plain_geometry(ends, i):
    """With angles and intersections in the image's own frame."""
    start, end = (complex(*point) for point in ends[i])
    others = [(complex(*a), complex(*b)) for j, pair in enumerate(ends) if j != i for a, b in (pair, pair[::-1])]
    turns = []
    for at, sign in ((start, -1), (end, 1)):
        gap, way = min(((abs(a - at), b - a) for a, b in others), key=lambda pair: pair[0])
        turns.append(sign * np.angle(sign * way / (end - start)) if gap < parts.JOINT else 0)
    rooms = []
    for side in (-1j, 1j):
        ray, room = side * (end - start), parts.INFLUENCE
        for a, b in others:
            offset = a - (start + end) / 2
            far, along = np.linalg.solve(
                [[ray.real, (a - b).real], [ray.imag, (a - b).imag]], [offset.real, offset.imag]
            )
            room = min(room, far) if far > 0 and 0 <= along <= 1 else room
        rooms.append(255 + parts.ROOM_STEPS * math.log2(room / parts.INFLUENCE))
    return [*(127.5 * (1 + turn / math.pi) for turn in turns), *rooms]


@settings(max_examples=20)
@given(st.integers(0, 10**6))
def test_the_geometry_is_that_of_the_influence_area_and_turns_with_the_vector(seed):
    rng = np.random.default_rng(seed)
    corners = rng.uniform(0, 200, (13, 2))
    ends = (np.stack([corners[:-1], corners[1:]], axis=1) + rng.uniform(-2.5, 2.5, (12, 2, 2))).astype(np.float32)
    found = parts.geometry(ends)
    assert found == pytest.approx(np.array([plain_geometry(ends, i) for i in range(12)]), abs=0.2)
    turned = opposite(np.c_[found, np.zeros((12, 6))])[:, :4]
    assert parts.geometry(ends[:, ::-1].copy()) == pytest.approx(turned, abs=0.2)


def test_chromas_hardly_change_with_the_light():
    bright, dim = (parts.signal(np.array([220, 120, 40]) * light) for light in (1, 0.6))
    assert bright[0] > 1.5 * dim[0] and np.abs(bright - dim)[1:].max() < TOLERANCES[LEFT][1] / 4


@settings(max_examples=30)
@given(st.integers(1, 300), st.integers(1, 300), st.integers(0, 10**6))
def test_any_image_gives_parts_that_survive_storage(width, height, seed):
    blocks = np.random.default_rng(seed).integers(256, size=(7, 7, 3), dtype=np.uint8)
    pixels = cv2.resize(blocks, (width, height), interpolation=cv2.INTER_NEAREST)
    found = find_contours(pixels)
    again = Contours.from_bytes(found.to_bytes())
    assert again.size == found.size == (width, height)
    assert np.array_equal(again.ends, found.ends) and np.array_equal(again.features, found.features)
    if model := make_model(pixels):
        assert all(np.isfinite(array).all() for array in model)
        assert all(map(np.array_equal, Model.from_bytes(model.to_bytes()), model, strict=True))


def test_a_busy_photo_keeps_within_its_share_of_the_database():
    pixels = np.asarray(make_scene(1, [0, 1, 2]).image)
    found = find_contours(pixels)
    assert len(found) == parts.MOST_PARTS and len(found.to_bytes()) < 6100
    assert not is_plain(count_parts(cv2.resize(pixels, (170, 128), interpolation=cv2.INTER_AREA)), boxed=True)
    assert is_plain(count_parts(cv2.resize(picture(), (170, 128))), boxed=False)


def test_the_ground_is_what_reaches_the_rim_in_the_rims_colours():
    pixels = picture(ground=120)
    cv2.circle(pixels, (120, 160), 15, (120, 120, 120), -1)
    cv2.rectangle(pixels, (200, 0), (225, 60), (20, 20, 220), -1)
    ground = find_ground(pixels)
    assert ground[10, 10] and ground[100, 250]
    assert not (ground[160, 120] or ground[190, 180] or ground[20, 212])  # enclosed, the thing, and one that touches


def test_the_grain_of_the_ground_gets_few_of_a_models_points():
    pixels = np.full((260, 300, 3), 110, np.uint8)
    pixels[np.arange(260) % 24 < 12] = 150
    corners = np.array([[90, 200], [210, 190], [170, 140], [220, 70], [100, 60], [130, 130]])
    model = make_model(cv2.fillPoly(pixels, [corners], (230, 40, 40)))
    places = model.points[0, :, :2] * model.frame[0, 0] + model.frame[:2, 2]
    assert np.mean([abs(cv2.pointPolygonTest(corners, place.tolist(), True)) < 5 for place in places]) > 0.9


def test_things_that_lie_apart_are_separate_figures():
    pixels = np.hstack([picture(), picture(corners=TRIANGLE // 2)])
    boxes = np.array(find_figures(trace(pixels)))
    assert boxes.shape == (2, 2, 2)
    assert np.abs(boxes - [[[40, 50], [260, 210]], [[320, 25], [430, 105]]]).max() < 8


def test_a_blank_image_has_no_model():
    assert make_model(np.full((200, 200, 3), 90, np.uint8)) is None
