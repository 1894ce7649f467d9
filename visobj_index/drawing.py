"""Pictures of results: contact sheets, and two images with their correspondences."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import TypeVar

import numpy as np
from PIL import ExifTags, Image, ImageDraw, ImageFont

from .errors import UnreadableImage, VisobjError
from .photos.decode import ImageLike, decode, load
from .photos.formats import SOFTWARE
from .results import Fragment, Polygon, Sighting
from .scan import PathLike
from .workers import cores, pool

TILE, GAP, CAPTION = 220, 8, 24
COLUMNS, MAX_ROWS = 6, 40
SIDE = 1024  # of the images that are drawn on
SUPERSAMPLING = 2  # Pillow draws lines without smoothing
LINES = 40  # correspondences drawn for one fragment
PAPER, INK = (24, 26, 30), (235, 235, 235)
COLOURS = ((255, 214, 10), (64, 224, 255), (255, 105, 180), (130, 255, 110), (255, 150, 60), (190, 160, 255))
SUFFIXES = (".jpg", ".jpeg", ".png", ".webp")
Item = TypeVar("Item")


def draw_sheet(objects: Sequence[Sequence[Sighting]], path: PathLike) -> None:
    """One object fills the sheet with its sightings. Several get a row each."""
    target = _target(path)
    if len(objects) == 1:
        shown = _evenly(objects[0], COLUMNS * MAX_ROWS)
        rows = [shown[start : start + COLUMNS] for start in range(0, len(shown), COLUMNS)]
        captions = [[f"{one.taken_at[:10]}  {Path(one.path).name}" for one in row] for row in rows]
    else:
        rows = [_evenly(sightings, COLUMNS) for sightings in objects]
        captions = [[_title(sightings)] for sightings in objects]
    if not rows:
        raise VisobjError("there is no object to draw")
    sheet = Image.new(
        "RGB", (max(map(len, rows)) * (TILE + GAP) + GAP, len(rows) * (TILE + CAPTION + GAP) + GAP), PAPER
    )
    with pool(cores()) as threads:
        tiles = [threads.map(_tile, row) for row in rows]
        for number, (row_tiles, row_captions) in enumerate(zip(tiles, captions)):
            top = GAP + number * (TILE + CAPTION + GAP)
            for column, tile in enumerate(row_tiles):
                sheet.paste(tile, (GAP + column * (TILE + GAP), top + CAPTION))
            for column, caption in enumerate(row_captions):
                sheet.paste(_caption(caption), (GAP + column * (TILE + GAP), top))
    _save(sheet, target)


def draw_match(a: ImageLike, b: ImageLike, fragments: Sequence[Fragment], path: PathLike) -> None:
    """Side by side, with each fragment in a colour of its own."""
    target, pictures = _target(path), [load(image, SIDE) for image in (a, b)]
    height = SUPERSAMPLING * SIDE * 3 // 4
    scales = [min(height / picture.size[1], 3 * height / picture.size[0]) for picture in pictures]
    left, right = (
        Image.fromarray(picture.pixels).resize((math.ceil(picture.size[0] * scale), math.ceil(picture.size[1] * scale)))
        for picture, scale in zip(pictures, scales)
    )
    shift = left.width + SUPERSAMPLING * GAP
    canvas = Image.new("RGB", (shift + right.width, max(left.height, right.height)), PAPER)
    canvas.paste(left)
    canvas.paste(right, (shift, 0))
    draw = ImageDraw.Draw(canvas, "RGBA")
    for number, fragment in enumerate(fragments):
        colour = COLOURS[number % len(COLOURS)]
        lines = np.c_[fragment.points_a * scales[0], fragment.points_b * scales[1] + (shift, 0)]
        for line in _evenly(lines.tolist(), LINES):
            draw.line(line, (*colour, 150), SUPERSAMPLING)
            for end in (line[:2], line[2:]):
                draw.circle(end, 3 * SUPERSAMPLING, colour, PAPER)
        _outline(draw, (np.array(fragment.polygon_a) * scales[0]).tolist(), colour)
        _outline(draw, (np.array(fragment.polygon_b) * scales[1] + (shift, 0)).tolist(), colour)
    _save(canvas.reduce(SUPERSAMPLING), target)


def _evenly(items: Sequence[Item], count: int) -> Sequence[Item]:
    return items if len(items) <= count else [items[n * len(items) // count] for n in range(count)]


def _title(sightings: Sequence[Sighting]) -> str:
    first = sightings[0]
    return f"{first.name or f'Object {first.object_id}'}: {len({one.photo_id for one in sightings})} photos"


def _caption(text: str) -> Image.Image:
    strip = Image.new("RGB", (TILE, CAPTION), PAPER)
    ImageDraw.Draw(strip).text((0, CAPTION / 2), " ".join(text.split()), INK, ImageFont.load_default(14), "lm")
    return strip


def _tile(sighting: Sighting) -> Image.Image:
    """A square crop around the outline."""
    side = TILE * SUPERSAMPLING
    try:
        picture = decode(sighting.path, SIDE)
    except UnreadableImage:
        return _caption("This photo cannot be read now")
    points = np.array(sighting.polygon) * picture.pixels.shape[1] / picture.size[0]
    extent = max(1.0, 1.3 * np.ptp(points, axis=0).max())
    corner = (points.min(axis=0) + points.max(axis=0) - extent) / 2
    box = (*corner, *(corner + extent))
    tile = Image.fromarray(picture.pixels).transform(
        (side, side), Image.Transform.EXTENT, box, Image.Resampling.BILINEAR, fillcolor=PAPER
    )
    _outline(ImageDraw.Draw(tile), ((points - corner) * side / extent).tolist(), COLOURS[0])
    return tile.reduce(SUPERSAMPLING)


def _outline(draw: ImageDraw.ImageDraw, polygon: Polygon, colour: tuple[int, ...]) -> None:
    """With a dark edge, so that it shows on any background."""
    for shade, width in ((PAPER, 4.5), (colour, 2.5)):
        draw.line([(x, y) for x, y in polygon + polygon[:2]], shade, round(width * SUPERSAMPLING), "curve")


def _target(path: PathLike) -> Path:
    target = Path(path).expanduser()
    if target.suffix.lower() not in SUFFIXES:
        raise VisobjError(f"cannot draw to {target}: its name must end in {', '.join(SUFFIXES)}")
    if target.exists() and target.stat().st_size and not load(target, 256).drawn_by_us:
        raise VisobjError(f"{target} exists and was not drawn by visobj, so it is not overwritten")
    return target


def _save(image: Image.Image, target: Path) -> None:
    exif = Image.Exif()
    exif[ExifTags.Base.Software] = SOFTWARE
    try:
        image.save(target, exif=exif, quality=88)
    except OSError as error:
        raise VisobjError(f"cannot write {target}: {error.strerror or error}") from error
