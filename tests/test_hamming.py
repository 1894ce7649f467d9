import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from visobj_index.matching.hamming import MAX_DISTANCE, TILE, nearest_both_ways


def codes_of(bits):
    return np.ascontiguousarray(np.packbits(bits, axis=1).view(np.uint64).T)


def first_nearest(distances):
    return [int(row.argmin()) if (row <= MAX_DISTANCE).any() else -1 for row in distances]


SIZES = st.integers(0, 3 * TILE) | st.sampled_from([0, 1, TILE // 2, TILE - 1, TILE, TILE + 1])


@given(st.integers(0, 2**32), SIZES, SIZES, st.sampled_from([0, 0.01, 0.13, 0.2, 0.5]), st.sampled_from([0.3, 1]))
def test_the_nearest_are_those_of_a_full_comparison(seed, count_a, count_b, noise, focused):
    rng = np.random.default_rng(seed)
    patterns = rng.random((3, 128)) < 0.5
    patterns = np.vstack([patterns, ~patterns])  # so that all 128 bits can differ
    a, b = (patterns[rng.integers(6, size=count)] ^ (rng.random((count, 128)) < noise) for count in (count_a, count_b))
    focus = np.flatnonzero(rng.random(count_a) < focused)
    distances = (a[focus, None] != b).sum(axis=2)
    of_a, of_b = nearest_both_ways(codes_of(a), codes_of(b), focus)
    assert of_a.tolist() == first_nearest(distances)
    assert of_b.tolist() == first_nearest(distances.T)


@pytest.mark.parametrize(("differing", "nearest"), [(MAX_DISTANCE, 0), (MAX_DISTANCE + 1, -1), (128, -1)])
def test_a_code_beyond_the_limit_is_not_near(differing, nearest):
    a, b = (codes_of(np.arange(128)[None] < count) for count in (0, differing))
    assert [found.tolist() for found in nearest_both_ways(a, b, np.arange(1))] == [[nearest], [nearest]]
