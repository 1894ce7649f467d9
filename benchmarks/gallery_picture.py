"""Take the README's screenshot of the gallery, from the demo. It needs Chromium.

python benchmarks/gallery_picture.py
"""

import io
import sys
import tempfile
from pathlib import Path

from PIL import Image, ImageDraw

from visobj_index import Index
from visobj_index.scenes import write_scenes

ROOT = Path(__file__).parents[1]
sys.path.append(str(ROOT / "tests"))
from serving import chromium, serving  # noqa: E402

NAMES = ("Novel", "Gas meter", "Poster", "Atlas", "Print", "Jam label")  # of the things, by their numbers
HEIGHT, SCALE, GAP = 660, 1.5, 30


def screenshot(browser, url, width, scheme):
    page = browser.new_page(viewport={"width": width, "height": HEIGHT}, color_scheme=scheme, device_scale_factor=SCALE)
    page.goto(url)
    page.wait_for_timeout(1500)
    return Image.open(io.BytesIO(page.screenshot()))


with tempfile.TemporaryDirectory() as scratch:
    scenes, database = write_scenes(Path(scratch)), Path(scratch, "demo.db")
    with Index(database, create=True) as index:
        index.add(list(scenes))
        for one in index.objects():
            shown = ({thing for thing, _ in scenes[Path(seen.path)].things} for seen in index.sightings(one.object_id))
            index.name(one.object_id, NAMES[set.intersection(*shown).pop()])
    with serving("serve", database) as server, chromium() as browser:
        shots = [screenshot(browser, f"{server.url}objects/Gas meter", 1040, "light")]
        shots.append(screenshot(browser, server.url, 330, "dark"))
sheet = Image.new("RGB", (sum(shot.width + GAP for shot in shots) + GAP, shots[0].height + 2 * GAP), "#cfd6e4")
for shot, left in zip(shots, (GAP, shots[0].width + 2 * GAP)):
    ImageDraw.Draw(corners := Image.new("L", shot.size)).rounded_rectangle((0, 0, *shot.size), 18, 255)
    sheet.paste(shot, (left, GAP), corners)
sheet.save(ROOT / "docs" / "gallery.jpg", quality=82, optimize=True)
