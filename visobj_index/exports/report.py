"""A report in the gallery's look that needs no server and no script. It names files, but not their folders."""

from importlib.resources import files
from pathlib import Path
from typing import Any

from ..drawing.canvas import evenly
from ..results import Exported, Polygon
from ..sync import OnProgress
from ..web.templating import render
from ..web.tiles import SIZE, Tile, tile_of
from .cutting import Cut, cut
from .selection import Selection

MOST_SIGHTINGS = 120  # of one object, spread over its dates
ASSETS = ("base.css", "cards.css", "icon.svg")


def write(chosen: Selection, folder: Path, progress: OnProgress | None) -> Exported:
    cuts: list[Cut] = []

    def tile(photo_id: int | None, polygon: Polygon | None) -> Tile | None:
        if not photo_id or not (made := tile_of(chosen.photos[photo_id], polygon)).frame:
            return None
        src = f"crops/{'-'.join(map(str, (photo_id, *made.frame)))}.jpg"
        cuts.append(Cut(photo_id, made.frame, SIZE, folder / src))
        return made._replace(src=src)

    def page(name: str, template: str, **values: Any) -> None:
        (folder / name).write_text(render(template, assets=ASSETS, **values), encoding="utf-8")

    covers, shown = [(one, tile(one.cover_photo_id, one.cover_polygon)) for one in chosen.objects], 0
    page("index.html", "report.html", cards=covers, photos=len(chosen.photos))
    for thing, cover in covers:
        places = chosen.places(thing)
        sightings = [(one, tile(one.photo_id, one.polygon)) for one in evenly(places, MOST_SIGHTINGS)]
        page(
            f"{thing.object_id}.html",
            "report_object.html",
            thing=thing,
            cover=cover,
            sightings=sightings,
            total=len(places),
        )
        shown += len(sightings)
    for name in ASSETS:
        (folder / name).write_bytes((files("visobj_index.web") / "static" / name).read_bytes())
    (folder / "crops").mkdir()
    return Exported(len(covers), shown, cut(chosen, cuts, progress))
