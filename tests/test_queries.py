"""contains, find and enroll."""

import io
import itertools
import json
import math
import os
import shutil
import subprocess
from pathlib import Path

import cv2
import numpy as np
import pytest
from conftest import VISOBJ, members, query, visobj
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageOps
from shapely import Polygon

from visobj_index import EmptyIndex, Index, UnknownObject, UnreadableImage, VisobjError, match
from visobj_index.matching.topological import largest_cyclic_order
from visobj_index.photos.decode import decode
from visobj_index.scenes import make_scene, make_thing


@pytest.fixture
def known(indexed):
    with Index(indexed) as index:
        yield index


def overlap(polygon, corners):
    one, other = Polygon(polygon), Polygon(corners)
    return one.intersection(other).area / one.union(other).area


def box_of(corners):
    return (*corners.min(axis=0), *np.ptp(corners, axis=0))


def showing(scenes, thing):
    return {str(path) for path, scene in scenes.items() if thing in dict(scene.things)}


def object_of(index, scenes, thing):
    (found,) = [
        one.object_id
        for one in index.objects()
        if {seen.path for seen in index.sightings(one.object_id)} == showing(scenes, thing)
    ]
    return found


def on_table(thing, seed):
    scene = make_scene(seed, []).image
    scene.paste(thing, (350, 180))
    return scene


def test_contains_outlines_each_known_object_and_each_copy(known, scenes):
    scene = make_scene(900, [2, 5, 2, 14])
    found = known.contains(scene.image)
    assert len(found) == 3
    for thing, corners in scene.things[:3]:
        (one,) = [one for one in found if overlap(one.polygon, corners) > 0.55]
        assert (one.object_id, one.name) == (object_of(known, scenes, thing), None)
    assert 1 > found[0].score >= found[1].score >= found[2].score > 0.5
    assert known.status().photos == 18


def test_contains_agrees_with_the_sightings_of_an_indexed_photo(known, scenes, indexed):
    path = next(iter(scenes))
    stored = dict(query(indexed, "select object_id, polygon from visobj_sightings where path = ?", str(path)))
    found = known.contains(path)
    assert sorted(one.object_id for one in found) == sorted(stored)
    assert all(overlap(one.polygon, json.loads(stored[one.object_id])) > 0.9 for one in found)


def test_nothing_known_differs_from_too_little_texture(known):
    for ask in (known.contains, known.find):
        unknown, blank = ask(make_scene(901, [14]).image), ask(Image.new("RGB", (800, 600), "grey"))
        assert (unknown, unknown.too_little_texture, blank, blank.too_little_texture) == ([], False, [], True)


@pytest.mark.parametrize("method", ["auto", "geometric", "topological"])
def test_a_box_finds_its_thing_and_not_the_one_beside_it(known, scenes, method):
    scene = make_scene(902, [3, 4])
    hits = known.find(scene.image, box_of(scene.things[0][1]), method=method)
    assert sorted(hit.path for hit in hits) == sorted(showing(scenes, 3))
    assert all(hit.verified and overlap(hit.polygon, dict(scenes[Path(hit.path)].things)[3]) > 0.4 for hit in hits)
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)


def test_limit_counts_photos_and_lookalikes_fill_the_list(known, scenes):
    both = make_scene(903, [0, 1]).image
    assert len({hit.path for hit in known.find(both, limit=2)}) == 2
    assert len(known.find(both, limit=None)) == 12  # a hit for each place
    filled = known.find(make_thing(0), limit=9, verified_only=False)
    assert [(hit.verified, hit.polygon is None) for hit in filled] == [(True, False)] * 6 + [(False, True)] * 3


def test_an_object_as_the_query(known, scenes):
    number = object_of(known, scenes, 2)
    for hits in (known.find(number), known.find(object=str(number))):
        assert sorted(hit.path for hit in hits) == sorted(showing(scenes, 2))


def test_mirror(known, scenes):
    mirrored = ImageOps.mirror(make_thing(2))
    assert known.find(mirrored) == []
    hits = known.find(mirrored, mirror=True)
    assert {hit.path for hit in hits if hit.mirrored} == showing(scenes, 2)


def test_what_was_seen_once_is_found_and_hits_sort_by_date(index, folder, views):
    for number, path in enumerate(sorted(folder.iterdir())):
        os.utime(path, (2e9 - number * 1e6,) * 2)
    index.add(folder, views[9])
    assert [Path(hit.path).name for hit in index.find(views[8])] == ["9.jpg"]
    assert [Path(hit.path).stem for hit in index.find(views[5], sort="date")] == list("3210")
    (folder / "0.jpg").unlink()
    index.add()
    assert sorted(Path(hit.path).stem for hit in index.find(views[5], verified_only=False)) == list("1239")


