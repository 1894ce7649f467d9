import csv
import io
import json
import os
import re
import shutil
from pathlib import Path

import networkx
import numpy as np
import pytest
from conftest import query, states, visobj
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from pycocotools import mask
from pycocotools.coco import COCO

from visobj_index import Index, VisobjError
from visobj_index.results import EXPORTS
from visobj_index.text import file_name, write_csv

NAME = '=../<b a="1">&\uffff'


@pytest.fixture
def awkward(index, folder):
    """One object with that name, in files with odd names, one of them twice."""
    (folder / "0.jpg").rename(folder / os.fsdecode(b"<i>\x1b\xe9.jpg"))
    shutil.copy(folder / "1.jpg", folder / "twin.jpg")
    index.add(folder)
    index.name(index.objects()[0].object_id, NAME)
    return index


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_pycocotools_reads_polygons_that_cover_the_true_things(indexed, scenes, tmp_path):
    assert "6 objects and 36 sightings" in visobj("export", indexed, "coco", tmp_path / "a.json").stderr
    coco = COCO(tmp_path / "a.json")
    assert (len(coco.cats), len(coco.imgs), len(coco.anns)) == (6, 18, 36)
    for note in coco.anns.values():
        image, found = coco.imgs[note["image_id"]], coco.annToRLE(note)
        quads = [corners.ravel().tolist() for _, corners in scenes[Path(image["file_name"])].things]
        assert mask.iou([found], mask.frPyObjects(quads, image["height"], image["width"]), [0, 0]).max() > 0.5
        assert coco.annToMask(note).sum() == pytest.approx(note["area"], rel=0.02)
        assert np.allclose(mask.toBbox(found), note["bbox"], atol=4)


def test_graphml_is_the_graph_whose_groups_are_the_objects(indexed, db, tmp_path):
    with Index(shutil.copy(indexed, db)) as index:
        index.hide(6)
        index.export("graphml", tmp_path / "a.graphml")
    graph = networkx.read_graphml(tmp_path / "a.graphml")
    prototypes = set(graph)
    for one, other, weight in list(graph.edges(data="weight")):  # networkx counts each edge once, whatever its weight
        for extra in range(1, weight):
            networkx.add_path(graph, [one, (one, other, extra), other])
    groups = [group & prototypes for group in networkx.k_edge_subgraphs(graph, graph.graph["visobj_k"])]
    assert sorted([graph.nodes[node]["object_id"] for node in group] for group in groups if len(group) > 2) == [
        [n] * 6 for n in range(1, 6)
    ]


def test_names_stay_text_in_every_format(awkward, tmp_path):
    counts = {form: awkward.export(form, tmp_path / form).sightings for form in EXPORTS}
    assert (counts["coco"], counts["csv"], counts["crops"], counts["html"]) == (4, 5, 4, 4)
    assert json.loads((tmp_path / "coco").read_text())["categories"][0]["name"] == NAME
    rows = list(csv.DictReader(io.StringIO((tmp_path / "csv").read_text())))
    assert rows[0]["name"].startswith("'=../") and any(row["path"].endswith(r"<i>\x1b\xe9.jpg") for row in rows)
    labels = dict(networkx.read_graphml(tmp_path / "graphml").nodes("label")).values()
    assert NAME[:-1] + r"\uffff" in labels
    crops = sorted(path.relative_to(tmp_path / "crops").as_posix() for path in (tmp_path / "crops").glob("*/*"))
    assert len(crops) == 4 and all(re.fullmatch(r"1-b-a-1/\d-\w\.jpg", name) for name in crops)
    for page in (tmp_path / "html").glob("*.html"):
        text = page.read_text()
        assert "&lt;b a=" in text and not re.search("<[bi][ >]", text) and str(tmp_path) not in text
        assert all((page.parent / link).is_file() for link in re.findall(r'(?:src|href)="(.*?)"', text))


def test_exports_among_the_photos_are_not_indexed_and_hold_no_gps(awkward, db, folder):
    before = states(db)
    for form in EXPORTS:
        awkward.export(form, folder / form)
    awkward.add()
    assert states(db) == before
    assert {tuple(Image.open(path).getexif().values()) for path in folder.glob("*/*/*.jpg")} == {("visobj-index",)}


def test_nothing_but_an_earlier_export_is_ever_replaced(awkward, db, folder, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    (tmp_path / "link.csv").symlink_to(folder / "1.jpg")
    os.link(folder / "1.jpg", tmp_path / "hard.csv")

    def everything():
        return {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*") if "-shm" not in path.name}

    before = everything()
    for form in EXPORTS:
        for target in (
            folder / "1.jpg",
            folder,
            db,
            *(tmp_path / name for name in ("notes.txt", "link.csv", "hard.csv", "no/such")),
        ):
            with pytest.raises(VisobjError):
                awkward.export(form, target, replace=True)
    assert everything() == before
    for form in EXPORTS:
        awkward.export(form, tmp_path / form)
        with pytest.raises(VisobjError, match="--replace"):
            awkward.export(form, tmp_path / form)
        awkward.name(1, form)
        awkward.export(form, tmp_path / form, replace=True)
    assert [path.name for path in (tmp_path / "crops").glob("[!.]*")] == ["1-crops"]
    mine = shutil.copy(folder / "2.jpg", next((tmp_path / "crops").glob("*/*.jpg")))
    with pytest.raises(VisobjError, match="left alone"):
        awkward.export("crops", tmp_path / "crops", replace=True)
    assert mine.read_bytes() == (folder / "2.jpg").read_bytes()


def test_an_export_that_is_stopped_leaves_nothing_and_one_photo_lost_does_not_stop_it(awkward, db, folder, tmp_path):
    def stop(_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        awkward.export("crops", tmp_path / "out", progress=stop)
    assert not (tmp_path / "out").exists()
    (folder / "3.jpg").unlink()
    said = visobj("export", db, "crops", tmp_path / "out").stderr
    assert "3.jpg: it is offline" in said and "1 object and 3 sightings" in said


def test_a_file_can_go_to_stdout_and_an_empty_index_exports(indexed, index, tmp_path):
    rows = list(csv.DictReader(io.StringIO(visobj("export", indexed, "csv", "-").stdout)))
    assert sorted(row["polygon"].replace(" ", "") for row in rows) == sorted(
        polygon for (polygon,) in query(indexed, "select polygon from visobj_sightings")
    )
    assert [index.export(form, tmp_path / form).objects for form in EXPORTS] == [0] * 5


any_text = st.text(st.characters(exclude_categories=()) | st.sampled_from("=+-@ \t\r\n./\\\",'"), max_size=300)


@given(any_text)
def test_any_text_makes_one_safe_file_name_and_one_harmless_cell(text):
    name = file_name(7, text)
    assert name.partition("-")[0] == "7" and len(name.encode()) <= 80 and not set(name) & set('/\\.:*?"<>| \0\n')
    write_csv(file := io.StringIO(), ["a", "b"], [{"a": text, "b": 1}])
    _, (cell, number) = csv.reader(io.StringIO(file.getvalue().encode().decode()))
    assert number == "1" and not cell.lstrip().startswith(("=", "+", "-", "@"))
