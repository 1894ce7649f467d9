"""What people would call one thing, on generated photos."""

from pathlib import Path

import numpy as np
import pytest
from conftest import members
from pictures import building, carton, mark, put, receipt, save, somewhere, stamped, table, viewed
from PIL import Image, ImageOps
from shapely import Polygon

from visobj_index.scenes import make_thing


@pytest.fixture
def photos(tmp_path):
    return tmp_path / "pictures"


def seen(index, kind="object"):
    """The names of the files of each object of a kind."""
    found = (index.sightings(one.object_id) for one in index.objects(kind))
    return sorted(sorted(Path(one.path).name for one in sightings) for sightings in found)


def test_copies_are_one_witness_and_all_are_sightings(index, photos):
    first = somewhere(0, 0)
    copies = [first, first.resize((400, 300)), first.transpose(Image.Transpose.ROTATE_90), ImageOps.grayscale(first)]
    names = save(photos, copies, name="copy") + save(photos, [somewhere(1, 0)], name="second")
    index.add(photos)
    assert index.objects(None) == []
    names += save(photos, [somewhere(2, 0)], name="third")
    index.add(photos)
    assert seen(index) == [names] and index.objects()[0].occasions == 3
    (photos / names[0]).unlink()
    index.add()
    assert seen(index) == [names[1:]] and index.check() == []


@pytest.mark.parametrize(("seconds", "objects"), [(1, 0), (None, 0), (30 * 86400, 1)])
def test_a_burst_is_one_witness_but_a_meter_read_monthly_is_an_object(index, photos, seconds, objects):
    wall = put(table(0), 1, (400, 300), 330)
    save(photos, [viewed(wall, number, 0.015) for number in range(4)], seconds)
    index.add(photos)
    assert [(one.kind, one.photos) for one in index.objects(None)] == [("object", 4)] * objects


def test_a_slow_pan_is_not_one_witness(index, photos):
    wall = table(0, (1300, 600))
    save(photos, [wall.crop((30 * step, 0, 800 + 30 * step, 600)) for step in range(11)], seconds=1)
    index.add(photos)
    assert [one.photos for one in index.objects()] == [11]


