"""From an image as people have it to upright 8-bit RGB at the working size."""

import math
import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from datetime import datetime
from typing import IO, Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps

from ..errors import UnreadableImage, VisobjError
from .boxes import Box, Corners, as_box, as_stored, within
from .formats import SOFTWARE
from .opening import Source, opened

Pixels = NDArray[Any]
ImageLike = Source | Image.Image | Pixels

MAX_ENLARGEMENT = 2.0  # the finest regions of a small photo are found only in an enlarged copy
LONGEST_SIDE = 4095  # keypoints are stored in sixteenths of a pixel, in 16 bits
LARGE = 40_000_000  # pixels; images that cannot be decoded any smaller than this take turns, to bound memory
STRIP = 4_000_000  # pixels converted at a time
_one_large = threading.Lock()


@dataclass(frozen=True)
class Picture:
    pixels: Pixels  # (height, width, 3), scaled
    size: tuple[int, int]  # of the full-size upright photo, or of the box in it
    taken_at: str | None  # from EXIF
    drawn_by_us: bool


def decode(image: ImageLike, side: int, box: Box | None = None) -> Picture:
    """Read an image, or a box in it, scaled to the area of a 4:3 photo `side` pixels wide."""
    with _explained():
        if isinstance(image, np.ndarray | Image.Image):
            given = Image.fromarray(image) if isinstance(image, np.ndarray) else image
            return _picture(given, given.size, side, box, None)
        with opened(image) as (file, loaded, size):
            # A JPEG can decode at a fraction of its size, for a fraction of the time.
            part = (math.ceil(box[2]), math.ceil(box[3])) if box else size
            scale = 0.95 * working_size(part, side)[0] / part[0]
            loaded.draft(None, (math.ceil(scale * size[0]), math.ceil(scale * size[1])))
            with _one_large if loaded.width * loaded.height > LARGE else nullcontext():
                return _picture(loaded, size, side, box, file)


def load(image: ImageLike, side: int, box: Sequence[float] | None = None) -> Picture:
    """Decode an image that the user gave, and name it if that fails."""
    try:
        return decode(image, side, None if box is None else as_box(box))
    except UnreadableImage as error:
        raise UnreadableImage(f"cannot read {describe(image)}: {error}") from error


def describe(image: ImageLike) -> str:
    return os.fspath(image) if isinstance(image, str | os.PathLike) else "the image"


def resized(image: Image.Image, size: tuple[int, int], side: int) -> Picture:
    """A picture of a photo of that size, from a scaled copy of it."""
    return Picture(_resize(np.asarray(image), working_size(size, side)), size, None, False)


def working_size(size: tuple[int, int], side: int) -> tuple[int, int]:
    width, height = size
    scale = min(side * math.sqrt(0.75 / (width * height)), MAX_ENLARGEMENT, LONGEST_SIDE / max(size))
    return max(1, round(width * scale)), max(1, round(height * scale))


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except VisobjError:
        raise
    except Exception as error:  # Pillow's decoders raise many types on damaged files
        raise UnreadableImage(getattr(error, "strerror", None) or str(error) or type(error).__name__) from error


def _picture(image: Image.Image, size: tuple[int, int], side: int, box: Box | None, file: IO[bytes] | None) -> Picture:
    deep, exif = file is not None and _has_deep_colour(image), _exif(image)
    # Both libraries turn a TIFF upright themselves.
    orientation = 1 if image.format == "TIFF" else exif.get(ExifTags.Base.Orientation, 1)
    sideways = orientation in (5, 6, 7, 8)
    upright = size[::-1] if sideways else size
    left, top, width, height = within(box, upright) if box else (0, 0, *upright)
    wanted = working_size((height, width) if sideways else (width, height), side)
    crop = as_stored((left, top, width, height), upright, orientation, image.size)
    if deep and file:
        pixels = _deep_colour(file, crop, wanted)
    elif image.mode.startswith(("I", "F")):  # convert() would clip these at 255
        values = _resize(np.nan_to_num(_shrink(image, crop, wanted, "F")), wanted)
        pixels = cv2.cvtColor(_stretch(values), cv2.COLOR_GRAY2RGB)
    else:
        pixels = _resize(_shrink(image, crop, wanted, "RGB"), wanted)
    if orientation != 1:
        small = Image.fromarray(pixels)
        small.getexif()[ExifTags.Base.Orientation] = orientation
        pixels = np.asarray(ImageOps.exif_transpose(small))
    return Picture(pixels, (width, height), _taken_at(exif), exif.get(ExifTags.Base.Software) == SOFTWARE)


