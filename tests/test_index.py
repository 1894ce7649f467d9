import json
import os
import shutil
import sqlite3
from pathlib import Path

import pytest
import sqlite_utils
from conftest import members, query, states
from shapely import Polygon

from visobj_index import Index, SettingsConflict, UnknownObject, VisobjError, cache


def test_every_thing_is_one_object_outlined_in_every_photo(scenes, indexed):
    with Index(indexed) as index:
        found = [index.sightings(one.object_id) for one in index.objects()]
        assert index.check() == []
    things = []
    for sightings in found:
        under = []
        for seen in sightings:
            outline = Polygon(seen.polygon)
            common, thing, whole = max(
                (Polygon(corners).intersection(outline).area, thing, Polygon(corners).area)
                for thing, corners in scenes[Path(seen.path)].things
            )
            assert common > 0.85 * outline.area and common > 0.5 * whole
            under.append(thing)
        assert len(under) == 6 and len(set(under)) == 1
        things.append(under[0])
    assert sorted(things) == list(range(6))


def test_the_list_of_objects_has_the_dates_of_the_view(indexed):
    with Index(indexed) as index:
        listed = sorted((one.object_id, one.first_seen, one.last_seen) for one in index.objects(None))
    assert listed and listed == query(indexed, "select object_id, first_seen, last_seen from visobj_objects order by 1")


def test_the_views_need_no_plugin(indexed):
    assert query(indexed, "select count(*), min(width), min(status) from visobj_photos") == [(18, 1024, "indexed")]
    assert query(indexed, "select distinct name, kind, parent_id, photos from visobj_objects") == [
        (None, "object", None, 6)
    ]
    ((path, polygon, score),) = query(indexed, "select path, polygon, score from visobj_sightings limit 1")
    assert os.path.isabs(path) and len(json.loads(polygon)) >= 3 and 0 < score < 1
    assert query(indexed, "select count(*) from visobj_changes where event = 'appeared'") == [(6,)]
    assert (
        query(indexed, "select name from sqlite_master where name not like 'visobj_%' and name not like 'sqlite_%'")
        == []
    )


def dump(db):
    return [query(db, f"select * from visobj_{table}") for table in ("fragments", "regions", "prototypes", "sightings")]


def test_the_result_depends_on_neither_workers_nor_segments(scenes, indexed, db, monkeypatch):
    monkeypatch.setattr(cache, "TAIL", 4)
    with Index(db, create=True) as index:
        index.add(next(iter(scenes)).parent, workers=5)
    assert query(db, "select count(*) from visobj_segments") != [(0,)]
    assert dump(db) == dump(indexed)


def test_one_photo_at_a_time_gives_the_same_fragments_as_one_add(scenes, indexed, db, monkeypatch):
    monkeypatch.setattr(cache, "TAIL", 2)
    for path in scenes:
        with Index(db, create=True) as index:
            index.add(path, workers=1)
    assert dump(db)[0] == dump(indexed)[0]
    assert query(db, "select tier from visobj_segments order by first_photo") == [(1,), (1,), (0,)]
    assert len(list(Path(f"{db}.visobj").glob("*.lists"))) == 3
    with Index(db) as one, Index(indexed) as other:
        assert sorted(members(one).values()) == sorted(members(other).values())


def test_unchanged_files_are_not_read(index, folder):
    index.add(folder)
    status = (folder / "0.jpg").stat()
    (folder / "0.jpg").write_bytes(bytes(status.st_size))
    os.utime(folder / "0.jpg", ns=(status.st_atime_ns, status.st_mtime_ns))
    report = index.add()
    assert (report.unchanged, report.added, report.failed) == (4, 0, [])


def test_a_named_file_does_not_bring_its_neighbours(index, folder, db):
    index.add(folder / "0.jpg")
    index.add()
    assert list(states(db)) == ["0.jpg"]
    assert index.add(folder.parent).added == 3
    assert (index.add(folder).unchanged, index.status().folders) == (4, [str(folder.parent)])


def test_the_users_own_tables_and_connection_are_left_alone(folder, db):
    database = sqlite_utils.Database(db)
    database["notes"].insert({"path": str(folder / "1.jpg"), "note": "mine"})
    database.conn.row_factory = sqlite3.Row
    with Index(database, create=True) as index:
        index.add(folder)
        index.rebuild()
        assert list(database.query("select note from notes join visobj_sightings using (path)")) == [{"note": "mine"}]
        index.remove(folder)
    assert database["notes"].count == 1


