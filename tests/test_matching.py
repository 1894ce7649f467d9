import io

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps
from shapely import MultiPoint, Point, Polygon

from visobj_index import UnreadableImage, VisobjError, match
from visobj_index.matching.geometric import _joined
from visobj_index.matching.homography import fit, project
from visobj_index.matching.triangles import affine_maps, decompose, histogram_peaks
from visobj_index.matching.warmup import match_made_up_views
from visobj_index.polygons import Polygons, area, common_area, consensus, count_inside, hull, least_box
from visobj_index.scenes import make_scene

presets = pytest.mark.parametrize("preset", ["default", "paper"])


def thing_under(scene, polygon):
    """The position in the scene's list of the thing that holds the outline."""
    outline = Polygon(polygon)
    (found,) = [
        n
        for n, (_, corners) in enumerate(scene.things)
        if Polygon(corners).intersection(outline).area > 0.8 * outline.area
    ]
    return found


def pairings(one, other, **options):
    fragments = match(one.image, other.image, **options)
    return sorted((thing_under(one, found.polygon_a), thing_under(other, found.polygon_b)) for found in fragments)


@presets
def test_each_shared_thing_is_one_fragment(preset):
    assert pairings(make_scene(1, [0, 1, 2]), make_scene(2, [2, 3, 0]), preset=preset) == [(0, 2), (2, 0)]


@presets
def test_each_copy_of_a_thing_is_a_fragment(preset):
    three, one = make_scene(3, [0, 0, 0]), make_scene(4, [0])
    assert pairings(three, one, preset=preset) == [(0, 0), (1, 0), (2, 0)]
    assert pairings(one, three, preset=preset) == [(0, 0), (0, 1), (0, 2)]


@presets
def test_unrelated_and_mirrored_images_share_nothing(preset):
    image = make_scene(5, [2]).image
    assert match(image, make_scene(6, [3]).image, preset=preset) == []
    assert match(image, ImageOps.mirror(make_scene(7, []).image), preset=preset) == []
    assert all(len(found.points_a) < 30 for found in match(image, ImageOps.mirror(image), preset=preset))


def test_the_warm_up_reaches_the_end_of_the_matcher():
    assert match_made_up_views() == 1


def test_points_are_in_pixels_of_the_full_size_images():
    small = np.asarray(make_scene(8, range(6)).image)
    warp = np.array([[2.2, 0.5, 40], [-0.3, 2.0, 420], [1e-4, 5e-5, 1]])
    best = match(small, cv2.warpPerspective(small, warp, (2800, 2100)))[0]
    assert np.median(np.linalg.norm(project(warp, best.points_a) - best.points_b, axis=1)) < 1.5
    assert Polygon(best.polygon_a).area > 0.8 * 1024 * 768
    assert 0.9 < best.score <= 1


def test_an_image_may_be_a_path_bytes_a_pil_image_or_an_array(views):
    data = views[0].read_bytes()
    forms = [views[0], str(views[0]), data, Image.open(io.BytesIO(data)), np.asarray(Image.open(views[0]))]
    outlines = [[found.polygon_a for found in match(form, views[1])] for form in forms]
    assert len(outlines[0]) == 1
    assert all(outline == outlines[0] for outline in outlines)


def test_bad_input_is_named(views):
    assert match(Image.new("RGB", (1, 1)), views[0]) == []
    with pytest.raises(UnreadableImage, match=r"nowhere\.jpg: No such file"):
        match("nowhere.jpg", views[0])
    with pytest.raises(VisobjError, match="no method 'magic'"):
        match(views[0], views[1], method="magic")


@given(st.floats(-1.5, 1.5), st.floats(-1.5, 1.5), st.floats(0.3, 3), st.floats(1, 3))
def test_a_triangle_gives_back_its_six_parameters(phi, theta, s2, stretch):
    turn = [np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]) for angle in (phi, theta)]
    here = np.array([[[-30.0, -10], [40, -20], [-10, 30]]])
    there = here @ (turn[0] @ np.diag([s2 * stretch, s2]) @ turn[1]).T + (200, 90)
    log = np.log(stretch)
    expected = [phi + theta, np.log(s2) + log / 2, log * np.cos(2 * theta), log * np.sin(2 * theta), 200, 90]
    assert decompose(affine_maps(here, there))[0] == pytest.approx(expected, abs=1e-6)


