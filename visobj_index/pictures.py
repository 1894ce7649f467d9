"""A photo's pixels by its id, upright and with none of the file's metadata."""

import io
import math
import os
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from PIL import Image

from .errors import UnreadableImage, VisobjError
from .parts import Parts
from .photos.boxes import Box, as_box, within
from .photos.decode import ImageLike, Pixels, decode
from .photos.reading import identify
from .photos.walk import stamp_of
from .store import browsing, examples, identities, photos
from .store.browsing import Content
from .thumbnails import Thumbnails

LARGEST = 4000  # px on the longer side
QUALITY = 85


def original(content: Content) -> str:
    """A file that still holds the photo. Whatever lies at its path now may be something else."""
    for path, recorded in content.files:
        with suppress(OSError):
            stamp = stamp_of(os.stat(path))
            if stamp[:2] == recorded or (stamp[0] == recorded[0] and identify(path, stamp) == content.digest):
                return os.fsdecode(path)
    raise UnreadableImage(f"the file of photo {content.photo_id} is offline, or has changed since it was indexed")


def scaled(image: ImageLike, box: Box, size: int) -> Image.Image:
    """A box in an image, at most `size` px long and never enlarged."""
    scale = min(1, size / max(box[2:]))
    return Image.fromarray(decode(image, math.ceil(scale * math.sqrt(box[2] * box[3] / 0.75)), box).pixels).resize(
        (max(1, round(scale * box[2])), max(1, round(scale * box[3])))
    )


def encoded(pixels: Image.Image | Pixels) -> bytes:
    """From the pixels alone, so that no metadata can come along."""
    data = io.BytesIO()
    Image.fromarray(np.asarray(pixels)).save(data, "JPEG", quality=QUALITY)
    return data.getvalue()


def picture(parts: Parts, photo_id: int, box: Sequence[float] | None, size: int) -> bytes:
    store, thumbnails = parts.store, Thumbnails(parts.workspace)
    _require_size(size)
    with store.reading():
        content = browsing.content(store, photo_id)
    part = (0, 0, *content.size) if box is None else within(as_box(box), content.size)
    variant = "-".join(map(str, (*part, size)))
    if data := thumbnails.get(content.digest, variant):
        return data
    try:
        data = encoded(scaled(original(content), part, size))
    except UnreadableImage:
        return encoded(_stand_in(content, part))
    thumbnails.put(content.digest, variant, data)
    with store.reading():
        if not photos.photo_with(store, content.digest):  # it was forgotten meanwhile
            thumbnails.keep_only(photos.digests(store).values())
    return data


def example_picture(parts: Parts, object_id: int, size: int) -> bytes:
    store = parts.store
    _require_size(size)
    for member in identities.merged_into(store, object_id):
        for example_id in examples.examples_of(store, member):
            image = Image.open(io.BytesIO(examples.pixels_of(store, example_id)), formats=["JPEG"])
            image.thumbnail((size, size))
            return encoded(image)
    raise VisobjError(f"object {object_id} was not enrolled, so it has no example")


def _require_size(size: int) -> None:
    if not 1 <= size <= LARGEST:
        raise VisobjError(f"a picture's size is from 1 to {LARGEST} px")


def _stand_in(content: Content, box: Box) -> Image.Image:
    """From the small copy in the database, so that an unplugged disk leaves the gallery blurred and not blank."""
    small = Image.open(io.BytesIO(content.thumbnail), formats=["JPEG"])
    x, y, width, height = (value * small.size[n % 2] / content.size[n % 2] for n, value in enumerate(box))
    size = math.ceil(4 * width), math.ceil(4 * height)
    return small.transform(size, Image.Transform.EXTENT, (x, y, x + width, y + height), Image.Resampling.BICUBIC)
