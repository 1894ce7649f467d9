"""`add --scheduler`, on a real Dask cluster on this machine."""

import os
import shutil
import signal
import socket
import sys
from pathlib import Path

import pytest
from conftest import DATASETS, members, query, states, visobj
from distributed import Client, LocalCluster
from PIL import Image
from test_files import dng

from visobj_index import Index, VisobjError, cluster

STORED = ("contents", "keypoints", "contours", "fragments", "regions", "places")


def started(workers):
    return LocalCluster(
        n_workers=workers, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0", silence_logs=50
    )


@pytest.fixture(scope="module")
def client(indexed):  # which compiles the kernels once for all
    with started(2) as local, Client(local, set_as_default=False) as client:
        yield client


@pytest.fixture
def photos(scenes, tmp_path):
    return shutil.copytree(next(iter(scenes)).parent, tmp_path / "photos")


def stored(db):
    return [query(db, f"select * from visobj_{table}") for table in STORED]


def shut_out_of(folder):
    def refuse(event, arguments):
        if event == "open" and isinstance(arguments[0], str | bytes) and os.fsdecode(arguments[0]).startswith(folder):
            raise PermissionError("a worker has no such disk")

    sys.addaudithook(refuse)


def tasks_done(dask_worker):
    return dask_worker.state.executed_count


def test_the_result_is_the_local_one_and_workers_need_no_disk(client, photos, tmp_path):
    (photos / "broken.jpg").write_bytes((photos / "scene-01.jpg").read_bytes()[:3000])
    picture = Image.open(photos / "scene-02.jpg")
    (photos / "camera.dng").write_bytes(dng(picture, picture, 1))
    if DATASETS.exists():
        shutil.copytree(DATASETS / "awkward", photos / "awkward")
    client.run(shut_out_of, str(tmp_path))
    before = client.run(tasks_done)
    there = visobj("add", tmp_path / "there.db", photos, "--scheduler", client.scheduler.address)
    here = visobj("add", tmp_path / "here.db", photos)
    assert stored(tmp_path / "there.db") == stored(tmp_path / "here.db")
    assert states(tmp_path / "there.db") == states(tmp_path / "here.db")
    assert there.stderr.splitlines()[-2:] == here.stderr.splitlines()[-2:]
    assert all(count > before[worker] + 8 for worker, count in client.run(tasks_done).items())


def test_killing_a_worker_loses_nothing(client, photos, index, db, indexed):
    victims = [next(iter(client.run(os.getpid).values()))]

    def kill(progress):
        if progress.done and victims:
            os.kill(victims.pop(), signal.SIGKILL)

    for number in range(12):  # so that there is work under way at the kill
        Image.open(photos / f"scene-{number + 1:02}.jpg").resize((800, 600)).save(photos / f"a-{number}.jpg")
    report = index.add(photos, scheduler=client.scheduler.address, progress=kill)
    assert (victims, report.added, report.failed, index.check()) == ([], 30, [], [])
    with Index(db.with_name("local.db"), create=True) as local:
        local.add(photos)
        assert members(index) == members(local) != {}
    assert stored(db) == stored(db.with_name("local.db"))


def test_a_task_that_kills_every_worker_is_done_here(client, folder, index, monkeypatch):
    def call(self, function, *arguments):
        raise cluster.WorkersDied

    monkeypatch.setattr(cluster.Cluster, "call", call)
    monkeypatch.setattr("visobj_index.crew.crashes_alone", lambda path, _: path.endswith(b"3.jpg"))
    report = index.add(folder, scheduler=client.scheduler.address)
    assert [(Path(one.path).name, one.error) for one in report.failed] == [("3.jpg", "it crashes the decoder")]
    assert [one.photos for one in index.objects()] == [3]


def test_workers_of_another_release_are_refused(client, folder, index, monkeypatch):
    monkeypatch.setattr(cluster, "_release", lambda: "0.0.1")
    with pytest.raises(VisobjError, match="install the same on all"):
        index.add(folder, scheduler=client.scheduler.address)
    assert index.status().photos == 0 and index.status().failed == []


def test_a_scheduler_that_is_absent_or_idle_or_goes_is_named(photos, index, monkeypatch):
    monkeypatch.setattr(cluster, "PATIENCE", 1)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        for address in (f"127.0.0.1:{unused.getsockname()[1]}", "nonsense://", " "):
            with pytest.raises(VisobjError, match="scheduler"):
                index.add(photos, scheduler=address)
    with started(0) as local:
        with pytest.raises(VisobjError, match="has no workers"):
            index.add(photos, scheduler=local.scheduler_address)
        local.scale(1)
        local.wait_for_workers(1)
        with pytest.raises(VisobjError, match="has gone"):
            index.add(photos, scheduler=local.scheduler_address, progress=lambda now: now.done and local.close())
    assert index.add(photos).added == 5 and index.check() == []  # the last batch