def test_a_small_box_is_read_at_full_resolution(known, scenes):
    large = make_scene(904, []).image.resize((8000, 6000))
    large.paste(make_thing(2).reduce(2), (5000, 1200))
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    large.transpose(Image.Transpose.ROTATE_90).save(data := io.BytesIO(), "JPEG", exif=exif)
    assert known.find(data.getvalue()) == []
    assert {hit.path for hit in known.find(data.getvalue(), (5000, 1200, 155, 200))} == showing(scenes, 2)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_box_is_in_upright_pixels_whatever_the_orientation(orientation):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    make_thing(2).save(data := io.BytesIO(), "PNG", exif=exif)
    expected = ImageOps.exif_transpose(Image.open(data)).crop((20, 50, 130, 290))
    assert np.array_equal(decode(data.getvalue(), 1024, (20, 50, 110, 240)).pixels, decode(expected, 1024).pixels)


def test_far_views_are_reached_through_near_ones(index, tmp_path):
    """Each view is more tilted than the last, and the query is too far from the end to match it."""
    flat = np.asarray(make_thing(2).resize((900, 760)))
    for number, squeeze in enumerate((0.55, 0.3, 0.17, 0.1)):
        view = np.full((768, 1024, 3), 120, np.uint8)
        view[4:764, 60 : 60 + int(900 * squeeze)] = cv2.resize(
            flat, (int(900 * squeeze), 760), interpolation=cv2.INTER_AREA
        )
        Image.fromarray(view).save(tmp_path / f"{number}.png")
    index.add(tmp_path)
    assert match(flat, tmp_path / "3.png", "auto") == []
    assert [Path(hit.path).stem for hit in index.find(flat)] == list("0123")


def test_colour_parts_lookalikes_but_not_grey_or_tinted_copies(index):
    thing = make_thing(2)
    light, blue, red = thing.convert("YCbCr").split()
    other = Image.merge("YCbCr", (light, ImageOps.invert(blue), ImageOps.invert(red))).convert("RGB")
    index.enroll("original", thing)
    scene = on_table(thing, 905)
    sepia = ImageOps.colorize(scene.convert("L"), "#201000", "#fff0d0", "#a07040")
    cast = Image.fromarray((np.asarray(scene) * [0.65, 0.85, 1.0]).astype(np.uint8))
    for copy in (scene, scene.convert("L"), sepia, cast):
        assert [one.name for one in index.contains(copy)] == ["original"]
    assert index.contains(on_table(other, 906)) == []
    index.enroll("other", other)
    assert [[one.name for one in index.contains(on_table(one, 907))] for one in (thing, other)] == [
        ["original"],
        ["other"],
    ]


def test_a_shared_mark_does_not_earn_a_name(index):
    one, other = make_thing(2), make_thing(8)
    for product in (one, other):
        product.paste(make_thing(5).resize((130, 100)), (20, 20))
    index.enroll("one", one)
    assert match(one, on_table(other, 908))
    assert index.contains(on_table(other, 908)) == []


def test_enrolling_reaches_earlier_and_later_photos_and_outlives_its_file(index, views, db, tmp_path):
    index.add(views[0], views[9])
    make_thing(0).save(example := tmp_path / "example.png")
    enrolled = index.enroll("  the book ", example)
    example.unlink()
    assert (enrolled.name, enrolled.photos) == ("the book", 1)
    for count, view in enumerate(views[1:5], 2):  # on the way it is discovered too, and must stay one object
        index.add(view)
        assert [(one.object_id, one.name, one.photos) for one in index.objects()] == [
            (enrolled.object_id, "the book", count)
        ]
        assert index.check() == []
    assert [row[0] for row in query(db, "select event from visobj_changes")] == ["appeared"] + ["grew"] * 5
    assert query(db, "select count(*) from visobj_photos") == [(6,)]
    before = members(index)
    index.rebuild(settings={"side": 800})
    assert (members(index), index.check(), index.check(repair=True), members(index)) == (before, [], [], before)
    assert len(index.find(object="the book")) == len(index.sightings("the book")) == 5
    index.remove(views[0].parent)
    assert [(one.name, one.photos) for one in index.objects()] == [("the book", 0)]
    assert [one.name for one in index.contains(views[5])] == ["the book"]


def test_enrolling_what_was_discovered_names_it(index, views):
    index.add(views[:4], views[6:])
    before = members(index)
    scene = make_scene(909, [1, 0])
    enrolled = index.enroll("meter", scene.image, box=box_of(scene.things[0][1]))
    assert before[enrolled.object_id] == ["6.jpg", "7.jpg", "8.jpg", "9.jpg"]
    assert (members(index), index.check(), index.status().objects) == (before, [], 2)
    assert {one.name for one in index.contains(scene.image)} == {"meter", None}


def test_several_examples_make_one_object(index, db):
    first = index.enroll("box", make_thing(2), make_thing(2))
    assert index.enroll("box", [make_thing(2), make_thing(5)]) == first
    assert query(db, "select count(*) from visobj_examples") == [(2,)]
    assert [one.name for one in index.contains(make_scene(910, [5, 2]).image)] == ["box", "box"]


