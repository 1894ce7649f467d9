"""Time the gallery at 10,000 photos and 2,000 objects: idle, during an ingest, and a cold grid of crops.

python benchmarks/gallery.py [FOLDER]

The 10,000 photos are made-up keypoints and fragments, from which the objects are derived as usual. The photos that are
ingested on top are generated scenes, 60 of them at 12 MP. FOLDER keeps all that for the next run.
"""

import os
import re
import shutil
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import closing
from datetime import datetime, timedelta
from html import unescape
from pathlib import Path

import httpx
import numpy as np
from common import VISOBJ, report
from PIL import Image

from visobj_index import Index
from visobj_index.retrieval.forest import DIMENSIONS
from visobj_index.scenes import make_scene
from visobj_index.store.photos import SegmentRow

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from serving import CHROMIUM, chromium, serving
from worlds import Desk

PHOTOS, THINGS = 10_000, 2_150  # some things turn out as no object; the first line printed has the count
LARGEST = 1_000  # photos of the most frequent object; the nth has an nth of that, and at least 4
MATCHES = 3  # of each sighting, with earlier ones
LARGE, SMALL = 60, 180  # photos to ingest
ROUNDS = 15


def build_index(path):
    rng, desk = np.random.default_rng(0), Desk()
    things = rng.permutation([thing for thing in range(THINGS) for _ in range(max(4, LARGEST // (thing + 1)))])
    shown = [[] for _ in range(PHOTOS)]
    for number, thing in enumerate(things.tolist()):
        number = next(n % PHOTOS for n in range(number, 2 * PHOTOS) if thing not in shown[n % PHOTOS])
        shown[number].append(thing)
    seen = defaultdict(list)
    for some in shown:
        when = datetime(2015, 1, 1) + timedelta(minutes=int(rng.integers(5_000_000)))
        layout = {thing: (rng.uniform(10, 70) + 200 * n, rng.uniform(20, 460)) for n, thing in enumerate(some)}
        photo = desk.show(layout, taken_at=when.isoformat())
        for thing in some:
            for other in rng.permutation(seen[thing])[:MATCHES].tolist():
                desk.match(photo, other, [thing], 40)
            seen[thing].append(photo)
    desk.toggle(*desk.layouts)
    with desk.store.writing():
        desk.store.run("update visobj_contents set vector = randomblob(?)", DIMENSIONS)
        desk.store.run("update visobj_folders set raw_path = cast(?1 as blob), path = ?1", f"{path.parent}/made-up/")
        name = "printf('%d/IMG_%05d.jpg', photo_id / 100, photo_id)"
        desk.store.run(f"update visobj_files set raw_name = cast({name} as blob), name = {name}")
    with closing(sqlite3.connect(path)) as file:
        desk.store.db.conn.backup(file)
        file.execute("pragma journal_mode = wal")
    with Index(path) as index, index._store.writing():
        index._parts.cache.replace(SegmentRow("", 1, PHOTOS, 3))


def write_photos(folder):
    """The large ones get a sensor's noise, so that they weigh what a phone's photos do."""
    folder.mkdir()
    noise = np.random.default_rng(0).normal(0, 4, (3000, 4000, 1)).astype(np.int16)
    for number in range(LARGE):
        pixels = np.asarray(make_scene(number, [0]).image.resize((4000, 3000), Image.Resampling.BILINEAR)) + noise
        Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(folder / f"large-{number}.jpg", quality=92)
    for number in range(SMALL):
        make_scene(LARGE + number, [1 + number % 5]).image.save(folder / f"small-{number}.jpg", quality=90)


def addresses(client):
    """The worst case of each page: the largest object, and a link between its first and last sightings."""
    largest = max(client.get("/api/objects?limit=20").json(), key=lambda row: row["photos"])["object_id"]
    seen = [row["photo_id"] for row in client.get(f"/api/objects/{largest}?limit=1000").json()]
    link = f"/objects/{largest}/link?a={seen[0]}&b={seen[-1]}"
    pages = ["/", "/?page=30", "/?search=thing", f"/objects/{largest}", f"/objects/{largest}?page=15", link]
    pages += ["/photos", "/photos?page=160", "/photos?search=img_0", f"/photos/{seen[0]}", "/search", "/status"]
    calls = ["objects", "objects?offset=1000", *(f"objects/{largest}{end}" for end in ("", "/summary", "/seen-with"))]
    calls += [link[1:], "photos", f"photos/{seen[0]}", "edits", "status", "progress"]
    return pages + [f"/api/{call}" for call in calls]


def timed(send, *arguments, **options):
    start = time.perf_counter()
    send(*arguments, **options).raise_for_status()
    return round(1000 * (time.perf_counter() - start), 1)


def time_reads(client, urls, state, goes_on):
    times = defaultdict(list)
    while goes_on(len(times[urls[0]])):
        for url in urls:
            times[url].append(timed(client.get, url))
    for url, some in times.items():
        report(state=state, url=url, median_ms=statistics.median(some), worst_ms=max(some), requests=len(some))


def time_posts(client, image):
    rows = client.get("/api/objects?limit=1000").json()
    largest, (one, other) = max(rows, key=lambda row: row["photos"]), rows[-2:]
    for path in ("contains", "find"):
        times = [timed(client.post, f"/api/{path}", content=image) for _ in range(6)]
        report(url=f"POST /api/{path}", first_ms=times[0], median_ms=statistics.median(times[1:]))
    for thing, action, body in (
        (one, "name", {"name": "thing"}),
        (one, "hide", {}),
        (one, "merge", {"others": [other["object_id"]]}),
        (one, "split", {"photos": [one["cover_photo_id"]]}),
        (one, "reject", {"photos": [one["cover_photo_id"]]}),
        (largest, "name", {"name": "thing"}),
    ):
        took = timed(client.post, f"/api/objects/{thing['object_id']}/{action}", json=body)
        report(url=f"POST {action}", photos=thing["photos"], ms=took, undo_ms=timed(client.post, "/api/undo"))


def time_grid(client, database, originals):
    """The page of the thing in the large photos, with no crop cached and no original in the system's cache."""
    photo = client.get("/api/photos?search=large-0.").json()[0]["photo_id"]
    page = f"/objects/{client.get(f'/api/photos/{photo}').json()['sightings'][0]['object_id']}"

    def chill():
        shutil.rmtree(f"{database}.visobj/thumbnails", ignore_errors=True)
        for path in originals if hasattr(os, "posix_fadvise") else []:
            with path.open("rb") as file:
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        return time.perf_counter()

    def fetch(start):
        grid = client.get(page).text.partition('<ul class="cards">')[2].partition("</ul>")[0]
        with ThreadPoolExecutor(6) as connections:  # as many as a browser opens
            crops = list(connections.map(client.get, map(unescape, re.findall(r'<img src="(.*?)"', grid))))
        assert len(crops) == LARGE and all(crop.is_success for crop in crops)
        return time.perf_counter() - start

    megabytes = statistics.mean(path.stat().st_size for path in originals) / 1e6
    cold = statistics.median(fetch(chill()) for _ in range(3))
    report(grid="HTTP", megabytes_each=megabytes, cold_s=cold, warm_s=fetch(time.perf_counter()))
    if CHROMIUM:
        with chromium() as browser:
            tab, times = browser.new_page(viewport={"width": 1920, "height": 2400}), []
            tab.goto(str(client.base_url.join("/search")))
            for _ in range(3):
                start = chill()
                tab.goto(str(client.base_url.join(page)))
                tab.evaluate("Promise.all([...document.querySelectorAll('.cards img')].map(image => image.decode()))")
                times.append(time.perf_counter() - start)
            report(grid="Chromium", cold_s=statistics.median(times))


def main(kept, scratch):
    if not (kept / "made-up.db").exists():
        kept.mkdir(exist_ok=True)
        with ProcessPoolExecutor(1) as beside:
            photos = beside.submit(write_photos, kept / "photos")
            build_index(kept / "made-up.db")
            photos.result()
    database = shutil.copy(kept / "made-up.db", scratch / "timed.db")
    shutil.copytree(kept / "made-up.db.visobj", f"{database}.visobj")
    with (
        serving("serve", database) as server,
        httpx.Client(base_url=server.url, timeout=120, trust_env=False) as client,
    ):
        status, urls = client.get("/api/status").json(), addresses(client)
        report(**{name: status[name] for name in ("photos", "objects", "fragments")})
        time_reads(client, urls, "idle", lambda rounds: rounds < ROUNDS)
        with subprocess.Popen([VISOBJ, "add", database, kept / "photos"], stderr=subprocess.DEVNULL) as ingest:
            while not client.get("/api/progress").json()["total"] and ingest.poll() is None:
                time.sleep(0.05)
            time_reads(client, urls, "ingest", lambda _: ingest.poll() is None)
        time_grid(client, database, list((kept / "photos").glob("large-*")))
        time_posts(client, (kept / "photos" / "small-0.jpg").read_bytes())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1] if sys.argv[1:] else folder).absolute(), Path(folder))
