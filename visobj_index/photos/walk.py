"""Listing the photos under a folder without reading them. Paths are bytes, since names need not be text."""

import os
import stat
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatch

from .formats import SUFFIXES

Stamp = tuple[int, int, int]  # size, time of modification in ns, inode
LARGEST = 2**63 - 1  # that SQLite holds; a damaged file may claim any date
SEPARATOR = os.fsencode(os.sep)

# Thumbnails, bins and half-written files of NAS boxes, Windows, Lightroom and sync tools. Hidden names go too.
SKIPPED_NAMES = {b"@eadir", b"@recycle", b"@recently-snapshot", b"#recycle", b"#snapshot", b"$recycle.bin", b"__macosx"}
SKIPPED_STARTS = (b".", b"~$", b"~syncthing~")
SKIPPED_ENDS = (b".lrdata", b".lrcat-data")
CACHE_TAG = b"CACHEDIR.TAG"


@dataclass
class Listing:
    files: dict[bytes, Stamp] = field(default_factory=dict)  # by path from the root
    unreachable: dict[bytes, str] = field(default_factory=dict)  # what could not be looked at, and why


def stamp_of(status: os.stat_result) -> Stamp:
    return status.st_size, min(max(status.st_mtime_ns, -LARGEST), LARGEST), status.st_ino & LARGEST


def is_skipped(part: bytes) -> bool:
    part = part.lower()
    return part.startswith(SKIPPED_STARTS) or part.endswith(SKIPPED_ENDS) or part in SKIPPED_NAMES


def has_photo_suffix(name: bytes) -> bool:
    return name[name.rfind(b".") :].lower() in SUFFIXES


def is_listed(name: bytes) -> bool:
    """Whether a walk would list this path, excludes aside."""
    return has_photo_suffix(name) and not any(map(is_skipped, name.split(SEPARATOR)))


def is_excluded(root: bytes, name: bytes, globs: Sequence[str]) -> bool:
    """A glob may match a file or any folder above it, by its name, its path from the root or its whole path."""
    if not globs:
        return False
    parts = os.fsdecode(name).rstrip(os.sep).split(os.sep)
    paths = [os.sep.join(parts[: depth + 1]) for depth in range(len(parts))]
    forms = [*parts, *paths, *(os.fsdecode(root) + path for path in paths)]
    return any(fnmatch(form, glob.rstrip(os.sep)) for form in forms for glob in globs)


def look_at(root: bytes, name: bytes, listing: Listing) -> None:
    """Add one path, if it is a regular file. Reading a pipe would never end."""
    try:
        status = os.stat(root + name)
    except FileNotFoundError, NotADirectoryError:
        return
    except OSError as error:
        listing.unreachable[name] = error.strerror or "cannot be read"
        return
    if stat.S_ISREG(status.st_mode):
        listing.files[name] = stamp_of(status)


def walk(root: bytes, start: bytes, globs: Sequence[str], listing: Listing) -> None:
    """Add the photos under root + start. Links are followed last, and no folder is entered twice."""
    queue, visited = deque([start]), set()
    while queue:
        folder = queue.popleft()
        try:
            status = os.stat(root + folder)
            if (status.st_dev, status.st_ino) in visited and status.st_ino:
                continue
            visited.add((status.st_dev, status.st_ino))
            with os.scandir(root + folder) as scan:
                entries = {entry.name: entry for entry in scan}
        except OSError as error:
            listing.unreachable[folder] = error.strerror or "cannot be read"
            continue
        if CACHE_TAG in entries and folder != start:
            continue
        for part, entry in sorted(entries.items()):
            name = os.path.join(folder, part)
            if is_skipped(part) or is_excluded(root, name, globs):
                continue
            if entry.is_dir(follow_symlinks=False):
                queue.appendleft(name)
            elif entry.is_symlink() and os.path.isdir(entry.path):
                if not root.startswith(os.path.join(os.path.realpath(entry.path), b"")):  # not up and out of the root
                    queue.append(name)
            elif has_photo_suffix(part):
                look_at(root, name, listing)
            elif entry.is_symlink() and not os.path.exists(entry.path):
                listing.unreachable[name] = "the link leads nowhere"  # perhaps to a disk that is unplugged
