"""The kernels of the contour method against plain versions of the paper's formulas, and what they find together."""

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from plain_things import alone, fit_of, generator, on_a_table
from shapely import LineString, Point

from visobj_index.features.contours import LOCAL, find_contours
from visobj_index.features.scene import Scene
from visobj_index.features.view import make_thumbnail
from visobj_index.matching import agreement, alignment, nearest, similarity
from visobj_index.matching.contours import match_contours
from visobj_index.matching.homography import project
from visobj_index.matching.model import LEVEL, LONGEST, PART, RIM, SHORTEST, make_model
from visobj_index.retrieval import feature_table
from visobj_index.retrieval.feature_table import make_table, rank_photos

seeds = st.integers(0, 10**6)


def scene_of(image):
    pixels = np.asarray(image)
    return Scene(pixels.shape[1::-1], find_contours(pixels), make_thumbnail(pixels))


@pytest.fixture(scope="module")
def models():
    return {name: make_model(np.asarray(alone(name)[0])) for name in (*generator.THINGS, "bolt")}


@pytest.fixture(scope="module")
def cluttered():
    """Twelve scenes, of which the first three hold the car."""
    rng = np.random.default_rng(5)
    return [scene_of(generator.scene(["car"] if n < 3 else ["sign"], rng)[0]) for n in range(12)]


def plain_fs(tolerance, a, b):
    return 0 if abs(a - b) > tolerance else 1 - abs(a - b) / tolerance


def plain_lfs(part, features, first=0):
    values, tolerances, weights = part[:, first:]
    each = map(plain_fs, tolerances, values, features[first:].astype(float), strict=True)
    return np.average(list(each), weights=weights)


def plain_gfs(part, place, direction, ends, features, tolerance):
    (dx, dy), length = ends[1] - ends[0], np.hypot(*(ends[1] - ends[0]))
    near = plain_fs(tolerance, Point(place).distance(LineString(ends)), 0)
    parallel = plain_fs(similarity.ANGLE, (direction[0] * dy - direction[1] * dx) / length, 0)
    return near and min(plain_lfs(part, features, similarity.SIGNAL), near, parallel)


def arrays(scene):
    return nearest.global_features(scene.contours.ends), np.ascontiguousarray(scene.contours.features.T)


@settings(max_examples=25)
@given(seeds)
def test_lfs_is_the_mean_of_ramps_and_ilfs_its_maximum(seed):
    rng = np.random.default_rng(seed)
    asked = rng.uniform([[0], [5], [0.1]], [[255], [150], [2]], (4, 3, LOCAL)).astype(np.float32)
    asked[:, similarity.VALUE] = asked[:, similarity.VALUE].round()
    features = np.vstack([rng.integers(256, size=(9, LOCAL)), asked[0, similarity.VALUE]]).astype(np.uint8)
    table = similarity.local_similarities(asked, np.ascontiguousarray(features.T), len(features))
    assert table == pytest.approx(np.array([[plain_lfs(part, one) for one in features] for part in asked]), abs=1e-5)
    assert table.max(axis=1)[0] == pytest.approx(1)


def test_an_alignment_lays_its_seed_on_the_vector_in_either_orientation(models, cluttered):
    model, (vectors, columns) = models["car"], arrays(cluttered[0])
    likeness = similarity.local_similarities(model.seed_parts, columns, alignment.SEEDED)
    found = alignment._on_pairs(likeness, model.seeds, vectors)
    assert alignment.PAIRS <= len(found) < 1.5 * alignment.PAIRS
    assert set(found[:, alignment.SEED] % 2) == {0, 1}
    for one in alignment._stretched(found, model.seeds, vectors):
        seed, ends = model.seeds[int(one[alignment.SEED])], cluttered[0].contours.ends[int(one[alignment.VECTOR])]
        assert project(alignment.as_homography(one), seed[:4].reshape(2, 2)) == pytest.approx(ends, abs=0.05)


