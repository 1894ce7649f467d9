"""Plain things through the whole index: find, match, enroll and contains, and parts that follow the photos."""

import json
import shutil
from pathlib import Path

import pytest
from conftest import DATASETS, needs_datasets, query, visobj
from PIL import Image, ImageOps
from plain_things import alone, fit_of, generator, on_a_table

from visobj_index import Index, VisobjError, cache, match
from visobj_index.queries import by_contours, find
from visobj_index.scenes import make_scene, make_thing

SHOWN = ("mug", "car", "mug", "sign", "mug", "car")


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    """Each photo's path, with its thing's name and corners."""
    folder, truth = tmp_path_factory.mktemp("tables"), {}
    for n, name in enumerate(SHOWN):
        ground = (90 + 20 * n, 150, 190 - 20 * n)
        image, (corners,) = on_a_table(n, (name, (250 + 25 * n, 240), 0.5 + 0.06 * n, 67 * n), ground=ground)
        image.save(folder / f"{n}.jpg", quality=90)
        truth[folder / f"{n}.jpg"] = name, corners
    return truth


@pytest.fixture(scope="module")
def plain(tables, tmp_path_factory):
    with Index(tmp_path_factory.mktemp("plain") / "plain.db", create=True) as index:
        index.add(next(iter(tables)).parent)
        yield index


@pytest.fixture
def copies(tables, tmp_path):
    return Path(shutil.copytree(next(iter(tables)).parent, tmp_path / "copies"))


@pytest.fixture
def small_segments(monkeypatch):
    """So that six photos lie in a segment and a tail, and the table decides which are matched."""
    monkeypatch.setattr(cache, "TAIL", 4)
    monkeypatch.setattr(by_contours, "FEWEST_MATCHED", 4)
    monkeypatch.setattr(by_contours, "WAVE", 2)


def stems(hits):
    return "".join(sorted(Path(hit.path).stem for hit in hits))


def mugs(index):
    return stems(index.find(*alone("mug"), limit=None, method="contours"))


@pytest.mark.parametrize("method", ["contours", "auto"])
def test_a_plain_thing_is_found_and_outlined_with_or_without_a_box(plain, tables, method):
    image, box = alone("mug")
    for hits in (plain.find(image, box, method=method), plain.find(image, method=method)):
        assert stems(hits) == "024" and [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)
        assert all(hit.verified and fit_of(hit.polygon, tables[Path(hit.path)][1]) > 0.7 for hit in hits)
    assert len(plain.find(image, box, limit=2, method=method)) == 2
    filled = plain.find(image, box, limit=5, method=method, verified_only=False)
    assert [(hit.verified, hit.score > 0) for hit in filled] == [(True, True)] * 3 + [(False, False)] * 2


@pytest.mark.parametrize("method", ["contours", "auto"])
def test_an_absent_thing_differs_from_a_blank_query(plain, method):
    absent, blank = plain.find(*alone("bottle"), method=method), plain.find(Image.new("RGB", (1, 90)), method=method)
    assert (absent, absent.too_little_texture, blank, blank.too_little_texture) == ([], False, [], True)


def test_a_mirrored_plain_thing_is_found_on_request(plain):
    hits = plain.find(ImageOps.mirror(alone("mug")[0]), method="contours", mirror=True)
    assert stems(hits) == "024" and all(hit.mirrored for hit in hits)


def test_a_textured_query_that_keypoints_answer_leaves_contours_out(indexed, monkeypatch):
    monkeypatch.setattr(find, "search", lambda *_: pytest.fail("contours ran"))
    with Index(indexed) as index:
        assert len(index.find(make_thing(2))) == 6


def test_a_discovered_object_is_looked_for_by_its_stored_parts(indexed):
    with Index(indexed) as index:
        number = index.objects()[0].object_id
        seen = {one.path for one in index.sightings(number)}
        assert {hit.path for hit in index.find(number, method="contours")} == seen
        models = find.of_object(index._parts, number, "contours").models
        found = {one.photo_id for one in by_contours.search(index._parts, models[0][0], None, True)[0] if one.verified}
        assert found and found <= {one.photo_id for one in index.sightings(number)}