def test_an_index_in_memory(folder, monkeypatch):
    monkeypatch.setattr(cache, "TAIL", 2)
    with Index(sqlite_utils.Database(memory=True), create=True) as index:
        index.add(sorted(folder.iterdir()))
        assert [one.photos for one in index.objects()] == [4]


def test_what_cannot_be_opened_is_named(tmp_path, db):
    with pytest.raises(VisobjError, match="does not exist"):
        Index(db)
    assert not db.exists()
    query(db, "create table mine (x)")
    with pytest.raises(VisobjError, match="holds no index"):
        Index(db)
    with pytest.raises(VisobjError, match="is a folder"):
        Index(tmp_path, create=True)
    (tmp_path / "text.db").write_text("not a database, but long enough to have a header" * 9)
    with pytest.raises(VisobjError, match="not a database"):
        Index(tmp_path / "text.db", create=True)


def test_a_database_from_a_newer_release_is_refused(index, db):
    query(db, "update visobj_meta set value = value + 1 where key = 'schema_version'")
    with pytest.raises(VisobjError, match="newer release"):
        Index(db, create=True)


def test_settings_are_stored_and_a_conflict_points_to_rebuild(folder, db):
    with Index(db, create=True, settings={"k": 3}) as index:
        index.add(folder)
    with Index(db) as index:
        assert index.settings.k == 3
    for options in ({"settings": {"k": 2}}, {"preset": "paper"}, {"preset": "default"}):
        with pytest.raises(SettingsConflict, match="visobj rebuild"):
            Index(db, **options)


@pytest.mark.parametrize(
    "settings", [{"k": 0}, {"k": 2.5}, {"k": True}, {"detector": "orb"}, {"area_ratio": float("nan")}, {"x": 1}]
)
def test_a_bad_setting_makes_no_database(db, settings):
    with pytest.raises(VisobjError, match=next(iter(settings))):
        Index(db, create=True, settings=settings)
    assert not db.exists()


def test_old_features_stay_readable_until_a_rebuild(index, folder, db):
    index.add(folder)
    query(db, "update visobj_meta set value = 0 where key = 'vocabulary_version'")
    assert len(index.objects()) == 1
    with pytest.raises(SettingsConflict, match="visobj rebuild"):
        index.add()
    index.rebuild()
    assert index.add().unchanged == 4


def test_rebuild_keeps_the_ids_of_photos_and_objects(index, folder, views, db):
    index.add(views[6:])
    index.add(folder)
    before, photos = members(index), query(db, "select photo_id, path from visobj_photos order by 1")
    report = index.rebuild(settings={"detector": "harris", "seeds": "triangles"})
    assert (report.added, index.settings.detector) == (8, "harris")
    assert members(index) == before and len(before) == 2
    assert query(db, "select photo_id, path from visobj_photos order by 1") == photos
    assert index.check() == []


def test_rebuild_follows_a_move_and_says_what_it_forgets(index, folder, db):
    index.add(folder)
    (folder / "0.jpg").rename(folder / "moved.jpg")
    (folder / "1.jpg").unlink()
    assert index.rebuild().missing == 1
    assert query(db, "select photo_id from visobj_photos order by path") == [(3,), (4,), (1,)]
    assert members(index) == {1: ["2.jpg", "3.jpg", "moved.jpg"]}


def test_an_interrupted_rebuild_changes_nothing(index, folder, db):
    def interrupt(progress):
        if progress.done:
            raise KeyboardInterrupt

    index.add(folder)
    before = dump(db)
    with pytest.raises(KeyboardInterrupt):
        index.rebuild(preset="paper", progress=interrupt)
    assert (dump(db), index.settings.detector, index.check()) == (before, "hessian", [])


def test_rebuild_refuses_to_lose_an_offline_folder(index, folder):
    index.add(folder)
    shutil.move(folder, folder.with_name("unplugged"))
    with pytest.raises(VisobjError, match="is offline"):
        index.rebuild()
    assert len(index.objects()) == 1


@pytest.mark.parametrize("reference", [99, "99", "kettle", "9" * 30, "²", "\udce9"])
def test_an_unknown_object_is_named(indexed, reference):
    with Index(indexed) as index, pytest.raises(UnknownObject, match="there is no object"):
        index.sightings(reference)
