import csv
import io
import json
import os
import pty
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import VISOBJ, states, visobj
from PIL import Image

from visobj_index.cli import COMMANDS

ROOT = Path(__file__).parents[1]
SQLITE_UTILS = VISOBJ.with_name("sqlite-utils")


def test_the_demo_finds_its_six_things_and_draws_them(tmp_path):
    for _ in range(2):
        assert [row["photos"] for row in json.loads(visobj("demo", "--json", cwd=tmp_path).stdout)] == [6] * 6
    assert min(Image.open(tmp_path / "visobj-demo" / "objects.jpg").size) > 1000


def test_add_counts_aloud_and_goes_on_past_a_bad_file(db, folder):
    (folder / "notes.jpg").write_text("no picture")
    result = visobj("add", db, folder)
    assert result.stdout == ""
    assert "Indexed 4 photos; 1 unreadable" in result.stderr and "1 object in 4 photos" in result.stderr
    assert "notes.jpg: not an image" in visobj("status", db).stdout
    assert json.loads(visobj("status", db, "--json").stdout)["photos"] == 4


def test_rows_come_as_a_table_json_lines_or_csv(indexed):
    for command in (["objects", indexed], ["show", indexed, 1]):
        rows = json.loads(visobj(*command, "--json").stdout)
        assert [json.loads(line) for line in visobj(*command, "--nl").stdout.splitlines()] == rows
        table = list(csv.DictReader(io.StringIO(visobj(*command, "--csv").stdout)))
        assert [list(row) for row in table] == [list(row) for row in rows]
        assert len(visobj(*command).stdout.splitlines()) == len(rows) + 1 == 7
    assert visobj("objects", indexed, "--min-photos", 7, "--json").stdout == "[]\n"


def test_match_prints_fragments_and_draws_them(views, tmp_path):
    (row,) = json.loads(visobj("match", *views[:2], "--json", "--draw", tmp_path / "m.png").stdout)
    assert row["correspondences"] == len(row["points_a"]) == len(row["points_b"]) > 20
    assert Image.open(tmp_path / "m.png").width > 2000
    assert "share no fragment" in visobj("match", views[0], views[9]).stderr


def test_a_sheet_never_overwrites_a_photo_and_is_never_indexed(db, folder):
    visobj("add", db, folder)
    before = (folder / "0.jpg").read_bytes()
    assert "not overwritten" in visobj("show", db, 1, "--sheet", folder / "0.jpg", code=1).stderr
    assert (folder / "0.jpg").read_bytes() == before
    for name in ("sheet.jpg", "sheet.jpg", "sheet.png", "sheet.webp"):
        visobj("show", db, 1, "--sheet", folder / name)
    visobj("add", db)
    assert sorted(states(db)) == ["0.jpg", "1.jpg", "2.jpg", "3.jpg"]


def test_a_files_name_cannot_drive_the_terminal(db, folder):
    (folder / "0.jpg").rename(folder / "\x1b[31m[red]\n.jpg")
    visobj("add", db, folder)
    for form in ([], ["--csv"]):
        assert r"\x1b[31m[red]\n.jpg" in visobj("show", db, 1, *form).stdout


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        (["objects", "typo.db"], 1, "typo.db does not exist"),
        (["add", "new.db", "nowhere"], 1, "nowhere does not exist"),
        (["add", "new.db"], 2, "name the photos"),
        (["add", "new.db", ".", "--set", "k=many"], 2, "k must be a whole number"),
        (["add", "no/such/new.db", "."], 1, "cannot open"),
        (["objects", "new.db", "--json", "--csv"], 2, "choose one"),
        (["match", "a.jpg", "b.jpg"], 1, "cannot read a.jpg"),
        (["remove", "new.db"], 2, "--missing"),
        (["serve", "typo.db"], 1, "typo.db does not exist"),
        (["watch", "new.db", ".", "--port", "0"], 2, "go with --serve"),
        (["export", "typo.db", "csv", "out.csv"], 1, "typo.db does not exist"),
        (["export", "new.db", "pdf", "out.pdf"], 2, "coco"),
    ],
)
def test_mistakes_get_a_message_and_leave_no_file(tmp_path, arguments, code, message):
    assert message in visobj(*arguments, code=code, cwd=tmp_path).stderr
    assert list(tmp_path.iterdir()) == []


def test_the_paper_preset_then_a_conflict_then_a_rebuild(db, folder):
    visobj("add", db, folder, "--preset", "paper")
    assert "detector=harris" in visobj("status", db).stdout
    assert "visobj rebuild" in visobj("add", db, "--set", "k=2", code=1).stderr
    visobj("rebuild", db, "--preset", "default")
    assert len(json.loads(visobj("objects", db, "--json").stdout)) == 1


def test_a_terminal_gets_a_bar_with_a_rate_and_the_time_left(db, tmp_path):
    for number in range(400):
        Image.new("RGB", (300, 300 + number), "teal").save(tmp_path / f"{number}.png")
    ours, theirs = pty.openpty()
    with subprocess.Popen([VISOBJ, "add", db, tmp_path], stderr=theirs, env={**os.environ, "TERM": "xterm"}):
        shown = b""
        while b"The index has" not in shown:
            shown += os.read(ours, 65536)
    assert b"of 400 files" in shown and b" a second, 0:00:" in shown


def test_the_first_compile_is_announced_and_a_warm_start_is_not(views, tmp_path):
    Image.new("RGB", (4, 4)).save(tmp_path / "dot.png")
    cold = {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path)}
    assert "Compiling" in visobj("match", *[tmp_path / "dot.png"] * 2, env=cold).stderr
    assert "Compiling" not in visobj("match", *[tmp_path / "dot.png"] * 2, env=cold).stderr


def test_it_is_a_sqlite_utils_plugin(indexed):
    output = subprocess.check_output([SQLITE_UTILS, "visobj", "objects", indexed, "--json"], text=True)
    assert output == visobj("objects", indexed, "--json").stdout


def loaded_by(code):
    script = f"import sys\n{code}\nprint(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", script], text=True).split())


def test_nothing_heavy_loads_until_a_photo_is_read(indexed, db):
    heavy = {"cv2", "numba", "networkx", "PIL", "rich", "annoy", "watchdog", "jinja2", "starlette", "uvicorn"}
    assert not loaded_by("import sqlite_utils.cli") & {*heavy, "visobj_index.index"}
    assert not loaded_by("from visobj_index.cli import export, objects, serve, show, status, watch") & heavy
    shutil.copy(indexed, db)
    assert (
        not loaded_by(f"from visobj_index import Index; i = Index({str(db)!r}); i.add(); i.objects(); i.status()")
        & heavy
    )


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_an_example_and_is_documented(command):
    assert f"visobj {command}" in visobj(command, "--help").stdout.split("Example:")[1]
    assert f"visobj {command}" in (ROOT / "docs" / "commands.md").read_text()
