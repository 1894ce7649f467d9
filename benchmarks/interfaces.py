"""Time each feature of an index through each interface. What it edits, it takes back.

    python benchmarks/interfaces.py DB IMAGE...

A command is a whole process, so it is cold. Of the others, the first call in a process is given beside the rest.
"""

import re
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from functools import partial
from itertools import pairwise
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import sqlite_utils
from common import VISOBJ, command, in_ms, report, timed

from visobj_index import Index, match

SQLITE_UTILS = VISOBJ.with_name("sqlite-utils")
FEW = 12  # calls


def repeated(tell, feature, call, arguments=((),) * FEW):
    first, *rest = (timed(call, *one) for one in arguments)
    tell(feature=feature, first_ms=1000 * first, **in_ms(rest))


def library(tell, db, images, common, typical):
    asked = [(image,) for image in images]
    with Index(db) as index:
        repeated(tell, "contains", index.contains, asked)
        repeated(tell, "find", index.find, asked)
        repeated(tell, "find by contours", partial(index.find, method="contours"), asked[:FEW])
        repeated(tell, "find an object", partial(index.find, object=typical))
        repeated(tell, "match", match, list(pairwise(images[:FEW])))
        repeated(tell, "objects", index.objects)
        repeated(tell, "sightings of the commonest", partial(index.sightings, common))
        repeated(tell, "status", index.status)
        edits = {
            "name": partial(index.name, typical, "timed"),
            "name the commonest": partial(index.name, common, "timed"),
            "hide": partial(index.hide, typical),
            "merge": partial(index.merge, typical, index.objects(limit=2)[1].object_id),
            "reject": partial(index.reject, typical, photo := index.sightings(typical)[0].photo_id),
            "split": partial(index.split, typical, photo),
            "enroll": partial(index.enroll, "timed", images[0]),
        }
        for feature, edit in edits.items():
            tell(feature=feature, first_ms=1000 * timed(edit), undo_ms=1000 * timed(index.undo))


def commands(tell, program, db, image, common, scratch):
    for name, *rest in (("contains", image), ("find", image), ("objects",), ("show", common), ("status",)):
        tell(feature=name, seconds=command(*program, name, db, *rest))
    if program == [VISOBJ]:
        tell(feature="add, unchanged", seconds=command(VISOBJ, "add", db, times=3))
        for form in ("csv", "coco"):
            tell(feature=f"export {form}", seconds=command(VISOBJ, "export", db, form, scratch / form, times=1))


def sql(tell, db, images, common):
    with closing(sqlite3.connect(db)) as plain:
        for feature, rows in (
            ("objects", "visobj_objects"),
            ("sightings of the commonest", f"visobj_sightings where object_id = {common}"),
            ("photos", "visobj_photos"),
        ):
            repeated(tell, feature, lambda rows=rows: plain.execute(f"select * from {rows}").fetchall(), [()] * 4)
    with closing(sqlite_utils.Database(db)) as plugged:
        for name in ("contains", "find"):
            calls = [(f"select visobj_{name}(?)", [str(image)]) for image in images[:FEW]]
            repeated(tell, name, lambda *call: plugged.execute(*call).fetchall(), calls)


def http(tell, db, images, common):
    with subprocess.Popen([VISOBJ, "serve", db, "--port", "0"], stderr=subprocess.PIPE, text=True) as server:
        try:
            url, opener = re.search(r"http://\S+", server.stderr.readline())[0], build_opener(ProxyHandler({}))

            def ask(path, body=None):
                opener.open(url + path, body).read()

            for name in ("contains", "find"):
                repeated(tell, name, partial(ask, f"api/{name}"), [(Path(one).read_bytes(),) for one in images[:FEW]])
            for path in ("", f"objects/{common}", "photos", "status", "api/objects", f"api/objects/{common}"):
                repeated(tell, "/" + re.sub(r"\d+", "{id}", path), partial(ask, path))
        finally:
            server.terminate()


def measure(db, images):
    with Index(db) as index:
        photos, objects = index.status().photos, sorted(index.objects(dated=False), key=lambda one: one.photos)
        leading = [one.object_id for one in index.objects(limit=2)]
    common, typical = objects[-1].object_id, [one.object_id for one in objects if one.object_id not in leading]
    tell = partial(report, photos=photos)
    library(partial(tell, interface="library"), db, images, common, typical[len(typical) // 2])
    with tempfile.TemporaryDirectory() as scratch:
        for interface, program in (("command", [VISOBJ]), ("plugin", [SQLITE_UTILS, "visobj"])):
            commands(partial(tell, interface=interface), program, db, images[0], common, Path(scratch))
    sql(partial(tell, interface="SQL"), db, images, common)
    http(partial(tell, interface="HTTP"), db, images, common)


if __name__ == "__main__":
    measure(sys.argv[1], sys.argv[2:])
