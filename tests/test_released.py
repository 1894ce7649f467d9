"""Indexes that earlier releases wrote, of generated photos.

Schema 1: two things, three copies, two names and a missing file.
Schemas 3 to 7: three things, and an edit of each sort. That of 7 is that of 6, migrated by 0.6.1.
"""

import shutil
from pathlib import Path

import pytest
from conftest import members, query

from visobj_index import Index, Settings
from visobj_index.scenes import make_scene


@pytest.fixture
def released(db):
    shutil.copy(Path(__file__).with_name("released") / "schema-1.db", db)
    return db


def test_it_opens_whole_with_its_ids_and_names(released):
    photos = query(released, "select * from visobj_photos")
    with Index(released) as index:
        assert members(index) == {3: ["0.jpg", "1.jpg", "2.jpg"], 2: ["4.jpg", "5.jpg", "6.jpg", "7.jpg"], 5: []}
        assert (index.object("meter").object_id, index.object("poster").object_id) == (2, 5)
        assert index.settings == Settings(regions=600, side=640)
        assert index.check() == []
        assert {found.name for found in index.contains(make_scene(1, [1, 2]).image)} == {"meter", "poster"}
        assert index.name("meter", "gas meter").photos == 4
    assert query(released, "select * from visobj_photos") == photos
    assert query(released, "select event, object_id from visobj_changes order by change_id desc limit 1") == [
        ("went", 1)
    ]


def test_it_takes_new_photos_without_a_rebuild(released, views):
    with Index(released) as index:
        index.add(views[4])
        assert index.object(3).photos == 4 and index.check() == []


@pytest.mark.parametrize("schema", [3, 4, 5, 6, 7])
def test_later_schemas_open_with_their_edits(db, schema):
    shutil.copy(Path(__file__).with_name("released") / f"schema-{schema}.db", db)
    with Index(db) as index:
        assert members(index) == {1: ["0.jpg", "3.jpg", "6.jpg"], 2: ["1.jpg", "4.jpg", "7.jpg"], 6: []}
        assert [(one.object_id, one.photos) for one in index.objects(hidden=True)] == [(3, 3)]
        assert index.object("book").object_id == 1 and index.check() == []
        assert [index.undo().action for _ in range(3)] == ["enroll", "hide", "reject"]
        assert index.object("book").photos == 4 and index.check() == []


def test_the_paper_preset_stays_the_papers(released):
    paper = "'$.m_share', 0.25, '$.colour', json('false'), '$.area_ratio', 0.75"
    query(released, f"update visobj_meta set value = json_set(value, {paper}) where key = 'settings'")
    with Index(released) as index:
        assert (index.settings.rules, index.settings.intersection_ratio, index.settings.min_fragments) == (
            "paper",
            0.75,
            2,
        )
