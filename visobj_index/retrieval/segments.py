"""A segment's files: posting lists and their lengths, a forest, a table of parts, and their seals.

They never change once written.
"""

import os
import secrets
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np

from .. import versions
from ..compiled import Array
from ..features.keypoints import Keypoints
from ..packing import pack, unpack
from .candidates import Segment
from .feature_table import CELLS, COLUMNS, Table
from .forest import open_forest, write_forest
from .inverted_file import bytes_for, fill, lengths_of, postings_in

Summaries = tuple[Array, Array, Array]  # the photos' ids, keypoint counts and vectors
Photos = Callable[[], Iterable[Keypoints]]


class Files(NamedTuple):
    """The suffixes of files that are written together, and of the seal that vouches for them."""

    data: tuple[str, ...]
    seal: str


KEYPOINT_FILES = Files((".lists", ".lengths", ".forest"), ".seal")
# Apart from the rest, since photos may get their parts after their segment was written.
TABLE_FILES = Files((f".table{versions.CONTOURS}",), ".table-seal")
SUFFIXES = (*KEYPOINT_FILES.data, KEYPOINT_FILES.seal, ".table*")


def in_memory(summaries: Summaries, photos: Photos) -> Segment:
    postings = postings_in(np.zeros(bytes_for(summaries[1]), np.uint8), summaries[1], lengths_of(photos()))
    fill(postings, photos())
    return Segment(*summaries, postings, None)


def write_segment(stem: Path, summaries: Summaries, photos: Photos) -> None:
    with _drafts(stem, KEYPOINT_FILES) as (lists, packed_lengths, forest):
        packed_lengths.write_bytes(pack(lengths := lengths_of(photos())))
        with lists.open("wb") as file:  # real zeros: filling a sparse mapped file on a full disk would kill the process
            for left in range(bytes_for(summaries[1]), 0, -(2**20)):
                file.write(bytes(min(left, 2**20)))
        mapped = np.memmap(lists, np.uint8, "r+")
        fill(postings_in(np.asarray(mapped), summaries[1], lengths), photos())
        mapped.flush()
        del mapped
        write_forest(forest, summaries[2])


def write_table(stem: Path, table: Table) -> None:
    with _drafts(stem, TABLE_FILES) as (draft,), draft.open("wb") as file:
        file.write(np.array([len(table.photo_ids), len(table.slots)], np.int64).data)
        for array in table:
            file.write(array.ravel().data)


def seal_of(stem: Path, files: Files = KEYPOINT_FILES) -> bytes | None:
    """None if a file is missing, has been touched since it was written, or is of another format."""
    try:
        seal = stem.with_suffix(files.seal).read_bytes()
        return seal if seal == _stamps(stem, files) else None
    except OSError:
        return None


def open_segment(stem: Path, summaries: Summaries) -> Segment:
    (lengths,) = unpack(stem.with_suffix(".lengths").read_bytes(), "<u4")
    postings = postings_in(_mapped(stem.with_suffix(".lists")), summaries[1], lengths)
    return Segment(*summaries, postings, open_forest(stem.with_suffix(".forest")))


def open_table(stem: Path) -> Table:
    raw = _mapped(stem.with_suffix(TABLE_FILES.data[0]))
    photos, parts = raw[:16].view(np.int64).tolist()
    _, ids, spans, starts, slots, columns = np.split(
        raw, np.cumsum([16, 8 * photos, 8 * photos, 4 * CELLS + 4, 2 * parts])
    )
    numbers = ids.view(np.int64), spans.view(np.int64), starts.view(np.int32), slots.view(np.uint16)
    return Table(*numbers, columns.reshape(COLUMNS, parts))


def _mapped(path: Path) -> Array:
    # Copy-on-write, though nothing writes: read-only arrays would compile every kernel a second time.
    return np.asarray(np.memmap(path, np.uint8, "c"))


@contextmanager
def _drafts(stem: Path, files: Files) -> Iterator[list[Path]]:
    """Write under other names first, so that a process that has the old files mapped keeps them whole."""
    drafts = [stem.with_suffix(f".{secrets.token_hex(4)}{suffix}") for suffix in files.data]
    try:
        yield drafts
        for draft, suffix in zip(drafts, files.data):
            with draft.open("rb+") as file:
                os.fsync(file.fileno())
            draft.replace(stem.with_suffix(suffix))
        stem.with_suffix(files.seal).write_bytes(_stamps(stem, files))
    finally:
        for draft in drafts:
            draft.unlink(missing_ok=True)


def _stamps(stem: Path, files: Files) -> bytes:
    statuses = (stem.with_suffix(suffix).stat() for suffix in files.data)
    return str([versions.SEGMENTS, *((status.st_size, status.st_mtime_ns) for status in statuses)]).encode()