def _shrink(image: Image.Image, crop: Corners, wanted: tuple[int, int], mode: str) -> Pixels:
    """Convert, and reduce by a whole factor, in strips: a second full-size copy would double the memory."""
    left, top, right, bottom = crop
    factor = max(1, (right - left) // wanted[0] // 2)
    rows = max(1, STRIP // (right - left) // factor) * factor
    if crop == (0, 0, *image.size) and bottom <= rows and factor == 1:
        return np.asarray(_convert(image, mode))
    strips = (image.crop((left, y, right, min(y + rows, bottom))) for y in range(top, bottom, rows))
    return np.concatenate([np.asarray(_convert(strip, mode).reduce(factor)) for strip in strips])


def _convert(image: Image.Image, mode: str) -> Image.Image:
    if mode == "RGB" and image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image if image.mode == mode else image.convert(mode)


def _has_deep_colour(image: Image.Image) -> bool:
    """Pillow keeps only the upper byte of 16-bit colour, which leaves a 12-bit scan 16 levels."""
    layouts = [str(tile.args) for tile in getattr(image, "tile", [])]
    return image.format in ("PNG", "TIFF") and image.mode in ("RGB", "RGBA") and any(";16" in text for text in layouts)


def _deep_colour(file: IO[bytes], crop: Corners, wanted: tuple[int, int]) -> Pixels:
    file.seek(0)
    values = cv2.imdecode(np.frombuffer(file.read(), np.uint8), cv2.IMREAD_UNCHANGED)
    if values is None:
        raise UnreadableImage("the file is damaged or truncated")
    values = _resize(values[crop[1] : crop[3], crop[0] : crop[2]], wanted)
    colours, opacity = _stretch(values[..., 2::-1]), (values[..., 3:] // 256).astype(np.uint8)
    return np.asarray(_convert(Image.fromarray(np.dstack([colours, opacity])), "RGB"))


def _stretch(values: Pixels) -> Pixels:
    """Scans often use only a part of their range."""
    low, high = float(values.min()), float(values.max())
    return np.rint((values - low) * (255 / ((high - low) or 1))).astype(np.uint8)


def _resize(pixels: Pixels, size: tuple[int, int]) -> Pixels:
    if pixels.shape[1::-1] == size:
        return pixels
    return cv2.resize(
        pixels, size, interpolation=cv2.INTER_AREA if pixels.shape[1] > 1.2 * size[0] else cv2.INTER_CUBIC
    )


def _exif(image: Image.Image) -> dict[int, Any]:
    if image.format == "PNG":  # its notes may follow the pixels, and an error in those must not be swallowed below
        image.load()
    try:
        exif = image.getexif()
        return {**exif.get_ifd(ExifTags.IFD.Exif), **exif}
    except SyntaxError, OSError, ValueError:  # damaged notes are no reason to refuse a good picture
        return {}


def _taken_at(exif: dict[int, Any]) -> str | None:
    try:
        text = exif.get(ExifTags.Base.DateTimeOriginal) or exif[ExifTags.Base.DateTime]
        return datetime.strptime(text[:19], "%Y:%m:%d %H:%M:%S").isoformat()
    except KeyError, TypeError, ValueError:  # absent, or zeros from a camera whose clock was never set
        return None
