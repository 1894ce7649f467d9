"""A segment's files: posting lists, a forest, and a seal that vouches for both. They never change once written."""

import os
import secrets
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np

from ..compiled import Array
from ..features.keypoints import Keypoints
from .candidates import Segment
from .forest import open_forest, write_forest
from .inverted_file import fill, postings_in, size_in_bytes

Summaries = tuple[Array, Array, Array]  # the photos' ids, keypoint counts and vectors
Photos = Callable[[], Iterable[Keypoints]]
SUFFIXES = (".lists", ".forest")


def in_memory(summaries: Summaries, photos: Photos) -> Segment:
    postings = postings_in(np.zeros(size_in_bytes(int(summaries[1].sum())), np.uint8))
    fill(postings, photos)
    return Segment(*summaries, postings, None)


def write_segment(stem: Path, summaries: Summaries, photos: Photos) -> None:
    """Under other names first, so that a process that has the old files mapped keeps them whole."""
    lists, forest = drafts = [stem.with_suffix(f".{secrets.token_hex(4)}{suffix}") for suffix in SUFFIXES]
    try:
        with lists.open("wb") as file:  # real zeros: filling a sparse mapped file on a full disk would kill the process
            for left in range(size_in_bytes(int(summaries[1].sum())), 0, -(2**20)):
                file.write(bytes(min(left, 2**20)))
        mapped = np.memmap(lists, np.uint8, "r+")
        fill(postings_in(np.asarray(mapped)), photos)
        mapped.flush()
        del mapped
        write_forest(forest, summaries[2])
        for draft, suffix in zip(drafts, SUFFIXES):
            with draft.open("rb+") as file:
                os.fsync(file.fileno())
            draft.replace(stem.with_suffix(suffix))
        stem.with_suffix(".seal").write_bytes(_stamps(stem))
    finally:
        for draft in drafts:
            draft.unlink(missing_ok=True)


def seal_of(stem: Path) -> bytes | None:
    """None if a file is missing, or has been touched since it was written."""
    try:
        seal = stem.with_suffix(".seal").read_bytes()
        return seal if seal == _stamps(stem) else None
    except OSError:
        return None


def open_segment(stem: Path, summaries: Summaries) -> Segment:
    # Copy-on-write, though nothing writes: read-only arrays would compile every kernel a second time.
    postings = postings_in(np.asarray(np.memmap(stem.with_suffix(".lists"), np.uint8, "c")))
    return Segment(*summaries, postings, open_forest(stem.with_suffix(".forest")))


def _stamps(stem: Path) -> bytes:
    statuses = (stem.with_suffix(suffix).stat() for suffix in SUFFIXES)
    return " ".join(f"{status.st_size} {status.st_mtime_ns}" for status in statuses).encode()
