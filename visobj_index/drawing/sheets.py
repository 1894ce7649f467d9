"""Contact sheets: a crop around each outline."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw

from ..errors import UnreadableImage, VisobjError
from ..photos.decode import ImageLike, decode, load
from ..results import Hit, Polygon, Sighting, title_of
from ..roots import PathLike
from ..text import counted
from ..workers import cores, pool
from .canvas import COLOURS, GAP, INK, PAPER, SIDE, SUPERSAMPLING, evenly, font_for, outline, save, writable

TILE, CAPTION = 220, 24
COLUMNS, MAX_ROWS = 6, 40


class Tile(NamedTuple):
    image: ImageLike
    polygon: Polygon | None  # none: the whole image
    caption: str = ""


def draw_sheet(objects: Sequence[Sequence[Sighting]], path: PathLike) -> None:
    """One object fills the sheet with its sightings. Several get a row each."""
    if len(objects) == 1:
        shown = evenly(objects[0], COLUMNS * MAX_ROWS)
        rows = _wrapped([Tile(one.path, one.polygon, f"{one.taken_at[:10]}  {Path(one.path).name}") for one in shown])
    else:
        rows = [
            [
                Tile(one.path, one.polygon, "" if n else _title(sightings))
                for n, one in enumerate(evenly(sightings, COLUMNS))
            ]
            for sightings in objects
            if sightings
        ]
    _draw(rows, path)


def draw_hits(query: ImageLike | None, box: Sequence[float] | None, hits: Sequence[Hit], path: PathLike) -> None:
    """The query, if it is an image, and then its hits in order."""
    tiles = [] if query is None else [Tile(load(query, SIDE, box).pixels, None, "Query")]
    for hit in hits[: COLUMNS * MAX_ROWS - 1]:
        verdict = f"{hit.score:.2f}" if hit.verified else "unverified"
        tiles.append(Tile(hit.path, hit.polygon, f"{verdict}  {hit.taken_at[:10]}  {Path(hit.path).name}"))
    _draw(_wrapped(tiles), path)


def _wrapped(tiles: list[Tile]) -> list[list[Tile]]:
    return [tiles[start : start + COLUMNS] for start in range(0, len(tiles), COLUMNS)]


def _title(sightings: Sequence[Sighting]) -> str:
    first, photos = sightings[0], len({one.photo_id for one in sightings})
    return f"{title_of(first.object_id, first.name)}: {counted(photos, 'photo')}"


def _draw(rows: list[list[Tile]], path: PathLike) -> None:
    target = writable(path)
    if not rows:
        raise VisobjError("there is no sighting to draw")
    across, down = TILE + GAP, TILE + CAPTION + GAP
    sheet = Image.new("RGB", (max(map(len, rows)) * across + GAP, len(rows) * down + GAP), PAPER)
    placed = [(GAP + x * across, GAP + y * down, tile) for y, row in enumerate(rows) for x, tile in enumerate(row)]
    with pool(cores()) as threads:
        for (left, top, tile), crop in zip(placed, threads.map(_crop, (tile for _, _, tile in placed))):
            sheet.paste(_caption(tile.caption), (left, top))
            sheet.paste(crop or _caption("This photo cannot be read now"), (left, top + CAPTION))
    save(sheet, target)


def _caption(text: str) -> Image.Image:
    strip, text = Image.new("RGB", (TILE, CAPTION), PAPER), " ".join(text.encode(errors="replace").decode().split())
    ImageDraw.Draw(strip).text((0, CAPTION / 2), text, INK, font_for(text, 14), "lm")
    return strip


def _crop(tile: Tile) -> Image.Image | None:
    """A square around the outline, kept inside the photo where it fits."""
    try:
        picture = decode(tile.image, SIDE)
    except UnreadableImage:
        return None
    size, side = np.array(picture.pixels.shape[1::-1]), TILE * SUPERSAMPLING
    points = np.array(tile.polygon or [[0, 0], [*picture.size]]) * size / picture.size
    extent = min(1.3 * np.ptp(points, axis=0).max() + 1, size.max())
    corner = (points.min(axis=0) + points.max(axis=0) - extent) / 2
    corner = np.where(extent <= size, np.clip(corner, 0, np.maximum(size - extent, 0)), (size - extent) / 2)
    shrink = max(1, int(extent / side))
    box = [float(value) / shrink for value in (*corner, *(corner + extent))]
    source = Image.fromarray(picture.pixels).reduce(shrink)
    crop = source.transform((side, side), Image.Transform.EXTENT, box, Image.Resampling.BILINEAR, fillcolor=PAPER)
    if tile.polygon:
        outline(ImageDraw.Draw(crop), ((points - corner) * side / extent).tolist(), COLOURS[0])
    return crop.reduce(SUPERSAMPLING)
