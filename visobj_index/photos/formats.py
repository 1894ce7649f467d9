"""Which files count as photos, and which need an extra."""

import os
from importlib import invalidate_caches
from importlib.util import find_spec

BUILT_IN = "jpg jpeg jpe jfif mpo png apng webp avif tif tiff gif bmp jp2 pbm pgm ppm"
HEIC = "heic heif hif"
RAW = "3fr arw cr2 cr3 crw dng erf iiq kdc mos mrw nef nrw orf pef raf rw2 rwl sr2 srf srw x3f"
SUFFIXES = frozenset(f".{suffix}".encode() for suffix in f"{BUILT_IN} {HEIC} {RAW}".split())
EXTRAS = {"heic": "pillow_heif", "raw": "rawpy"}
SOFTWARE = "visobj-index"  # the EXIF mark on the pictures that we draw, so that we never index them


def is_raw(path: str | bytes) -> bool:
    return os.path.splitext(os.fsdecode(path))[1][1:].lower() in RAW.split()


def has_extra(extra: str) -> bool:
    invalidate_caches()  # it may have been installed while the watcher ran
    return find_spec(EXTRAS[extra]) is not None
