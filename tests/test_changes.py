"""Folders that change between scans."""

import os
import shutil
import tempfile
from pathlib import Path

import pytest
from conftest import members, query, states, visobj
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule, run_state_machine_as_test
from PIL import Image

from visobj_index import Index, VisobjError, cache, crew


@pytest.fixture
def extracted(monkeypatch):
    """The names of the files whose features are extracted from here on."""
    names, read = [], crew.read
    monkeypatch.setattr(crew, "read", lambda path, *rest: names.append(os.path.basename(path)) or read(path, *rest))
    return names


def changes(db):
    return [row[0] for row in query(db, "select event from visobj_changes")]


def test_a_move_a_rename_and_a_copy_extract_nothing_and_change_no_object(index, folder, db, extracted):
    index.add(folder)
    extracted.clear()
    (folder / "trip").mkdir()
    (folder / "0.jpg").rename(folder / "trip" / "renamed.jpg")
    for name in ("1.jpg", "2.jpg", "3.jpg"):
        shutil.copy(folder / name, folder / "trip" / f"copied-{name}")
    (folder / "1.jpg").unlink()
    (folder / "2.jpg").unlink()
    report = index.add()
    assert (report.added, report.recognised, report.missing, extracted) == (0, 4, 0, [])
    assert members(index) == {1: ["3.jpg", "copied-1.jpg", "copied-2.jpg", "copied-3.jpg", "renamed.jpg"]}
    assert (index.objects()[0].photos, changes(db), set(states(db).values())) == (4, ["appeared"], {"indexed"})


def test_deleted_files_leave_at_once_and_come_back_for_free(index, folder, views, db, extracted):
    index.add(folder)
    extracted.clear()
    (folder / "0.jpg").unlink()
    assert index.add().missing == 1
    assert (members(index), states(db)["0.jpg"]) == ({1: ["1.jpg", "2.jpg", "3.jpg"]}, "missing")
    (folder / "1.jpg").unlink()
    index.add()
    assert query(db, "select * from visobj_sightings") == index.objects() == []
    for view in views[:2]:
        shutil.copy(view, folder)
    index.add()
    assert (list(members(index)), extracted) == ([1], [])
    assert changes(db) == ["appeared", "shrank", "went", "appeared"]


def test_an_object_whose_photos_all_went_returns_with_its_id(index, folder, views):
    index.add(folder)
    (folder / "empty").mkdir()
    for view in views[:4]:
        (folder / view.name).unlink()
    assert (index.add().missing, index.objects()) == (4, [])
    for view in views[:4]:
        shutil.copy(view, folder)
    index.add()
    assert list(members(index)) == [1]


def test_files_of_one_size_and_time_that_swap_names(index, folder, views, db, extracted):
    for number, view in enumerate(views[2:]):
        Image.open(view).save(folder / f"{number}.bmp")
        os.utime(folder / f"{number}.bmp", (1e9, 1e9))
    index.add(sorted(folder.glob("*.bmp")))
    before = members(index)
    extracted.clear()
    for old, new in (("0", "spare"), ("7", "0"), ("spare", "7")):
        (folder / f"{old}.bmp").rename(folder / f"{new}.bmp")
    index.add()
    swapped = {"0.bmp": "7.bmp", "7.bmp": "0.bmp"}
    assert members(index) == {
        number: sorted(swapped.get(name, name) for name in names) for number, names in before.items()
    }
    assert (extracted, changes(db)) == ([], ["appeared"] * 2)


def test_a_date_past_what_sqlite_holds(index, folder):
    os.utime(folder / "0.jpg", (1.1e10, 1.1e10))
    assert (index.add(folder).added, index.add().unchanged) == (4, 4)


def test_a_root_keeps_its_rules_inside_a_parent(index, folder, views, db, tmp_path):
    (hidden := tmp_path / ".private").mkdir()
    index.add(hidden)
    index.add(folder, exclude=["4.*"])
    shutil.copy(views[4], tmp_path)
    shutil.copy(views[4], folder)
    index.add(tmp_path)
    shutil.copy(views[5], hidden)
    index.add()
    assert members(index) == {1: [f"{number}.jpg" for number in range(6)]}
    for path in folder.iterdir():
        path.unlink()
    assert [problem.path for problem in index.add().offline] == [str(folder)]
    assert index.objects()[0].photos == 6


