"""Contours and their polygons, beside OpenCV's."""

import cv2
import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from visobj_index.features.borders import follow_borders
from visobj_index.features.polylines import STRAYING, polygon_sides
from visobj_index.features.vectors import find_edges
from visobj_index.scenes import make_scene


def opencv_contours(edges, shortest):
    return [one for one in cv2.findContours(edges, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0] if len(one) > shortest]


@given(st.integers(0, 2**32), st.integers(1, 40), st.integers(1, 40), st.floats(0, 1), st.integers(1, 20))
@example(0, 30, 30, 0.0, 1)
@example(0, 30, 30, 1.0, 1)
def test_borders_are_those_of_suzuki_and_abe(seed, width, height, density, shortest):
    edges = (np.random.default_rng(seed).random((height, width)) < density).astype(np.uint8) * 255
    points, counts = follow_borders(edges, shortest)
    found = [one.tolist() for one in np.split(points, counts.cumsum())[:-1]]
    assert sorted(found) == sorted(one.reshape(-1, 2).tolist() for one in opencv_contours(edges, shortest))


@pytest.mark.skipif(cv2.getVersionMajor() < 5, reason="it may measure to the line through a side, not to the side")
def test_polygons_are_those_of_douglas_and_peucker():
    edges = find_edges(np.asarray(make_scene(2, [3, 1]).image))
    polygons = [cv2.approxPolyDP(one, STRAYING, True).reshape(-1, 2).tolist() for one in opencv_contours(edges, 20)]
    expected = [list(side) for corners in polygons for side in zip(corners, corners[1:] + corners[:1])]
    assert len(expected) > 1000
    assert sorted(polygon_sides(*follow_borders(edges, 20)).tolist()) == sorted(expected)


def test_no_edges_give_no_sides():
    assert polygon_sides(*follow_borders(np.zeros((8, 8), np.uint8), 20)).shape == (0, 2, 2)
