"""The real command, watching a real folder."""

import errno
import json
import os
import shutil
import signal
import subprocess
import threading
import time
from pathlib import Path

import pytest
from conftest import VISOBJ, query, states, until, visobj
from PIL import Image
from watchdog.observers import inotify_c

from visobj_index import Index
from visobj_index import watch as watching


class Watch:
    def __init__(self, db, *arguments):
        self.db, self.events = db, []
        self.process = subprocess.Popen(
            [VISOBJ, "watch", db, *arguments, "--nl"], stdout=subprocess.PIPE, stderr=subprocess.PIPE
        )
        threading.Thread(
            target=lambda: [self.events.append(json.loads(line)) for line in self.process.stdout], daemon=True
        ).start()
        self.expect("ready")

    def expect(self, name):
        """The first such event that has not been expected before."""
        event = until(lambda: next((event for event in self.events if event["event"] == name), None), 120)
        self.events.remove(event)
        return event

    def shows(self, *names):
        """Wait until object 1 is seen in just these files."""
        sql = "select path from visobj_sightings where object_id = 1"
        until(lambda: sorted(Path(path).stem for (path,) in query(self.db, sql)) == sorted(names), 20)

    def cpu_seconds(self):
        tasks = Path(f"/proc/{self.process.pid}/task").glob("*/schedstat")
        return sum(int(task.read_text().split()[0]) for task in tasks) / 1e9

    def stop(self, number=signal.SIGTERM):
        self.process.send_signal(number)
        assert self.process.wait(2) == 0
        assert b"Traceback" not in self.process.stderr.read()


@pytest.fixture
def start(db):
    started = []
    yield lambda *arguments: started.append(Watch(db, *arguments)) or started[-1]
    for watch in started:
        watch.process.kill()
        watch.process.wait()


@pytest.mark.parametrize("options", [[], ["--poll"]])
def test_copies_and_moves_in_and_out(start, folder, views, tmp_path, options):
    watch = start(folder, *options)
    assert watch.expect("appeared")["object_id"] == 1
    shutil.copy(views[4], folder)
    assert watch.expect("grew")["path"] == str(folder / "4.jpg")
    Path(shutil.copy(views[5], tmp_path)).rename(folder / "5.jpg")
    (folder / "0.jpg").rename(tmp_path / "0.jpg")
    watch.shows(*"12345")
    assert watch.expect("missing")["path"] == str(folder / "0.jpg")
    watch.stop()


