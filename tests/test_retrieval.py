from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from visobj_index import Settings
from visobj_index.compiled import LANES
from visobj_index.extraction import extract
from visobj_index.features.keypoints import REACH_STEPS
from visobj_index.photos.decode import decode
from visobj_index.retrieval import inverted_file, segments, vocabulary
from visobj_index.retrieval.candidates import QUERY_BUDGET, Retriever
from visobj_index.retrieval.topology import neighbouring_pairs, pack_places
from visobj_index.scenes import make_scene
from visobj_index.settings import PRESETS


def features(image):
    return extract(decode(image, 1024), Settings())


@pytest.fixture(scope="module")
def photos(scenes):
    return [features(path) for path in scenes]


def segment(photos, numbers, stem=None):
    keypoints = [photos[number].view.keypoints for number in numbers]
    summaries = (
        np.array(numbers),
        np.array([len(one) for one in keypoints]),
        np.array([photos[n].vector for n in numbers]),
    )
    if stem is None:
        return segments.in_memory(summaries, lambda: keypoints)
    segments.write_segment(stem, summaries, lambda: keypoints)
    return segments.open_segment(stem, summaries)


def candidates(retriever, query, before=1000):
    return list(retriever.candidates(query, before))


def test_probes_are_the_nearest_words():
    shipped = vocabulary.shipped()
    points = vocabulary.unit(np.random.default_rng(0).normal(size=(30, len(shipped.rotation))).astype(np.float32))
    for point, probes in zip(points, shipped.probes(points)):
        even, odd = (
            ((point[half::2][: len(centres[0])] - centres) ** 2).sum(axis=1)
            for half, centres in enumerate(shipped.centres)
        )
        distances = (even[:, None] + odd).ravel()
        assert distances[probes[:6]] == pytest.approx(np.sort(distances)[:6], abs=1e-4)
        assert len(set(probes)) == len(probes)


@given(st.integers(0, 2**32), st.integers(0, 40))
def test_the_aggregate_is_vlad(seed, count):
    def unit(vector):
        return vector / (np.linalg.norm(vector) or 1)

    shipped = vocabulary.shipped()
    points = vocabulary.unit(np.random.default_rng(seed).normal(size=(count, len(shipped.rotation))))
    sums = np.zeros(shipped.coarse.shape)
    for point in points[:, : sums.shape[1]]:
        nearest = np.linalg.norm(point - shipped.coarse, axis=1).argmin()
        sums[nearest] += point - shipped.coarse[nearest]
    assert shipped.aggregate(points) == pytest.approx(unit(np.concatenate([*map(unit, sums)])), abs=1e-5)


def test_the_inverted_file_returns_what_a_plain_scan_does(photos):
    query, known = photos[0], photos[1:4]
    lists = inverted_file.InvertedFile([(segment(known, [0, 1, 2]).postings, 3)])
    hits = lists.search(query.view.keypoints.codes[0], query.probes, 2, QUERY_BUDGET)
    expected = []
    for slot, photo in enumerate(one.view.keypoints for one in known[:2]):
        distances = np.bitwise_count(query.view.keypoints.codes[0][:, None] ^ photo.codes[0])
        for i, j in np.argwhere(distances <= inverted_file.MAX_DISTANCE):
            if photo.words[j] in query.probes[i]:
                expected.append((i, slot, pack_places(photo)[j], distances[i, j]))
    assert len(expected) > 200
    assert sorted(zip(*hits)) == sorted(expected)


@settings(max_examples=30)
@given(st.integers(0, 2**32), st.integers(0, 80))
def test_neighbouring_pairs_is_equation_2(seed, count):
    rng = np.random.default_rng(seed)
    photo, points, reach = (
        rng.integers(2, size=count),
        rng.integers(60, size=(2, count, 2)),
        rng.integers(10, 28, (2, count)),
    )
    order = np.lexsort((points[0, :, 1], photo))
    photo, points, reach = photo[order], points[:, order], reach[:, order]
    places = (points[..., 0] | points[..., 1] << 8 | reach << 16).astype(np.uint32)
    squares = ((points[:, :, None] - points[:, None]) ** 2).sum(axis=3)
    neighbours = (squares > 1) & (squares <= 2 ** (2 * reach[..., None] / REACH_STEPS))
    expected = (neighbours[0] & neighbours[1] & (photo[:, None] == photo)).sum(axis=1)
    assert (
        neighbouring_pairs(photo.astype(np.uint32), places[0].copy(), places[1].copy(), False).tolist()
        == expected.tolist()
    )


@pytest.mark.parametrize("agreeing", [False, True])
def test_topology_similarity_ranks_photos_of_the_same_thing_first(scenes, photos, agreeing):
    query = features(make_scene(500, [2]).image)
    ranking = Retriever([segment(photos, range(18))], Settings()).rank(query, 18, 6, QUERY_BUDGET, agreeing)
    assert set(ranking.slots) == {number for number, scene in enumerate(scenes.values()) if 2 in dict(scene.things)}
    assert 1 > ranking.similarity[0] >= ranking.similarity[-1] > 0


