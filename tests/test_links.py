import shutil
from itertools import pairwise

import cv2
import numpy as np
import pytest
from conftest import query
from PIL import Image
from worlds import Desk

from visobj_index import Index, VisobjError
from visobj_index.outlines import centre
from visobj_index.scenes import make_thing


def test_the_correspondences_and_the_map_agree_with_the_true_warp(indexed, scenes):
    truth = {str(path): scene.things for path, scene in scenes.items()}
    with Index(indexed) as index:
        a, *others = index.sightings(1)
        for b in others:
            link = index.explain(1, a.photo_id, b.photo_id)
            (step,) = link.steps
            corners = [
                next(quad for _, quad in truth[one.path] if cv2.pointPolygonTest(quad, centre(one.polygon), False) > 0)
                for one in (a, b)
            ]
            assert (link.reason, step.kind) == ("direct", "match") and len(step.points_a) > 20
            for warp in (cv2.getPerspectiveTransform(*corners), np.array(step.homography)):
                landed = cv2.perspectiveTransform(np.array([step.points_a]), warp)[0]
                assert np.median(np.linalg.norm(landed - step.points_b, axis=1)) < 2


def test_far_sightings_are_joined_by_a_chain_and_merged_ones_by_the_edit():
    desk = Desk()
    photos = desk.clique(3)
    for _ in range(7):
        photos.append(desk.add(*photos[-2:]))
    apart = desk.clique(3)
    ids = {min(some): object_id for object_id, some in desk.photos_of_objects().items()}
    link = desk.index.explain(ids[1], photos[0], photos[-1])
    assert link.reason == "chain" and len(link.steps) == 5
    assert (link.steps[0].photo_a, link.steps[-1].photo_b) == (photos[0], photos[-1])
    assert all(one.photo_b == following.photo_a for one, following in pairwise(link.steps))
    for a, b, at, message in (
        (1, apart[0], None, "no sighting in"),
        (1, 1, None, "same"),
        (1, 2, (0, 0), "that point"),
    ):
        with pytest.raises(VisobjError, match=message):
            desk.index.explain(ids[1], a, b, at)
    merged = desk.index.merge(*ids.values())
    link = desk.index.explain(merged.object_id, photos[0], apart[0])
    assert (link.reason, link.steps) == ("merged", [])


def test_a_copy_and_an_enrolment_are_named_as_such(index, db, folder, views):
    Image.open(folder / "0.jpg").save(folder / "copy.png")
    for view in views[6:8]:
        shutil.copy(view, folder)
    index.add(folder)
    ids = {one.path.rpartition("/")[2]: one.photo_id for one in index.photos()}
    (thing,) = index.objects()
    assert [step.kind for step in index.explain(thing.object_id, ids["0.jpg"], ids["copy.png"]).steps] == ["copy"]
    index.enroll("meter", make_thing(1))
    query(db, "delete from visobj_regions where photo_id = ?1 or other_photo = ?1", ids["6.jpg"])  # never matched
    assert index.explain("meter", ids["6.jpg"], ids["7.jpg"]).reason == "enrolled"