@pytest.mark.parametrize(
    "stamp",
    [
        lambda image, _: stamped(image, "SHOT ON QX9 CAMERA", (0.97, 0.96), 34, "rd"),
        lambda image, _: stamped(image, "STOCK PHOTO\nproof © agency", (0.5, 0.5), 70, "mm", opacity=170),
        lambda image, n: stamped(image, f"2021/{n + 3:02}/{n * 7 % 28 + 1:02} 1{n}:4{n}", (0.97, 0.96), 40, "rd"),
    ],
    ids=["corner", "centred", "date"],
)
def test_a_stamp_is_an_overlay_and_joins_nothing(index, photos, stamp):
    images = [somewhere(n, n // 3) for n in range(6)] + [table(n, (600, 800)) for n in range(6, 9)]
    names = save(photos, [stamp(image, n) for n, image in enumerate(images)])
    index.add(photos)
    assert seen(index) == [names[:3], names[3:6]]
    assert max(one.photos for one in index.objects("overlay")) >= 3
    assert index.contains(stamp(table(20), 3)) == []


def test_things_that_stood_together_part_once_a_photo_shows_them_apart(index, photos):
    pair = Image.new("RGBA", (640, 400))
    pair = put(put(pair, 0, (155, 200), 400), 2, (480, 200), 400)
    together = save(photos, [somewhere(n, pair, 270) for n in range(3)])
    index.add(photos)
    assert seen(index) == [together]
    (both,) = index.objects()
    apart = save(photos, [put(put(table(5), 0, (620, 380), 280, 70), 2, (190, 220), 280, -40)], name="z")
    index.add(photos)
    assert seen(index) == [together + apart] * 2
    assert index.object(both.object_id).kind == "group"
    assert {one.parent_id for one in index.objects()} == {both.object_id}
    index.enroll("book", make_thing(0))
    index.hide(both.object_id)
    (photos / together[0]).unlink()
    index.add()
    assert seen(index) == [together[1:] + apart] * 2
    assert index.check() == []


@pytest.mark.parametrize("shake", [0, 0.15])
def test_a_desk_on_which_a_thing_moves_is_a_group(index, photos, shake):
    places = [(220, 200), (560, 230), (400, 400), (230, 390), (570, 400)]
    names = save(photos, [viewed(put(table(0), 0, at, 210, 50 * n), n, shake) for n, at in enumerate(places)])
    index.add(photos)
    assert seen(index) == seen(index, "group") == [names]
    assert all(Polygon(one.polygon).area < 50_000 for one in index.sightings(index.objects()[0].object_id))


def test_things_shot_in_turn_on_one_backdrop_are_each_an_object(index, photos):
    shots = [put(table(3), 10 + n // 4, (400, 300), 300, n % 4 * 25 - 35) for n in range(8)]
    names = save(photos, [viewed(shot, n, 0.003) for n, shot in enumerate(shots)], seconds=60)
    index.add(photos)
    assert seen(index) == [names[:4], names[4:]]


def test_crops_of_one_shot_are_one_witness(index, photos):
    shot = somewhere(0, 0)
    save(photos, [shot, shot.crop((100, 60, 700, 520)), shot.crop((150, 90, 650, 560))], seconds=0)
    index.add(photos)
    assert index.objects(None) == []


def test_a_thing_is_found_inside_a_match_of_the_whole_scene(index, photos):
    desk = put(table(0), 0, (420, 300), 130, 10)
    names = save(photos, [somewhere(n, 0) for n in (1, 2, 3)] + [viewed(desk, n, 0.25) for n in range(4)])
    index.add(photos)
    assert seen(index) == [names]


@pytest.mark.parametrize("alone", [0, 3])
def test_a_brand_mark_joins_no_products(index, photos, alone):
    names = save(photos, [somewhere(n, carton(n // 4, 0), 330) for n in range(12)])
    logos = save(photos, [somewhere(20 + n, mark(0), 130) for n in range(alone)], name="z")
    index.add(photos)
    products = [names[:4], names[4:8], names[8:]]
    if alone:
        assert seen(index) == sorted([*products, names + logos])
    else:
        assert seen(index) == products and seen(index, "part") == [names]
        assert index.objects("part")[0].parent_id in members(index)


def test_each_shops_letterhead_is_an_object_and_stock_phrases_join_none(index, photos):
    shops = [save(photos, [receipt(shop, n) for n in range(5)], name=f"shop{shop}") for shop in range(3)]
    index.add(photos)
    assert seen(index) == shops


def test_like_windows_join_no_buildings(index, photos):
    views = [
        [viewed(put(table(n + 9 * one), building(one), (400, 300), 440), n + 9 * one, 0.2) for n in range(4)]
        for one in range(3)
    ]
    buildings = [save(photos, some, name=f"house{one}") for one, some in enumerate(views)]
    index.add(photos)
    assert seen(index) == buildings


def test_an_outline_takes_in_what_other_views_show(index, photos):
    dim = put(table(0), 2, (400, 300), 400)
    glare = np.asarray(dim).astype(float)
    glare[330:] = 235 + glare[330:] / 255 * 4
    save(photos, [Image.fromarray(glare.astype(np.uint8)), *(somewhere(n, 2, 330) for n in range(1, 5))])
    index.add(photos)
    (one,) = index.objects()
    outline = next(Polygon(seen.polygon) for seen in index.sightings(one.object_id) if seen.photo_id == 1)
    assert outline.area > 0.75 * 310 * 400


def test_the_most_telling_come_first_with_a_whole_view_as_cover(index, photos):
    desk = put(table(0), 0, (400, 300), 300)
    save(photos, [viewed(desk, n, 0.3) for n in range(6)], seconds=3600, name="desk")
    about = [put(table(9), 2, (760, 300), 420), somewhere(1, 2, 150), somewhere(2, 2, 330), somewhere(3, 2, 170)]
    names = save(photos, about, seconds=86400, name="about")
    index.add(photos)
    first, second = index.objects()
    assert (first.photos, first.occasions, second.photos, second.occasions) == (4, 4, 6, 1)
    (cover,) = (one for one in index.sightings(first.object_id) if one.photo_id == first.cover_photo_id)
    assert (Path(cover.path).name, cover.polygon) == (names[2], first.cover_polygon)


def test_small_things_of_one_design_stay_apart(index, photos):
    meters = (1, 7, 13, 19, 25, 31)
    names = save(photos, [somewhere(n, meters[n // 4], 150) for n in range(24)])
    index.add(photos)
    assert seen(index) == [names[first : first + 4] for first in range(0, 24, 4)]


def test_things_of_one_design_that_are_each_seen_once_make_no_object_and_join_none(index, photos):
    recurring = [somewhere(n, 1 + 6 * (n // 4), 135) for n in range(12)]
    names = save(photos, recurring + [somewhere(n, 1 + 6 * n, 230) for n in range(12, 26)])
    index.add(photos)
    assert seen(index) == [names[first : first + 4] for first in range(0, 12, 4)]
