"""The user's word stands, whatever happens to the photos."""

import json
import shutil

import pytest
from conftest import members, query, visobj
from worlds import Desk

from visobj_index import Index, UnknownObject, VisobjError
from visobj_index.scenes import make_thing


@pytest.fixture(scope="module")
def ready(views, tmp_path_factory):
    """Four photos of each of two things, indexed."""
    home = tmp_path_factory.mktemp("ready")
    (home / "photos").mkdir()
    for view in views[:4] + views[6:]:
        shutil.copy(view, home / "photos")
    with Index(home / "photos.db", create=True) as index:
        index.add(home / "photos")
        assert members(index) == {1: names(0, 1, 2, 3), 2: names(6, 7, 8, 9)}
    return home


@pytest.fixture
def index(ready, tmp_path, db):
    shutil.copytree(ready / "photos", tmp_path / "photos")
    shutil.copy(ready / "photos.db", db)
    with Index(db) as index:
        index.relocate(ready / "photos", tmp_path / "photos")
        yield index


def names(*numbers):
    return [f"{number}.jpg" for number in numbers]


def state(index):
    return members(index), {one.object_id: one.name for one in index.objects()}, len(index.objects(hidden=True))


EDITS = {
    "name": (lambda index, _: index.name(1, "book"), {1: names(0, 1, 2, 3), 2: names(6, 7, 8, 9)}),
    "merge": (lambda index, _: index.merge(2, 1), {2: names(0, 1, 2, 3, 6, 7, 8, 9)}),
    "reject": (lambda index, at: index.reject(2, at / "7.jpg"), {1: names(0, 1, 2, 3), 2: names(6, 8, 9)}),
    "hide": (lambda index, _: index.hide(1), {2: names(6, 7, 8, 9)}),
    "split": (
        lambda index, at: index.split(2, at / "8.jpg", 8),
        {1: names(0, 1, 2, 3), 2: names(6, 7), 4: names(8, 9)},
    ),
}


@pytest.mark.parametrize("action", EDITS)
def test_an_edit_outlasts_a_move_a_repair_and_a_rebuild_and_can_be_undone(index, tmp_path, action):
    edit, expected = EDITS[action]
    before = state(index)
    edit(index, tmp_path / "photos")
    edited = state(index)
    assert edited[0] == expected and edited != before
    (tmp_path / "photos" / "below").mkdir()
    (tmp_path / "photos" / "7.jpg").rename(tmp_path / "photos" / "below" / "7.jpg")
    index.add()
    assert index.check() == index.check(repair=True) == [] and state(index) == edited
    index.rebuild(settings={"regions": 1800})
    assert index.check() == [] and state(index) == edited
    assert index.undo().action == action
    assert index.check() == [] and state(index) == before and index.edits() == []


def test_a_name_passes_to_later_photos_and_outlives_those_it_was_given_in(index, tmp_path, views, db):
    index.name(1, "book")
    for view in views[4:6]:
        shutil.copy(view, tmp_path / "photos")
    index.add()
    assert [found.name for found in index.contains(make_thing(0))] == ["book"]
    for name in names(0, 1, 2, 3):
        (tmp_path / "photos" / name).unlink()
    index.add()
    index.remove(missing=True)
    index.rebuild()
    assert query(db, "select object_id, photos from visobj_objects where name = 'book'") == [(1, 2)]


def test_a_rejection_holds_for_copies_and_after_the_photo_was_away(index, tmp_path, views):
    photo = tmp_path / "photos" / "0.jpg"
    copy = photo.with_name("copy.jpg")
    copy.write_bytes(photo.read_bytes() + b"\0")
    index.add()
    index.reject(1, photo)
    assert members(index)[1] == names(1, 2, 3)
    photo.unlink()
    index.add()
    index.remove(missing=True)
    shutil.copy(views[0], photo)
    index.add()
    assert members(index)[1] == names(1, 2, 3) and index.check() == []
    assert index.contains(photo) == []
    assert len(index.find(object=1)) == 3


def test_what_is_hidden_is_in_no_view_and_no_answer(index, db, views):
    index.hide(1)
    assert query(db, "select object_id from visobj_sightings union select object_id from visobj_objects") == [(2,)]
    assert index.contains(views[4]) == [] and index.status().objects == 1
    assert len(index.sightings(1)) == 4
    index.hide(1, False)
    assert [found.object_id for found in index.contains(views[4])] == [1]


