import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from visobj_index.packing import leading, pack, unpack
from visobj_index.store.fragments import pairs_bytes, pairs_from


@given(st.lists(st.tuples(st.integers(0, 255), st.integers(0, 2**32 - 1))))
def test_columns_come_back_writable(rows):
    columns = [np.array([row[n] for row in rows], dtype) for n, dtype in enumerate(("u1", "<u4"))]
    again = unpack(pack(*columns), "u1", "<u4")
    assert all(np.array_equal(one, other) and other.flags.writeable for one, other in zip(columns, again))
    assert np.array_equal(leading(pack(*columns[::-1]), len(rows), "<u2"), columns[1] % 2**16)


@given(st.lists(st.tuples(st.integers(0, 15_999), st.integers(0, 15_999)), min_size=1))
def test_inliers_come_back_from_either_side(rows):
    pairs = np.array(rows)
    assert np.array_equal(pairs_from(pairs_bytes(pairs), 0), pairs)
    assert np.array_equal(pairs_from(pairs_bytes(pairs), 1), pairs[:, ::-1])


def test_the_inliers_of_a_copy_take_little_room():
    pairs = np.repeat(np.flatnonzero(np.random.default_rng(0).random(2500) < 0.8)[:, None], 2, axis=1)
    assert len(pairs_bytes(pairs)) < len(pairs)