def test_match_outlines_the_thing_in_both_images_in_either_order(tables, tmp_path):
    image, (x, y, width, height) = alone("car")
    image.save(tmp_path / "car.png")
    path = list(tables)[1]
    (forward,), (backward,) = match(image, path, "contours"), match(path, image, "contours")
    for here, there in ((forward.polygon_a, forward.polygon_b), (backward.polygon_b, backward.polygon_a)):
        assert fit_of(here, (x, y, x + width, y + height)) > 0.6 and fit_of(there, tables[path][1]) > 0.8
    assert forward.points_a.shape == forward.points_b.shape and fit_of(forward.points_b, tables[path][1]) > 0.7
    assert match(image, next(iter(tables)), "contours") == match(Image.new("RGB", (3, 3)), path, "contours") == []
    said = visobj("match", tmp_path / "car.png", path, "--method", "contours", "--json", "--draw", tmp_path / "m.png")
    assert json.loads(said.stdout)[0]["polygon_b"] == forward.polygon_b


def test_the_command_draws_hits_and_lookalikes(plain, tmp_path):
    alone("car")[0].save(tmp_path / "car.png")
    options = "--method", "contours", "--unverified", "--json", "--draw", tmp_path / "hits.png"
    rows = json.loads(visobj("find", plain._store.path, tmp_path / "car.png", *options).stdout)
    assert [row["verified"] for row in rows] == [True] * 2 + [False] * 4 and (tmp_path / "hits.png").exists()


def test_an_enrolled_plain_thing_is_seen_in_earlier_later_and_new_photos(index, tables, db):
    paths, (image, box) = list(tables), alone("mug")
    index.add(paths[:3])
    mug = index.enroll("mug", image, box=box).object_id
    index.add(paths[3:])
    assert stems(index.sightings(mug)) == stems(index.find(mug)) == "024"
    image, corners = on_a_table(9, ("mug", (170, 200), 0.5, 200), ("car", (450, 280), 0.6, 10))
    (found,) = (one for one in index.contains(image) if one.name)
    assert found.name == "mug" and fit_of(found.polygon, corners[0]) > 0.8
    index.rebuild()
    assert stems(index.sightings(mug)) == "024" and mugs(index) == "024" and index.check() == []
    index.undo()
    assert not any(one.name for one in index.contains(image)) and query(db, "select * from visobj_models") == []


def test_of_many_plain_examples_the_promising_are_tried(index, monkeypatch):
    monkeypatch.setattr("visobj_index.recognition.MODELS_TRIED", 2)
    for name in generator.THINGS:
        index.enroll(name, alone(name)[0].reduce(2))
    index.enroll("poster", make_thing(2))
    assert len(index._parts.cache.enrolled(index.settings).plain) == 4
    assert [found.name for found in index.contains(on_a_table(4, ("bottle", (320, 240), 0.7, 140))[0])] == ["bottle"]


def test_parts_follow_deletes_removals_and_a_lost_cache(index, db, copies, small_segments):
    index.add(copies)
    (table,) = Path(f"{db}.visobj").glob("*.table1")
    assert mugs(index) == "024"
    table.write_bytes(b"torn")
    assert mugs(index) == "024"
    (copies / "2.jpg").unlink()
    index.add()
    assert mugs(index) == "04"
    index.remove(copies / "0.jpg", missing=True)
    assert not table.exists() and query(db, "select count(*) from visobj_contours") == [(4,)]
    shutil.rmtree(f"{db}.visobj")
    assert [table.photo_ids.tolist() for table in index._parts.cache.tables()] == [[2, 4], [5, 6]]
    assert mugs(index) == "4" and index.check() == []


