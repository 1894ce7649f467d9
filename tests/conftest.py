import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import httpx
import pytest
from hypothesis import HealthCheck, settings
from serving import serving

from visobj_index import Index
from visobj_index.scenes import make_scene, write_scenes

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

DATASETS = Path(__file__).resolve().parents[2] / "shared" / "datasets"
VISOBJ = Path(sys.executable).with_name("visobj")
needs_datasets = pytest.mark.skipif(not DATASETS.exists(), reason="the evaluation sets are not beside the checkout")


@pytest.fixture(scope="session")
def scenes(tmp_path_factory):
    """The demo's photos by path, with their truth. Tests only read them."""
    return write_scenes(tmp_path_factory.mktemp("scenes"))


@pytest.fixture(scope="session")
def indexed(scenes, tmp_path_factory):
    """The path of a database of the scenes. Tests only read it."""
    path = tmp_path_factory.mktemp("indexed") / "scenes.db"
    with Index(path, create=True) as index:
        index.add(next(iter(scenes)).parent)
    return path


@pytest.fixture(scope="session")
def views(tmp_path_factory):
    """Six small photos of thing 0, then four of thing 1."""
    folder = tmp_path_factory.mktemp("views")
    for number in range(10):
        make_scene(100 + number, [number // 6], (720, 540)).image.save(folder / f"{number}.jpg", quality=90)
    return sorted(folder.iterdir())


@pytest.fixture
def folder(tmp_path, views):
    """Four photos of one thing, free to change."""
    (tmp_path / "photos").mkdir()
    for view in views[:4]:
        shutil.copy(view, tmp_path / "photos")
    return tmp_path / "photos"


@pytest.fixture
def db(tmp_path):
    return tmp_path / "photos.db"


@pytest.fixture
def index(db):
    with Index(db, create=True) as index:
        yield index


@pytest.fixture(scope="session")
def served(indexed, tmp_path_factory):
    """A server on a copy of that database, which is its `db`."""
    path = shutil.copy(indexed, tmp_path_factory.mktemp("served"))
    with serving("serve", path) as server:
        server.db = Path(path)
        yield server


@pytest.fixture
def client(served):
    """Of that server. Whatever a test edits is taken back."""
    with httpx.Client(base_url=served.url, timeout=120, trust_env=False) as client:
        yield client
        while client.post("/api/undo").is_success:
            pass


def visobj(*arguments, code=0, **options):
    """Run the real command."""
    result = subprocess.run([VISOBJ, *map(str, arguments)], capture_output=True, text=True, **options)
    assert result.returncode == code, result.stderr
    assert "Traceback" not in result.stderr
    return result


def query(db, sql, *parameters):
    """Through plain SQLite, with no plugin."""
    with closing(sqlite3.connect(db)) as connection, connection:
        return connection.execute(sql, parameters).fetchall()


def states(db):
    """The status of each file, by its name."""
    return {Path(path).name: status for path, status in query(db, "select path, status from visobj_photos")}


def members(index):
    """The names of the files that each object is seen in."""
    return {
        one.object_id: sorted(Path(seen.path).name for seen in index.sightings(one.object_id))
        for one in index.objects()
    }


def until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.02)
    return result