def test_temporary_names_stalled_copies_and_edits_in_place(start, folder, views, db):
    watch = start(folder)
    shutil.copy(views[4], folder / ".4.jpg.3dmukq")
    data = views[5].read_bytes()
    with (folder / "5.jpg").open("wb", buffering=0) as slow:
        slow.write(data[: len(data) // 2])
        assert "truncated" in watch.expect("failed")["error"]
        assert sorted(states(db)) == ["0.jpg", "1.jpg", "2.jpg", "3.jpg", "5.jpg"]
        slow.write(data[len(data) // 2 :])
    (folder / ".4.jpg.3dmukq").rename(folder / "4.jpg")
    watch.shows(*"012345")
    (folder / "0.jpg").write_bytes(views[9].read_bytes())
    watch.shows(*"12345")
    assert query(db, "select count(*) from visobj_contents") == [(7,)]


def test_whole_folders_moved_in_around_and_out(start, folder, views, tmp_path, db):
    watch = start(folder)
    (tmp_path / "trip" / "day").mkdir(parents=True)
    shutil.copy(views[4], tmp_path / "trip" / "day")
    (tmp_path / "trip").rename(folder / "trip")
    watch.shows(*"01234")
    (folder / "trip").rename(folder / "holiday")
    shutil.copy(views[5], folder / "holiday" / "day")
    watch.shows(*"012345")
    assert query(db, "select * from visobj_photos where path like '%/trip/%'") == []
    assert query(db, "select * from visobj_changes where event = 'shrank'") == []
    (folder / "holiday").rename(tmp_path / "gone")
    watch.shows(*"0123")


def test_a_root_that_is_renamed_then_replaced(start, folder, views, db):
    watch = start(folder)
    folder.rename(away := folder.with_name("away"))
    assert watch.expect("offline")["path"] == str(folder)
    folder.mkdir()
    until(lambda: "suddenly empty" in visobj("status", db).stdout)
    watch.shows(*"0123")
    shutil.copytree(away, folder.with_name("new")).replace(folder)
    watch.expect("online")
    shutil.copy(views[4], folder)
    watch.shows(*"01234")


def test_five_thousand_files_at_once(start, folder, db):
    watch = start(folder)
    for number in range(5000):  # enough events to overflow the kernel's queue while the watcher is held
        if not number:
            watch.process.send_signal(signal.SIGSTOP)
        Image.new("RGB", (4, 4), (number % 250, number // 250, 0)).save(folder / f"{number}.tmp", "PNG")
        (folder / f"{number}.tmp").rename(folder / f"{number}.png")
    watch.process.send_signal(signal.SIGCONT)
    until(
        lambda: (
            time.sleep(0.3) or query(db, "select count(*) from visobj_photos where status = 'indexed'") == [(5004,)]
        ),
        180,
    )
    watch.stop(signal.SIGINT)
    visobj("check", db)


def test_its_own_reads_and_writes_cause_no_work(start, folder, views):
    watch = Watch(folder / "inside.db", folder)
    try:
        shutil.copy(views[4], folder)
        watch.expect("grew")
        time.sleep(1)
        watch.events.clear()
        before = watch.cpu_seconds()
        for path in folder.glob("*.jpg"):
            path.read_bytes()
        time.sleep(3)
        assert watch.events == []
        assert watch.cpu_seconds() - before < 0.03
    finally:
        watch.stop()


def test_it_follows_what_other_writers_do(start, folder, views, tmp_path, db):
    visobj("add", db, folder)
    watch = start()
    (other := tmp_path / "other").mkdir()
    visobj("add", db, other)
    visobj("rebuild", db, "--set", "m=12")
    shutil.copy(views[4], other)
    watch.shows(*"01234")
    visobj("remove", db, other)
    shutil.copy(views[5], folder)
    watch.shows(*"01235")
    watch.stop()


def test_it_follows_a_relocation(start, folder, views, db):
    watch = start(folder)
    visobj("relocate", db, folder, folder.rename(new := folder.with_name("new")))
    shutil.copy(views[4], new)
    watch.shows(*"01234")


@pytest.mark.parametrize("watches", [0, 1])
def test_running_out_of_watches_falls_back_to_polling(folder, views, db, monkeypatch, watches):
    """The kernel's limit belongs to the whole machine, so the call that meets it is made to fail instead."""
    add_watch, granted = inotify_c.inotify_add_watch, set()

    def limited(descriptor, path, mask):
        if path not in granted and len(granted) >= watches:
            raise OSError(errno.ENOSPC, "inotify watch limit reached")
        granted.add(path)
        return add_watch(descriptor, path, mask)

    monkeypatch.setattr(inotify_c, "inotify_add_watch", limited)
    monkeypatch.setattr(watching, "POLL", 0.1)
    notices, stop = [], threading.Event()
    timeout = threading.Timer(30, stop.set)
    timeout.start()
    with Index(db, create=True) as index:
        for event in index.watch(folder, progress=lambda progress: notices.append(progress.notice or ""), stop=stop):
            if event.event == "ready":
                os.mkdir(folder / "late")
                threading.Timer(0.5, shutil.copy, [views[4], folder / "late"]).start()
            if event.event == "grew":
                stop.set()
    timeout.cancel()
    assert states(db)["4.jpg"] == "indexed"
    assert sum("Polling from now on" in notice for notice in notices) == 1