def test_each_mistake_names_its_cause(known, index, views):
    for error, cause, call in (
        (VisobjError, "outside the image, which is 720 x 540", lambda: known.find(views[0], (800, 10, 50, 50))),
        (VisobjError, "above 0", lambda: known.find(views[0], (10, 10, 0, 50))),
        (VisobjError, "four numbers", lambda: known.find(views[0], (10, 10))),
        (VisobjError, "no method", lambda: known.find(views[0], method="magic")),
        (VisobjError, "at least 1", lambda: known.find(views[0], limit=0)),
        (UnreadableImage, "not an image", lambda: known.contains(b"text")),
        (UnknownObject, "no object 99", lambda: known.find(99)),
        (EmptyIndex, "is empty", lambda: index.contains(views[0])),
        (EmptyIndex, "no photos", lambda: index.find(views[0])),
        (VisobjError, "too little texture", lambda: index.enroll("wall", Image.new("RGB", (500, 500)))),
        (VisobjError, "one line", lambda: index.enroll("two\nlines", views[0])),
    ):
        with pytest.raises(error, match=cause):
            call()


@given(st.lists(st.floats(-3.1, 3.1), max_size=7, unique_by=lambda angle: round(angle, 3)))
def test_the_largest_cyclic_order_equals_a_search_of_all_subsets(angles):
    def in_order(subset):
        return sum(one > other for one, other in zip(subset, subset[1:] + subset[:1])) <= 1

    chosen = np.empty(len(angles), np.int64)
    size = largest_cyclic_order(np.array(angles, float), chosen)
    assert size == max(n for n in range(len(angles) + 1) if any(map(in_order, itertools.combinations(angles, n))))
    assert in_order([angles[k] for k in sorted(chosen[:size])])


def crumpled(image, phase):
    y, x = np.mgrid[: image.height, : image.width].astype(np.float32)
    maps = x + 24 * np.sin(y / 60 + phase), y + 24 * np.sin(x / 70 + phase)
    return cv2.remap(np.asarray(image), *maps, cv2.INTER_LINEAR)


def test_the_topological_matcher_follows_a_bend(db, tmp_path):
    cloth = make_thing(2).resize((620, 800))
    (bent,) = match(cloth, crumpled(cloth, 0), "topological")
    assert Polygon(bent.polygon_a).area > 0.7 * 620 * 800
    wave = 24 * np.sin(bent.points_b[:, ::-1] / (60, 70))
    assert np.quantile(np.hypot(*(bent.points_b + wave - bent.points_a).T), 0.9) < 5
    for number in range(3):
        Image.fromarray(crumpled(cloth, number * 2 * math.pi / 9)).save(tmp_path / f"{number}.png")
    with Index(db, create=True, settings={"matcher": "topological"}) as index:
        index.add(tmp_path)
        assert [one.photos for one in index.objects()] == [3]


def test_the_commands(db, folder, views, tmp_path):
    name = "=Zähler\u202e"
    assert "outside the image" in visobj("enroll", db, name, views[5], "--box", "900,0,9,9", code=1).stderr
    assert not db.exists()
    make_thing(0).save(tmp_path / "example.png")
    assert json.loads(visobj("enroll", db, name, tmp_path / "example.png", "--json").stdout)[0]["name"] == name
    Image.new("RGB", (99, 99)).save(tmp_path / "blank.png")
    result = visobj(
        "contains", db, views[5], views[9], tmp_path / "blank.png", "gone.jpg", "--csv", "--draw", tmp_path / "c.jpg"
    )
    assert f"{views[5]},1,'=Zähler\\u202e," in result.stdout
    assert all(
        said in result.stderr
        for said in ("9.jpg: no known object", "blank.png: too little texture", "gone.jpg: No such")
    )
    visobj("add", db, folder)
    for asked in (views[5], name, 1):
        rows = json.loads(visobj("find", db, asked, "--json", "--limit", 0, "--draw", tmp_path / "f.png").stdout)
        assert sorted(Path(row["path"]).stem for row in rows) == list("0123")
    assert "no file typo.jpg, and there is no object" in visobj("find", db, "typo.jpg", code=1).stderr
    assert "four numbers" in visobj("find", db, views[5], "--box", "1,2", code=2).stderr
    assert "No photo shows this" in visobj("find", db, views[9]).stderr
    assert Image.open(tmp_path / "c.jpg").width > 1000


def test_the_sql_functions_join_a_users_table(indexed, db, tmp_path):
    shutil.copy(indexed, db)
    make_scene(911, [0, 2]).image.save(shelf := tmp_path / "shelf.jpg")
    query(
        db,
        "create table audits as select ? as shop, ? as photo, ? as data",
        "High Street",
        str(shelf),
        shelf.read_bytes(),
    )

    def sql(text):
        return subprocess.run([VISOBJ.with_name("sqlite-utils"), db, text], capture_output=True, text=True)

    documented = (Path(__file__).parents[1] / "docs" / "sql.md").read_text().split("```sql\n")[-1].split("```")[0]
    assert [row["shop"] for row in json.loads(sql(documented).stdout)] == ["High Street"] * 2
    counts = "select json_array_length(visobj_find(data)) as every, json_array_length(visobj_find(photo, 1)) as few"
    (row,) = json.loads(sql(counts + ", visobj_find(null) as none from audits").stdout)
    assert (row["every"], row["few"] in (1, 2), row["none"]) == (12, True, None)
    assert "cannot read gone.jpg" in sql("select visobj_contains('gone.jpg')").stderr
