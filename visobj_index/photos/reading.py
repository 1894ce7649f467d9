"""The work on one file. It touches no database, so any thread can do it."""

import hashlib
import os
from collections.abc import Callable
from dataclasses import dataclass

from ..errors import MissingExtra, UnreadableImage
from ..extraction import Features, extract
from ..settings import Settings
from .decode import decode
from .formats import is_raw
from .opening import RawContent, Source
from .walk import Stamp, stamp_of

MAX_BYTES = 4 * 2**30


@dataclass(frozen=True)
class Refusal:
    """Why a file gives no photo. With no status it changed or went as we read it, and the next scan decides."""

    status: str | None = None
    error: str | None = None
    retry: str | None = None


def identify(path: bytes, stamp: Stamp) -> bytes | Refusal:
    """The digest of the file's content."""
    if stamp[0] > MAX_BYTES:
        return Refusal("failed", f"the file is past the limit of {MAX_BYTES // 2**30} GB")
    try:
        with open(path, "rb") as file:
            digest = hashlib.file_digest(file, "sha256").digest()
    except FileNotFoundError:
        return Refusal()
    except OSError as error:  # a permission or a network fault can pass without any change to the file
        return Refusal("failed", error.strerror, "always")
    return digest if _is_still(path, stamp) else Refusal()


def read(
    path: bytes, stamp: Stamp, settings: Settings, elsewhere: Callable[..., Features | Refusal] | None = None
) -> Features | Refusal:
    """`elsewhere` calls a function on a machine that may not have the file."""
    if not elsewhere:
        outcome = _features_of(os.fsdecode(path), settings)
    else:
        try:
            with open(path, "rb") as file:
                content = RawContent(file.read()) if is_raw(path) else file.read()
        except OSError as error:
            outcome = Refusal("failed", error.strerror, "always")
        else:
            outcome = elsewhere(_features_of, content, settings)
    return outcome if _is_still(path, stamp) else Refusal()


def _features_of(source: Source, settings: Settings) -> Features | Refusal:
    try:
        picture = decode(source, settings.side)
        return Refusal("drawn") if picture.drawn_by_us else extract(picture, settings)
    except MissingExtra as error:
        return Refusal("failed", str(error), error.extra)
    except UnreadableImage as error:
        passing = isinstance(error.__cause__, MemoryError) or getattr(error.__cause__, "errno", None)
        return Refusal("failed", str(error), "always" if passing else None)


def _is_still(path: bytes, stamp: Stamp) -> bool:
    try:
        return stamp_of(os.stat(path))[:2] == stamp[:2]
    except OSError:
        return False