def test_check_finds_and_repairs_wrong_parts(index, db, copies, small_segments):
    index.add(copies)
    query(
        db, "update visobj_contours set data = (select data from visobj_contours where photo_id = 2) where photo_id = 4"
    )
    assert "cached segment" in index.check()[0] and index.check(repair=True) == []
    query(db, "insert into visobj_contours select 99, version, data from visobj_contours limit 1")
    assert "belong to no photo" in index.check()[0] and index.check(repair=True) == []
    query(db, "update visobj_contours set data = substr(data, 1, 99) where photo_id = 1")
    assert index.check() == ["the contour parts of photo 1 are damaged"] and index.check(repair=True) == []
    index.add()
    assert mugs(index) == "024"


def test_what_lacks_parts_gets_them_at_the_next_add(index, db, copies, small_segments):
    index.add(copies)
    index.enroll("car", alone("car")[0])
    before = [query(db, f"select * from visobj_{table}") for table in ("contours", "models", "sightings")]
    query(db, "delete from visobj_contours where photo_id > 2")
    query(db, "update visobj_contours set version = 0")
    query(db, "delete from visobj_models")
    with pytest.raises(VisobjError, match="no contours yet"):
        mugs(index)
    with Index(db) as older:
        assert older._parts.cache.enrolled(older.settings).plain == []
        away = copies.rename(copies.with_name("away"))
        older.add()
        assert len(older._parts.cache.enrolled(older.settings).plain) == 1
        away.rename(copies)
        assert older.add().added == 0 and mugs(older) == "024" and older.check() == []
        assert [table.photo_ids.tolist() for table in older._parts.cache.tables()] == [[1, 2, 3, 4], [5, 6]]
    assert [query(db, f"select * from visobj_{table}") for table in ("contours", "sightings")] == before[::2]


def test_enrolling_a_plain_thing_first_traces_the_photos_that_lack_parts(index, db, copies):
    index.add(copies)
    query(db, "delete from visobj_contours")
    assert stems(index.sightings(index.enroll("mug", alone("mug")[0]).object_id)) == "024"


def test_an_index_of_the_first_release_takes_plain_things(db, tables):
    shutil.copy(Path(__file__).parent / "released" / "schema-1.db", db)
    with Index(db) as index:
        assert index.find(*alone("mug")) == []
        index.add(list(tables))
        assert mugs(index) == "024" and index.check() == []
    assert query(db, "select count(*) from visobj_models") == query(db, "select count(*) from visobj_examples")


@needs_datasets
def test_a_real_knife_is_found_on_the_table_and_in_no_unrelated_photo(index):
    truth = json.loads((DATASETS / "plain" / "truth.json").read_text())
    name, asked = next(pair for pair in truth["queries"].items() if pair[1]["things"][0]["label"] == "O3")
    scenes = {name: entry["things"] for name, entry in truth["photos"].items() if entry["things"]}
    chosen = [DATASETS / "plain" / "photos" / name for name in list(scenes)[:8]]
    index.add(chosen, sorted((DATASETS / "unrelated" / "photos").iterdir())[:12])
    knives = {path.name: one["corners"] for path in chosen for one in scenes[path.name] if one["label"] == "O3"}
    hits = index.find(DATASETS / "plain" / "queries" / name, asked["box"], verified_only=False)
    assert {Path(hit.path).name for hit in hits[: len(knives)]} == set(knives)
    assert all(fit_of(hit.polygon, knives[Path(hit.path).name]) > 0.3 for hit in hits[: len(knives)])
    assert hits[0].verified and not any(hit.verified for hit in hits[len(knives) :])


def test_a_busy_image_that_keypoints_do_not_find_is_not_traced(indexed, monkeypatch):
    searches, busy = [], make_scene(900, []).image
    monkeypatch.setattr("visobj_index.queries.find.search", lambda *arguments: searches.append(arguments) or ([], []))
    with Index(indexed) as index:
        assert index.find(busy) == [] and not searches
        index.find(busy, method="contours")
        assert searches
