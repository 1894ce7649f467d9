"""From an image as people have it to upright 8-bit RGB at the working size."""

import math
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from datetime import datetime
from typing import IO, Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps

from ..errors import UnreadableImage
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
    size: tuple[int, int]  # of the full-size upright photo
    taken_at: str | None  # from EXIF
    drawn_by_us: bool


def decode(image: ImageLike, side: int) -> Picture:
    """Read an image, scaled to the area of a 4:3 photo `side` pixels wide."""
    with _explained():
        if isinstance(image, np.ndarray | Image.Image):
            given = Image.fromarray(image) if isinstance(image, np.ndarray) else image
            return _picture(given, given.size, side, None)
        with opened(image) as (file, loaded, size):
            # A JPEG can decode at a fraction of its size, for a fraction of the time.
            width, height = working_size(loaded.size, side)
            loaded.draft(None, (math.ceil(0.95 * width), math.ceil(0.95 * height)))
            with _one_large if loaded.width * loaded.height > LARGE else nullcontext():
                return _picture(loaded, size, side, file)


def load(image: ImageLike, side: int) -> Picture:
    """Decode an image that the user gave, and name it if that fails."""
    try:
        return decode(image, side)
    except UnreadableImage as error:
        name = os.fspath(image) if isinstance(image, str | os.PathLike) else "the image"
        raise UnreadableImage(f"cannot read {name}: {error}") from error


def working_size(size: tuple[int, int], side: int) -> tuple[int, int]:
    width, height = size
    scale = min(side * math.sqrt(0.75 / (width * height)), MAX_ENLARGEMENT, LONGEST_SIDE / max(size))
    return max(1, round(width * scale)), max(1, round(height * scale))


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except UnreadableImage:
        raise
    except Exception as error:  # Pillow's decoders raise many types on damaged files
        raise UnreadableImage(getattr(error, "strerror", None) or str(error) or type(error).__name__) from error


def _picture(image: Image.Image, size: tuple[int, int], side: int, file: IO[bytes] | None) -> Picture:
    wanted = working_size(size, side)
    if file and _has_deep_colour(image):
        pixels = _deep_colour(file, wanted)
    elif image.mode.startswith(("I", "F")):  # convert() would clip these at 255
        pixels = cv2.cvtColor(_stretch(_resize(np.nan_to_num(_shrink(image, wanted, "F")), wanted)), cv2.COLOR_GRAY2RGB)
    else:
        pixels = _resize(_shrink(image, wanted, "RGB"), wanted)
    exif = _exif(image)
    # Both libraries turn a TIFF upright themselves.
    orientation = 1 if image.format == "TIFF" else exif.get(ExifTags.Base.Orientation, 1)
    if orientation != 1:
        small = Image.fromarray(pixels)
        small.getexif()[ExifTags.Base.Orientation] = orientation
        pixels = np.asarray(ImageOps.exif_transpose(small))
    upright = size[::-1] if orientation in (5, 6, 7, 8) else size
    return Picture(pixels, upright, _taken_at(exif), exif.get(ExifTags.Base.Software) == SOFTWARE)


def _shrink(image: Image.Image, wanted: tuple[int, int], mode: str) -> Pixels:
    """Convert, and reduce by a whole factor, in strips: a second full-size copy would double the memory."""
    factor = max(1, image.width // wanted[0] // 2)
    rows = max(1, STRIP // image.width // factor) * factor
    if image.height <= rows and factor == 1:
        return np.asarray(_convert(image, mode))
    strips = (image.crop((0, top, image.width, min(top + rows, image.height))) for top in range(0, image.height, rows))
    return np.concatenate([np.asarray(_convert(strip, mode).reduce(factor)) for strip in strips])


def _convert(image: Image.Image, mode: str) -> Image.Image:
    if mode == "RGB" and image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image if image.mode == mode else image.convert(mode)


def _has_deep_colour(image: Image.Image) -> bool:
    """Pillow keeps only the upper byte of 16-bit colour, which leaves a 12-bit scan 16 levels."""
    layouts = [str(tile.args) for tile in getattr(image, "tile", [])]
    return image.format in ("PNG", "TIFF") and image.mode in ("RGB", "RGBA") and any(";16" in text for text in layouts)


def _deep_colour(file: IO[bytes], wanted: tuple[int, int]) -> Pixels:
    file.seek(0)
    values = cv2.imdecode(np.frombuffer(file.read(), np.uint8), cv2.IMREAD_UNCHANGED)
    if values is None:
        raise UnreadableImage("the file is damaged or truncated")
    values = _resize(values, wanted)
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
    try:
        exif = image.getexif()
        return {**exif.get_ifd(ExifTags.IFD.Exif), **exif}
    except (SyntaxError, OSError, ValueError):  # damaged notes are no reason to refuse a good picture
        return {}


def _taken_at(exif: dict[int, Any]) -> str | None:
    try:
        text = exif.get(ExifTags.Base.DateTimeOriginal) or exif[ExifTags.Base.DateTime]
        return datetime.strptime(text[:19], "%Y:%m:%d %H:%M:%S").isoformat()
    except (KeyError, TypeError, ValueError):  # absent, or zeros from a camera whose clock was never set
        return None
