"""The two sides of one thing, which match each other only where a scene holds the thing in its place."""

import numpy as np
import pytest
from conftest import members, query
from pictures import put, save, table, viewed
from PIL import Image

from visobj_index.scenes import _shapes

PLACES = [(130, 150), (400, 160), (660, 170), (150, 440), (420, 430), (670, 440), (280, 300), (540, 300)]


def face(number):
    """Both have the same colours, in other shapes."""
    light = np.asarray(_shapes(np.random.default_rng([30, number]), (220, 300), 300, 36).convert("L"), float)
    return Image.fromarray((light[..., None] * (1, 0.45, 0.4)).astype(np.uint8))


def shots(folder, name, things):
    return save(folder, [viewed(put(table(1), one, at, 210), sum(at), 0.004) for one, at in things], name=name)


@pytest.fixture
def sides(index, tmp_path):
    """The folder, with each side indexed as an object."""
    folder = tmp_path / "sides"
    shots(folder, "a", [(face(0), at) for at in PLACES[:4]])
    shots(folder, "b", [(face(1), at) for at in PLACES[4:]])
    index.add(folder)
    assert sorted(map(len, members(index).values())) == [4, 4]
    return folder


def turn(index, folder):
    """Where the front stood, the back with a strip of the front still showing."""
    turned = face(1)
    turned.paste(face(0).crop((0, 0, 60, 300)))
    (name,) = shots(folder, "c", [(turned, PLACES[0])])
    index.add(folder)
    return folder / name


def test_a_thing_turned_in_its_place_joins_its_sides_until_that_photo_goes(index, db, sides):
    front, back = sorted(members(index), key=members(index).get)
    path = turn(index, sides)
    assert [(one.object_id, one.photos) for one in index.objects()] == [(front, 9)]
    assert index.object(back).object_id == front and index.check() == []
    assert ("merged", back, front) in query(db, "select event, object_id, other_object_id from visobj_changes")
    path.unlink()
    index.add()
    assert {one.object_id: one.photos for one in index.objects()} == {front: 4, back: 4} and index.check() == []


def test_two_things_seen_side_by_side_are_not_faces(index, sides):
    turn(index, sides)
    both = [put(put(table(1), face(0), (150 + 90 * n, 300), 210), face(1), (640, 200 + 99 * n), 210) for n in range(3)]
    save(sides, both, name="d")
    index.add(sides)
    assert sorted(one.photos for one in index.objects()) == [7, 8] and index.check() == []


def test_edits_take_the_whole_thing_and_can_part_its_faces(index, sides):
    path = turn(index, sides)
    (can,) = index.objects()
    assert index.name(can.object_id, "can").photos == 9 and index.check() == []
    index.undo()
    assert [(one.object_id, one.photos) for one in index.objects()] == [(can.object_id, 9)] and index.check() == []
    assert index.split(can.object_id, path, *sides.glob("b-*")).photos == 5
    index.rebuild()
    assert sorted(one.photos for one in index.objects()) == [4, 5] and index.check() == []