def test_an_enrolled_object_can_be_renamed_merged_and_taken_back(index, views):
    before = state(index)
    assert index.enroll("book", make_thing(0)).object_id == 1
    index.name("book", "novel")
    assert index.merge(2, "novel").name == "novel"
    assert [(found.object_id, found.name) for found in index.contains(views[4])] == [(2, "novel")]
    assert [index.undo().action for _ in range(3)] == ["merge", "name", "enroll"]
    assert state(index) == before and index.check() == []
    assert [found.name for found in index.contains(views[4])] == [None]


def test_merging_takes_back_a_split_and_a_split_keeps_a_rejection(index):
    index.reject(2, 5)
    new = index.split(2, 6).object_id
    assert members(index)[new] == names(7)
    assert index.merge(2, new).photos == 3 and index.check() == []


def test_a_name_passes_to_rewritten_files_and_to_photos_that_replace_all(index, tmp_path, views):
    index.name(1, "book")
    index.reject(1, 4)
    for name in names(0, 1, 2, 3):
        with open(tmp_path / "photos" / name, "ab") as file:
            file.write(b"a tag")
    index.add()
    assert members(index)[1] == names(0, 1, 2)
    for name in names(0, 1, 2, 3):
        (tmp_path / "photos" / name).unlink()
    for view in views[4:6]:
        shutil.copy(view, tmp_path / "photos")
    index.add()
    index.undo()
    assert members(index)[index.object("book").object_id] == names(4, 5) and index.check() == []


def test_two_names_never_merge_by_themselves():
    desk = Desk()
    ones, others = desk.clique(3), desk.clique(4)
    desk.index.name(1, "mine")
    desk.index.name(2, "yours")
    nearer_mine = desk.add(*((one, 45) for one in ones), *others)
    nearer_yours = desk.add(*ones, *((other, 45) for other in others))
    assert desk.photos_of_objects() == {1: {*ones, nearer_mine}, 2: {*others, nearer_yours}}
    desk.index.undo()
    assert desk.photos_of_objects() == {1: {*ones, *others, nearer_mine, nearer_yours}}


def test_after_a_split_a_new_photo_goes_to_the_side_that_it_matches_best():
    desk = Desk()
    photos = desk.clique(6)
    new = desk.index.split(1, *photos[:2]).object_id
    late = desk.add((photos[0], 45), *photos[1:])
    assert desk.photos_of_objects() == {1: set(photos[2:]), new: {*photos[:2], late}}


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda index: index.name(2, "book"), "object 1 has that name"),
        (lambda index: index.name(2, "two\nlines"), "one line of text"),
        (lambda index: index.merge(1, "book"), "two different objects"),
        (lambda index: index.split(2, 5, 6, 7, 8), "must leave some"),
        (lambda index: index.reject(2, 5, 6, 7, 8), "hide the object instead"),
        (lambda index: index.reject(2, 1), "no sighting in 1"),
        (lambda index: index.reject(2, 5, at=(0, 0)), "at that point"),
        (lambda index: index.reject(2, "nowhere.jpg"), "not in the index"),
        (lambda index: index.hide(99), "no object 99"),
    ],
)
def test_a_mistaken_edit_says_why_and_changes_nothing(index, edit, message):
    index.name(1, "book")
    before = state(index)
    with pytest.raises(VisobjError, match=message):
        edit(index)
    assert state(index) == before and len(index.edits()) == 1


def test_the_commands(index, db, tmp_path):
    def run(*arguments):
        return json.loads(visobj(arguments[0], db, *arguments[1:], "--json", cwd=tmp_path / "photos").stdout)

    assert run("name", 1, "=book")[0]["name"] == "=book"
    new = run("split", "=book", "0.jpg")[0]["object_id"]
    assert run("merge", 2, new)[0]["photos"] == 5
    assert run("reject", 2, "6.jpg")[0]["photos"] == 4
    assert run("hide", 2)[0]["hidden"] and run("objects", "--hidden")[0]["object_id"] == 2
    assert run("undo")[0]["action"] == "hide"
    assert [edit["action"] for edit in run("undo", "--list")] == ["reject", "merge", "split", "name"]
    for _ in range(4):
        index.undo()
    assert "no edit to undo" in visobj("undo", db, code=1).stderr
    with pytest.raises(UnknownObject):
        index.object("=book")