def test_a_root_that_became_a_link_is_still_one_folder(index, folder):
    index.add(folder)
    folder.symlink_to(new := folder.rename(folder.with_name("new")))
    assert index.add(folder).unchanged == index.add(new).unchanged == 4
    index.relocate(folder, new)
    assert index.status().folders == [str(new)]


def test_remove_takes_a_files_earlier_content_too(index, folder, views, db):
    index.add(folder)
    shutil.copy(views[9], folder / "0.jpg")
    index.add(exclude=["1.jpg"])
    assert index.remove([folder / "0.jpg", folder / "1.jpg"]).photos == 3
    assert query(db, "select count(*) from visobj_keypoints") == [(2,)]


def test_an_edit_in_place_is_a_new_photo(index, folder, views):
    index.add(folder)
    shutil.copy(views[9], folder / "0.jpg")
    assert index.add().added == 1
    assert members(index) == {1: ["1.jpg", "2.jpg", "3.jpg"]}
    assert index.remove(missing=True).photos == 1


@pytest.mark.parametrize("how", ["absent", "empty"])
def test_an_unplugged_disk_changes_nothing(index, folder, db, how):
    index.add(folder)
    folder.rename(away := folder.with_name("away"))
    if how == "empty":
        folder.mkdir()
    for report in (index.add(), index.add(folder)):
        assert ([problem.path for problem in report.offline], report.missing) == ([str(folder)], 0)
    assert index.remove(missing=True).photos == 0
    assert index.objects()[0].photos == 4
    assert f"offline     {folder}: " in visobj("status", db).stdout
    away.replace(folder)
    assert (index.add().unchanged, index.status().offline) == (4, [])


def as_ordinary_user():
    """Root may read anything, so it gives that right up for the command."""
    if os.geteuid() == 0:
        import ctypes

        for capability in (1, 2):  # DAC_OVERRIDE, DAC_READ_SEARCH
            ctypes.CDLL(None).prctl(24, capability, 0, 0, 0)  # PR_CAPBSET_DROP


def test_what_may_not_be_read_is_kept_and_taken_up_again(folder, db, views):
    (folder / "locked").mkdir()
    (folder / "0.jpg").rename(folder / "locked" / "0.jpg")
    visobj("add", db, folder)
    shutil.copy(views[4], folder)
    for path in (folder / "locked", folder / "4.jpg"):
        path.chmod(0)
    said = visobj("add", db, preexec_fn=as_ordinary_user).stderr
    assert "locked: Permission denied" in said and "4.jpg: Permission denied" in said
    assert (states(db)["0.jpg"], states(db)["4.jpg"]) == ("indexed", "failed")
    for path in (folder / "locked", folder / "4.jpg"):
        path.chmod(0o700)
    assert "Offline" not in visobj("add", db, preexec_fn=as_ordinary_user).stderr
    assert set(states(db).values()) == {"indexed"}


def test_relocate_follows_a_folder(index, folder, tmp_path, db, extracted):
    index.add(folder)
    extracted.clear()
    shutil.copytree(folder, new := tmp_path / "disk" / "pictures", copy_function=shutil.copy)
    shutil.rmtree(folder)
    with pytest.raises(VisobjError, match="holds none of the files"):
        index.relocate(folder, new.parent)
    with pytest.raises(VisobjError, match="not in the index"):
        index.relocate(tmp_path / "unknown", new)
    index.relocate(folder, new)
    assert {Path(seen.path).parent for seen in index.sightings(1)} == {new}
    assert (index.status().folders, extracted, changes(db)) == ([str(new)], [], ["appeared"])
    new.parent.rename(tmp_path / "mount")
    assert "4 unchanged" in visobj("relocate", db, new.parent, tmp_path / "mount").stderr