def test_gfs_and_igfs_are_the_papers_and_the_table_finds_nearly_the_same(models, cluttered):
    model, contours, (vectors, columns) = models["car"], cluttered[0].contours, arrays(cluttered[0])
    table = nearest.tabulate(vectors, *contours.size)
    best = alignment.align(model.asked, model.points, model.seeds, model.seed_parts, vectors, columns, table)[0]
    level, opposite = model.seeds[int(best[alignment.SEED]), LEVEL : LEVEL + 2].astype(int).tolist()
    points, homography = model.points[level], alignment.as_homography(best)
    tolerance = alignment.SLACK + agreement.TOLERANCE * np.linalg.det(best[[0, 1, 3, 4]].reshape(2, 2)) ** 0.5
    places = project(homography, points[:, :2])
    directions = project(homography, points[:, :2] + 1e-3 * points[:, 2:4].astype(float)) - places
    expected = np.zeros(len(points))
    for n, (place, direction) in enumerate(zip(places, directions / np.hypot(*directions.T)[:, None])):
        for ends, features in zip(contours.ends, contours.features):
            if (ends.min(axis=0) - tolerance < place).all() and (place < ends.max(axis=0) + tolerance).all():
                against = int(direction @ (ends[1] - ends[0]) < 0)
                value = plain_gfs(
                    model.asked[int(points[n, PART]) + against], place, direction, ends, features, tolerance
                )
                expected[n] = max(
                    expected[n], value * (1 if against == opposite else alignment.TURNED * points[n, RIM])
                )
    carried, values, _, _ = agreement.pair_points(best, opposite, model.asked, points, vectors, columns)
    assert carried == pytest.approx(places, abs=0.01) and values == pytest.approx(expected, abs=0.01)
    assert agreement.igfs(points, values)[0] == pytest.approx(expected.mean(), abs=0.005)
    assert expected.mean() > 0.4 and best[alignment.IGFS] == pytest.approx(expected.mean(), abs=0.08)


def test_colours_and_coverage_are_what_their_definitions_give():
    asked = np.ones((1, 3, LOCAL), np.float32)
    asked[0, 0, 4:] = 200, 178, 128, 100, 128, 98
    values, partners, parts = np.ones(2, np.float32), np.zeros(2, np.int64), np.zeros(2, np.int64)
    for signal, expected in (((200, 178, 128, 100, 128, 98), 1), ((200, 78, 128, 100, 128, 158), -1)):
        columns = np.array([[0, 0, 0, 0, *signal]], np.uint8).T.copy()
        assert agreement.colours(asked, columns, values, partners, parts) == pytest.approx((expected, 1), abs=0.04)
    ends = np.array([[[10, 10], [50, 10]], [[10, 30], [70, 30]], [[200, 0], [200, 90]]], np.float32)
    outline, places = np.array([[0, 0], [99, 0], [99, 99], [0, 99]], np.float32), ends[0].copy()
    covered = agreement.coverage(nearest.global_features(ends), outline, 20.0, places, values / 2, partners)
    assert covered == pytest.approx((0.5, 40 / (40 + 60)))


@settings(max_examples=25)
@given(st.sampled_from(generator.THINGS), st.floats(0.35, 0.9), st.floats(0, 360), seeds)
def test_a_thing_is_found_at_any_angle_and_size_and_no_other_is(models, name, scale, degrees, seed):
    image, (corners,) = on_a_table(seed, (name, (320, 240), scale, degrees), ground=(170, 160, 150))
    for other, model in models.items():
        fits = [fit for fit in match_contours(model, scene_of(image)) if fit.verified]
        assert [fit_of(fit.outline, corners) > 0.8 for fit in fits] == [True] * (other == name)


@pytest.mark.parametrize("ground", [(15, 15, 15), (250, 250, 250), (40, 170, 60)])
def test_the_ground_may_be_another_and_a_part_covered(models, ground):
    image, (corners,) = on_a_table(1, ("mug", (320, 240), 0.8, 0), ground=ground)
    pixels = cv2.rectangle(np.array(image), (150, 290), (280, 400), (90, 90, 160), -1)
    (fit,) = match_contours(models["mug"], scene_of(pixels))
    assert fit.verified and fit_of(fit.outline, corners) > 0.7


def test_each_copy_is_found(models):
    image, corners = on_a_table(2, *(("sign", (120 + 200 * n, 140 + 100 * n), 0.45, 100 * n) for n in range(3)))
    fits = sorted(match_contours(models["sign"], scene_of(image)), key=lambda fit: fit.outline[0, 0])
    assert len(fits) == 3 and all(fit.verified and fit_of(fit.outline, one) > 0.8 for fit, one in zip(fits, corners))


def test_other_colours_and_mirror_images_are_other_things(models):
    pixels = np.asarray(on_a_table(3, ("bolt", (320, 240), 0.7, 20), ground=(235, 235, 235))[0])
    recoloured, mirrored = scene_of(pixels[..., ::-1].copy()), scene_of(pixels[:, ::-1].copy())
    (right,) = match_contours(models["bolt"], scene_of(pixels))
    assert right.verified and match_contours(models["bolt"], recoloured, colour=False)[0].verified
    assert not any(fit.verified for fit in match_contours(models["bolt"], recoloured))
    assert all(fit.support < right.support / 2 for fit in match_contours(models["bolt"], mirrored))


