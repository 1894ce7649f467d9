"""Kills, full disks, torn caches and other writers."""

import os
import random
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from conftest import VISOBJ, members, query, states, until, visobj

from visobj_index import Index, cache, versions
from visobj_index.photos.crashes import CrashGuard
from visobj_index.scenes import make_scene


@pytest.fixture(scope="module")
def many(tmp_path_factory):
    """Enough small photos to fill a segment."""
    folder = tmp_path_factory.mktemp("many")
    for number in range(150):
        make_scene(1000 + number, [number % 30], (360, 270)).image.save(folder / f"{number:03}.jpg", quality=90)
    return folder


def count(db):
    tables = db.exists() and query(db, "select 1 from sqlite_master where name = 'visobj_photos'")
    return query(db, "select count(*) from visobj_photos")[0][0] if tables else 0


def test_random_kills_lose_nothing_and_blame_no_file(many, db, tmp_path):
    rng = random.Random(0)
    for _ in range(4):
        before = count(db)
        with subprocess.Popen([VISOBJ, "add", db, many], stderr=subprocess.DEVNULL) as process:
            until(lambda: count(db) > before or process.poll() is not None)  # noqa: B023
            time.sleep(rng.uniform(0, 0.4))
            process.kill()
        with Index(db) as index:
            assert index.check() == []
    visobj("add", db)
    with Index(db) as index, Index(tmp_path / "undisturbed.db", create=True) as undisturbed:
        undisturbed.add(many)
        assert (index.status().photos, index.status().failed) == (150, [])
        assert members(index) == members(undisturbed) != {}


def test_a_run_that_resumes_takes_the_same_batches(many, db, tmp_path):
    def stop(progress):
        if progress.done:
            raise KeyboardInterrupt

    ends = set()
    with Index(db, create=True) as index, Index(tmp_path / "undisturbed.db", create=True) as undisturbed:
        undisturbed.add(many, progress=lambda progress: ends.add(progress.done))
        assert ends > {0, 16, 150} and any(end % 16 for end in ends - {150})  # some batches were larger
        for end in sorted(ends - {0}):
            with pytest.raises(KeyboardInterrupt):
                index.add(many, progress=stop)
            assert count(db) == end
        assert members(index) == members(undisturbed)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_it_within_two_seconds(many, db, number):
    with subprocess.Popen([VISOBJ, "add", db, many], stderr=subprocess.PIPE, text=True) as process:
        until(lambda: count(db))
        process.send_signal(number)
        assert process.wait(2) == 128 + number
        assert process.stderr.read() == "Stopped. What was finished is kept.\n"
    assert "abruptly" not in visobj("add", db).stderr
    assert count(db) == 150


def test_a_read_that_starts_while_the_run_stops_accuses_no_file(index, db):
    guard = CrashGuard(index._parts.workspace)
    guard.withdraw()
    with guard.reading(b"/photo.jpg"):
        assert [marker.read_bytes() for marker in Path(f"{db}.visobj").glob("*.reading")] == [b""]


def test_a_disk_that_fills_gives_a_message_and_the_next_run_goes_on(many, db):
    def limit():  # writes past this size fail, as they do on a full disk
        resource.setrlimit(resource.RLIMIT_FSIZE, (2_500_000, 2_500_000))

    assert "Error: cannot" in visobj("add", db, many, code=1, preexec_fn=limit).stderr
    assert 0 < count(db) < 150
    visobj("add", db)
    visobj("check", db)
    assert count(db) == 150


def test_the_file_that_crashes_the_decoder_is_blamed_alone(folder, db, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(
        "import os, time, PIL.Image\n"
        "real = PIL.Image.open\n"
        "def fragile(file, *rest, **options):\n"
        "    time.sleep(0.3)\n"  # so that innocent files are in flight too
        "    if file.name.endswith('/0.jpg'): os.abort()\n"
        "    time.sleep(0.3)\n"
        "    return real(file, *rest, **options)\n"
        "PIL.Image.open = fragile\n"
    )
    fragile = {"env": {**os.environ, "PYTHONPATH": str(tmp_path)}, "cwd": tmp_path}
    visobj("add", db, folder, "--workers", 3, code=-signal.SIGABRT, **fragile)
    assert len(list(Path(f"{db}.visobj").glob("*.reading"))) > 1
    assert "0.jpg: it crashes the decoder" in visobj("add", db, **fragile).stderr
    assert states(db) == {"0.jpg": "failed", "1.jpg": "indexed", "2.jpg": "indexed", "3.jpg": "indexed"}
    assert "3 unchanged; 1 unreadable" in visobj("add", db, **fragile).stderr


def overwrite(path):
    with path.open("r+b") as file:
        file.write(b"\xff" * path.stat().st_size)


@pytest.mark.parametrize(
    "harm",
    [
        shutil.rmtree,
        lambda folder: [os.truncate(path, 100) for path in folder.glob("*.lists")],
        lambda folder: [overwrite(path) for path in folder.glob("*.lists")],
        lambda folder: [overwrite(path) for path in folder.glob("*.forest")],
        lambda folder: [path.unlink() for path in folder.glob("*.seal")],
    ],
)
def test_a_harmed_cache_rebuilds_itself_without_the_photos(index, folder, views, db, monkeypatch, harm):
    monkeypatch.setattr(cache, "TAIL", 4)
    index.add(folder)
    index.add(views[4])
    folder.rename(folder.with_name("unplugged"))
    time.sleep(0.02)  # file times are coarse
    harm(Path(f"{db}.visobj"))
    index.add(views[5])
    assert query(db, "select count(distinct other_photo) from visobj_regions where photo_id = 6") == [(5,)]
    assert index.check() == []


def test_segments_of_another_format_are_made_again_in_their_place(index, folder, views, db, monkeypatch):
    monkeypatch.setattr(cache, "TAIL", 4)
    with monkeypatch.context() as earlier:
        earlier.setattr(versions, "SEGMENTS", 1)
        index.add(folder)
    (lists,) = Path(f"{db}.visobj").glob("*.lists")
    before = lists.stat().st_ino
    index.add(views[4])
    assert [path.stat().st_ino != before for path in lists.parent.glob("*.lists")] == [True]
    assert index.check() == []


def test_a_copy_of_the_database_is_a_whole_backup_even_beside_a_newer_cache(folder, views, db, tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "TAIL", 2)
    with Index(db, create=True) as index:
        index.add(folder)
        shutil.copy(db, tmp_path / "backup")
        index.add(views[6:])
        index.remove(folder / "0.jpg")
    shutil.copy(tmp_path / "backup", db)
    with Index(db) as index:
        index.add(views[4:6])
        assert (members(index), index.check()) == ({1: [f"{number}.jpg" for number in range(6)]}, [])


def test_writers_take_turns_while_a_reader_sees_photos_arrive(many, db, tmp_path):
    paths = sorted(many.iterdir())
    writers = [
        subprocess.Popen([VISOBJ, "add", db, *part], stderr=subprocess.PIPE, text=True)
        for part in (paths[:90], paths[:59:-1])
    ]
    seen = {until(lambda: count(db))}
    with Index(db) as index:
        while any(writer.poll() is None for writer in writers):
            seen.add(index.status().photos)
            index.objects()
            query(db, "create table if not exists mine (x)")
            query(db, "insert into mine values (1)")
            time.sleep(0.1)
        assert [(writer.returncode, "locked" in writer.stderr.read()) for writer in writers] == [(0, False)] * 2
        assert len(seen) > 3 and index.status().photos == 150 and index.check() == []