def test_remove_leaves_no_trace_and_its_space_is_reused(index, folder, db, views, monkeypatch):
    monkeypatch.setattr(cache, "TAIL", 4)
    (folder / "0.jpg").rename(folder / "confidential.jpg")
    index.add(folder)
    ((digest, keypoints),) = query(
        db, "select digest, data from visobj_contents join visobj_keypoints using (photo_id) where photo_id = 4"
    )
    traces = [b"confidential", digest, *(keypoints[start : start + 8] for start in range(0, 800, 8))]

    def left():
        stored = b"".join(
            path.read_bytes()
            for path in [*db.parent.glob("photos.db*"), *db.parent.glob("photos.db.visobj/*")]
            if path.is_file()
        )
        return sum(trace in stored for trace in traces)

    assert left() > 90
    size = db.stat().st_size
    removal = index.remove(folder / "confidential.jpg")
    assert (removal.files, removal.photos, removal.still_there, left()) == (1, 1, 1, 0)
    assert (members(index), index.check()) == ({1: ["1.jpg", "2.jpg", "3.jpg"]}, [])
    index.add()
    assert db.stat().st_size < size + 20_000
    assert "Forgot 4 paths and 4 photos" in visobj("remove", db, folder).stderr
    assert (index.status().folders, list(db.parent.glob("*.visobj/*.lists")), len(list(folder.iterdir()))) == (
        [],
        [],
        4,
    )


@pytest.mark.parametrize(
    "damage",
    [
        "update visobj_prototypes set object_id = null where photo_id = 2",
        "update visobj_prototypes set outline = (select outline from visobj_prototypes where photo_id = 1)",
        "update visobj_places set polygon = '[[0,0],[9,0],[0,9]]' where photo_id = 2",
        "delete from visobj_places",
        "delete from visobj_prototypes where photo_id = 2",
        "update visobj_regions set prototype_id = null where fragment_id = 1",
        "update visobj_contents set present = 0 where photo_id = 2",
        "delete from visobj_identities",
    ],
)
def test_check_finds_damage_and_repair_keeps_the_ids(index, folder, db, damage):
    index.add(folder)
    before = members(index)
    query(db, damage)
    assert index.check()
    assert (index.check(repair=True), members(index)) == ([], before)


def test_check_has_exit_codes(folder, db):
    visobj("add", db, folder)
    query(db, "update visobj_prototypes set object_id = null")
    assert "--repair" in visobj("check", db, code=1).stderr
    visobj("check", db, "--repair")
    visobj("check", db)


def test_any_history_of_a_folder_leaves_a_sound_index(views, monkeypatch):
    monkeypatch.setattr(cache, "TAIL", 3)
    names, photos = (
        st.sampled_from([f"{place}{letter}.jpg" for place in ("", "sub/") for letter in "abcd"]),
        st.sampled_from(views[2:]),
    )

    class Folder(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            self.scratch = tempfile.TemporaryDirectory()
            self.root, self.db = Path(self.scratch.name, "photos"), Path(self.scratch.name, "photos.db")
            (self.root / "sub").mkdir(parents=True)
            self.index, self.files, self.deleted = Index(self.db, create=True), {}, []
            for view in views[3:9]:
                self.add(view.name, view)

        def teardown(self):
            self.index.close()
            self.scratch.cleanup()

        def some_file(self, data):
            return data.draw(st.sampled_from(sorted(self.files)))

        @rule(name=names, photo=photos)
        def add(self, name, photo):
            shutil.copy(photo, self.root / name)
            self.files[name] = photo

        @precondition(lambda self: self.files)
        @rule(data=st.data())
        def delete(self, data):
            (self.root / (name := self.some_file(data))).unlink()
            self.deleted.append((name, self.files.pop(name)))

        @precondition(lambda self: self.files)
        @rule(data=st.data(), to=names)
        def move(self, data, to):
            (self.root / (name := self.some_file(data))).replace(self.root / to)
            self.files[to] = self.files.pop(name)

        @precondition(lambda self: self.deleted)
        @rule()
        def restore(self):
            self.add(*self.deleted.pop())

        @rule()
        def forget_the_missing(self):
            self.index.remove(missing=True)

        @rule()
        def reopen(self):
            self.index.close()
            self.index = Index(self.db)

        @invariant()
        def is_sound_and_equals_the_folder(self):
            self.index.add(self.root)
            assert self.index.check() == []
            rows = query(self.db, "select path from visobj_photos where status = 'indexed'")
            assert {os.path.relpath(path, self.root) for (path,) in rows} == set(self.files)
            seen = [
                len({photo for photo in self.files.values() if (photo in views[:6]) == first})
                for first in (True, False)
            ]
            assert sorted(one.photos for one in self.index.objects()) == sorted(count for count in seen if count >= 3)

    run_state_machine_as_test(Folder, settings=settings(max_examples=10, stateful_step_count=20))