def test_signs_with_one_rim_differ_by_their_symbols():
    signs = {}
    for symbol in "K4S":
        sign = cv2.circle(np.full((360, 360, 3), 150, np.uint8), (180, 180), 150, (210, 30, 30), -1)
        cv2.circle(sign, (180, 180), 118, (245, 245, 245), -1)
        signs[symbol] = cv2.putText(sign, symbol, (125, 235), cv2.FONT_HERSHEY_SIMPLEX, 5, (20, 20, 20), 16)
    for symbol, sign in signs.items():
        scene = scene_of(cv2.resize(np.rot90(sign).copy(), (260, 230), interpolation=cv2.INTER_AREA))
        assert [one for one in signs if match_contours(make_model(signs[one]), scene)[0].verified] == [symbol]


def test_frames_with_other_pictures_are_other_things():
    def framed(seed):
        pixels = np.full((330, 400, 3), 200, np.uint8)
        for inset, colour in ((20, (60, 40, 20)), (36, (235, 230, 220)), (70, (150, 150, 150))):
            cv2.rectangle(pixels, (inset, inset), (400 - inset, 330 - inset), colour, -1)
        shades = np.random.default_rng(seed).uniform(70, 200, (6, 8)).astype(np.float32)
        pixels[74:-74, 74:-74] = cv2.resize(shades, (252, 182), interpolation=cv2.INTER_CUBIC).clip(0, 255)[..., None]
        return pixels

    model = make_model(framed(0))
    assert [match_contours(model, scene_of(framed(seed)))[0].verified for seed in range(4)] == [True] + [False] * 3


def test_a_ring_counts_for_less_than_its_many_vectors(models):
    ring = cv2.circle(np.full((300, 300, 3), 240, np.uint8), (150, 150), 110, (30, 30, 30), 24)
    assert make_model(ring).firmness.max() < 0.03 < 0.1 < models["car"].firmness.min()


def test_the_table_gives_the_lfs_of_the_cells_that_are_read_and_reads_few(models, cluttered):
    model, table = models["car"], make_table(enumerate(scene.contours for scene in cluttered))
    sizes, features = np.diff(table.starts).astype(np.int64), table.columns[:LOCAL].T
    cells = feature_table.cells_of(features)
    assert np.array_equal(cells, np.repeat(np.arange(feature_table.CELLS), sizes))
    read = feature_table._nearest_cells(feature_table._distances(model.seed_parts), sizes, len(features) // 12)
    assert sizes[read[:, 1]].sum() < 0.15 * len(features) * len(model.seeds)
    counts = np.zeros((len(model.seeds), 256), np.int64)
    pairs = feature_table._read(model.seed_parts, model.seeds, read, table.starts, table.columns, counts)
    length = 2 ** (table.columns[-1] / feature_table.LENGTH_STEPS)
    for i in range(0, len(model.seeds), 9):
        own = pairs[(pairs >> 8) & 255 == i]
        fitting = (model.seeds[i, SHORTEST] <= length) & (length <= model.seeds[i, LONGEST])
        assert sorted(own >> 16) == np.flatnonzero(fitting & np.isin(cells, read[read[:, 0] == i, 1])).tolist()
        expected = [255 * plain_lfs(model.seed_parts[i], features[j]) for j in own >> 16]
        assert (own & 255).tolist() == pytest.approx(expected, abs=1.01) and counts[i].sum() == len(own)


@settings(max_examples=20)
@given(seeds)
def test_votes_add_up_where_they_agree_on_an_alignment(seed):
    rng = np.random.default_rng(seed)
    votes, voters = rng.uniform(20, 40, (5, 30)).astype(np.float32), np.sort(rng.integers(8, size=30))
    turns, places, worths = votes[0] + 1j * votes[1], votes[2] + 1j * votes[3], votes[4]
    apart = abs(turns[:, None] - turns) ** 2 / feature_table.SAME_TURN**2
    apart += abs(places[:, None] - places) ** 2 / feature_table.SAME_PLACE**2
    agreeing = worths * np.maximum(1 - apart / abs(turns[:, None]) ** 2, 0)
    aligned = sum(agreeing[:, voters == voter].max(axis=1) for voter in set(voters)).max()
    anywhere = sum(worths[voters == voter].max() for voter in set(voters))
    merits = feature_table._count_votes(votes, voters, np.array([0, 0, 30]))
    assert merits == pytest.approx([0, aligned + feature_table.UNALIGNED * anywhere], rel=1e-4)


@pytest.mark.parametrize("cut", [0, 1, 7])
def test_the_photos_with_the_thing_rank_first_however_they_are_split_into_tables(models, cluttered, cut):
    photos = [(100 + n, scene.contours) for n, scene in enumerate(cluttered)]
    ranked = rank_photos(models["car"], [make_table(photos[:cut]), make_table(photos[cut:])])
    holding = {100 + n for n, scene in enumerate(cluttered) if match_contours(models["car"], scene)}
    assert len(holding) >= 2 and set(ranked[: len(holding)]) == holding
    assert ranked == rank_photos(models["car"], [make_table(photos)])