def test_candidates_do_not_depend_on_how_photos_are_divided(photos, tmp_path):
    whole = Retriever([segment(photos, range(18))], Settings(m=12))
    parts = [segment(photos, range(7), tmp_path / "a"), segment(photos, range(7, 15), tmp_path / "b")]
    divided = Retriever([*parts, segment(photos, range(15, 18))], Settings(m=12))
    for query in photos:
        assert candidates(whole, query, 16) == candidates(divided, query, 16)
        assert max(candidates(whole, query, 16)) < 16


def test_a_common_object_does_not_take_every_place():
    photos = [features(make_scene(600 + number, [0] if number else [1]).image) for number in range(12)]
    retriever = Retriever([segment(photos, range(12))], Settings(m=3))
    assert 0 in candidates(retriever, features(make_scene(700, [0, 1]).image))


def test_the_forest_finds_a_copy(scenes, photos, tmp_path):
    retriever = Retriever([segment(photos, range(18), tmp_path / "a")], Settings())
    assert retriever.lookalikes(features(list(scenes.values())[11].image.reduce(3)).vector, 18, 1) == [11]


@pytest.mark.parametrize(("known", "m"), [(0, 0), (1, 1), (8, 2), (17, 5)])
def test_the_paper_takes_a_quarter_of_the_known_photos(photos, known, m):
    assert len(candidates(Retriever([segment(photos, range(18))], PRESETS["paper"]), photos[17], known)) == m


@pytest.mark.parametrize("count", [1, 2, 3, 128, 129, 2**13, 2**13 + 1])
def test_each_posting_keeps_its_photo_in_a_segment_of_any_size(photos, count):
    rng, one = np.random.default_rng(count), photos[0].view.keypoints.where(slice(1))
    codes, words = (
        rng.integers(2**64, size=(count, 2, 1), dtype=np.uint64),
        rng.integers(50, size=(count, 1), dtype="u4"),
    )
    summaries = np.arange(count), np.ones(count, np.int64), None
    made = segments.in_memory(summaries, lambda: (replace(one, codes=c, words=w) for c, w in zip(codes, words)))
    lists = inverted_file.InvertedFile([(made.postings, count)])
    hits = lists.search(codes[:, 0, 0].copy(), words, max(count - 1, 1), QUERY_BUDGET)
    exact = hits.distances == 0
    assert sorted(zip(hits.keypoints[exact], hits.slots[exact])) == [(slot, slot) for slot in range(max(count - 1, 1))]


@pytest.mark.parametrize(("budget", "read"), [(1, []), (4, [6]), (5, [5]), (7, [5, 6]), (10, [5, 6, 7])])
def test_a_keypoint_reads_the_nearest_lists_that_fit_its_budget(budget, read):
    lengths, sizes = np.zeros(vocabulary.WORDS, np.uint32), np.array([10])
    lengths[5:8] = 5, 2, 3
    postings = inverted_file.postings_in(np.zeros(inverted_file.bytes_for(sizes), np.uint8), sizes, lengths)
    postings.places[:] = np.repeat([5, 6, 7], lengths[5:8])
    lists = inverted_file.InvertedFile([(postings, 1)])
    assert sorted(set(lists.search(np.zeros(1, np.uint64), np.array([[5, 6, 7]], np.uint32), 1, budget).places)) == read


@pytest.mark.parametrize("count", [1, LANES - 1, LANES, LANES + 1, 3 * LANES])
def test_a_list_is_read_to_its_end_and_no_further(count):
    lengths = np.zeros(vocabulary.WORDS, np.uint32)
    lengths[[5, 6]] = count - count // 3, count // 3
    sizes = np.array([count])
    postings = inverted_file.postings_in(np.zeros(inverted_file.bytes_for(sizes), np.uint8), sizes, lengths)
    postings.places[:] = np.arange(count)
    postings.signatures[:-20] = 2**64 - 1  # so that fewer are near than are kept
    lists = inverted_file.InvertedFile([(postings, 1)])
    hits = lists.search(np.zeros(2, np.uint64), np.array([[5], [6]], np.uint32), 1, count)
    expected = [(int(at >= lengths[5]), at) for at in range(max(0, count - 20), count)]
    assert sorted(zip(hits.keypoints, hits.places)) == expected


@pytest.mark.parametrize("count", [0, 1, 2, 500])
def test_the_hits_are_the_same_on_any_number_of_threads(photos, count):
    lists, query = inverted_file.InvertedFile([(segment(photos, range(18)).postings, 18)]), photos[0]
    asked = query.view.keypoints.codes[0, :count], query.probes[:count], 18, QUERY_BUDGET
    alone, shared = (sorted(zip(*lists.search(*asked, threads))) for threads in (1, 3))
    assert alone == shared and len(alone) >= count
