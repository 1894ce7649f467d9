"""Choosing a decoder by a file's content, and refusing what is too large before decoding it."""

import io
import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import IO

from PIL import ExifTags, Image, UnidentifiedImageError
lazy import rawpy
lazy from pillow_heif import HeifImageFile

from ..errors import MissingExtra, UnreadableImage
from .formats import has_extra, is_raw

Source = str | os.PathLike[str] | bytes  # a path, or a file's content

FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "TIFF", "GIF", "BMP", "JPEG2000", "PPM")  # not EPS, which runs a program
HEIF_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"msf1")
MAX_PIXELS = 500_000_000
RAW_ORIENTATIONS = {3: 3, 5: 8, 6: 6}  # LibRaw's to EXIF's


class RawContent(bytes):
    """That of a file with the suffix of a RAW format."""


class _OwnLimit:
    """Pillow's guard is global and refuses 200 MP phone photos. Ours stands in for it, but only while we decode."""

    def __init__(self) -> None:
        self._lock, self._users, self._theirs = threading.Lock(), 0, Image.MAX_IMAGE_PIXELS

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._theirs, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, None
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                Image.MAX_IMAGE_PIXELS = self._theirs


_own_limit = _OwnLimit()


@contextmanager
def opened(source: Source) -> Iterator[tuple[IO[bytes], Image.Image, tuple[int, int]]]:
    """The file, its image with the pixels not yet read, and the photo's full size."""
    with ExitStack() as stack:
        stack.enter_context(_own_limit)
        file = (
            io.BytesIO(source)
            if isinstance(source, bytes)
            else stack.enter_context(open(os.path.expanduser(source), "rb"))
        )
        named_raw = isinstance(source, RawContent) if isinstance(source, bytes) else is_raw(os.fspath(source))
        if named_raw and not _is_ordinary(file):
            image, size = _raw_preview(file)
        else:
            image = _by_content(file)
            size = image.size
        stack.callback(image.close)
        if image.width * image.height > MAX_PIXELS:
            raise UnreadableImage(
                f"{image.width} x {image.height} px is past the limit of {MAX_PIXELS // 10**6} megapixels"
            )
        yield file, image, size


def _is_ordinary(file: IO[bytes]) -> bool:
    """A JPEG or a PNG, whatever its suffix. Many RAW formats start as a TIFF does, so that says nothing."""
    head = file.read(4)
    file.seek(0)
    return head.startswith((b"\xff\xd8\xff", b"\x89PNG"))


def _by_content(file: IO[bytes]) -> Image.Image:
    head = file.read(12)
    if not head:
        raise UnreadableImage("the file is empty")
    try:
        return Image.open(file, formats=FORMATS)
    except UnidentifiedImageError:
        if head[4:8] != b"ftyp" or head[8:] not in HEIF_BRANDS:
            raise UnreadableImage("not an image in a known format") from None
    if not has_extra("heic"):
        raise MissingExtra("heic")
    file.seek(0)
    return HeifImageFile(file)


def _raw_preview(file: IO[bytes]) -> tuple[Image.Image, tuple[int, int]]:
    """The JPEG that the camera put in a RAW file or, where it is absent or small, a quick development."""
    if not has_extra("raw"):
        raise MissingExtra("raw")
    try:
        with rawpy.imread(file) as raw:
            size, flip = (raw.sizes.width, raw.sizes.height), raw.sizes.flip
            image: Image.Image | None = None
            try:
                preview = raw.extract_thumb()
                if preview.format == rawpy.ThumbFormat.JPEG:
                    image = Image.open(io.BytesIO(preview.data), formats=["JPEG"])
            except rawpy.LibRawNoThumbnailError, rawpy.LibRawUnsupportedThumbnailError:
                pass
            if image is None or max(image.size) < 1000:
                image = Image.fromarray(raw.postprocess(half_size=True, use_camera_wb=True, user_flip=0))
    except rawpy.LibRawError as error:
        raise UnreadableImage("not a RAW file that LibRaw can read") from error
    image.getexif()[ExifTags.Base.Orientation] = RAW_ORIENTATIONS.get(flip, 1)
    return image, size