def test_the_histogram_has_a_peak_for_each_map():
    rng = np.random.default_rng(0)
    peaks = np.array([[np.pi, 0, 0, 0, 64, 128], [1, 0.5, 0.1, 0.2, 300, 40]])  # the first lies on the bins' edges
    votes = np.repeat(peaks, [40, 20], axis=0) + rng.normal(0, 0.005, (60, 6))
    found = histogram_peaks(np.r_[votes, rng.uniform(-1, 1, (200, 6)) * [3, 1, 1, 1, 900, 900]])
    assert [sorted(voters) for voters in found[:2]] == [list(range(40)), list(range(40, 60))]


@given(st.integers(0, 2**32))
def test_fit_recovers_a_homography(seed):
    rng = np.random.default_rng(seed)
    truth = np.eye(3) + rng.uniform(-1, 1, (3, 3)) * [[0.2, 0.2, 50], [0.2, 0.2, 50], [2e-4, 2e-4, 0]]
    here = rng.uniform(0, 800, (40, 2))
    a, b = (np.c_[points, np.tile([1, 0, 0, 1], (40, 1))].astype(np.float32) for points in (here, project(truth, here)))
    model = fit(a, b, np.repeat(np.arange(40)[:, None], 3, axis=1), np.ones(40))
    assert project(model, here) == pytest.approx(project(truth, here), abs=0.3)


corners = st.lists(st.tuples(st.integers(0, 12), st.integers(0, 12)), min_size=3, max_size=9).filter(
    lambda p: MultiPoint(p).convex_hull.area
)


@given(corners, corners)
def test_common_area_equals_shapely_also_on_shared_corners(one, other):
    expected = MultiPoint(one).convex_hull.intersection(MultiPoint(other).convex_hull).area
    assert common_area(hull(np.array(one)), hull(np.array(other))) == pytest.approx(expected, abs=1e-4)


@given(st.lists(corners, min_size=1, max_size=3))
def test_a_polygon_holds_the_points_that_shapely_says_also_on_its_edge(shapes):
    points = np.mgrid[-1:14, -1:14].reshape(2, -1).T.astype(np.float32, order="C")
    polygons = Polygons([hull(np.array(one)) for one in shapes])
    expected = [MultiPoint(one).convex_hull.covers([*map(Point, points)]).tolist() for one in shapes]
    assert polygons.holding(points).tolist() == expected
    assert [count_inside(polygon, points) for polygon in polygons] == [*map(sum, expected)]


partners = st.dictionaries(st.integers(0, 19), st.integers(0, 19), min_size=4)


@given(partners, partners)
def test_joined_fragments_keep_the_partners_of_the_better(better, worse):
    regions = np.random.default_rng(0).uniform(1, 200, (20, 6)).astype(np.float32)
    pairs, _ = _joined(regions, regions, np.array([*better.items()]), np.array([*worse.items()]))
    assert [*map(tuple, pairs)] == sorted((worse | better).items())


@given(corners, st.sampled_from([1, 0.1, 333.3]))
def test_a_hull_has_the_corners_that_opencv_finds_and_a_box_as_small(points, scale):
    points = np.array(points, np.float32) * np.float32(scale)
    found, expected = hull(points), cv2.convexHull(points)[:, 0]
    assert Polygon(found).exterior.is_ccw and area(found) == pytest.approx(area(expected), rel=1e-5)
    assert scale != 1 or sorted(found.tolist()) == sorted(expected.tolist())
    width, length = least_box.py_func(found)
    assert width <= length and width * length == pytest.approx(np.prod(cv2.minAreaRect(points)[1]), rel=1e-3)


@pytest.mark.parametrize(("points", "kept"), [([], 0), ([3, 3], 1), ([1, 3, 2, 3], 2)])
def test_points_on_a_line_have_a_hull_of_no_area(points, kept):
    found = hull(np.c_[points, points])
    assert (len(found), area(found)) == (kept, 0)


def test_one_stray_corner_does_not_move_a_consensus():
    square = np.array([[0, 0], [10, 0], [10, 10], [0, 10]])
    outlines = [hull(np.r_[square, [[40, 5]]]), *[hull(square)] * 4]
    assert Polygon(consensus(outlines, 0.3)).equals(Polygon(square))
