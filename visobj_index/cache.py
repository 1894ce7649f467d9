"""The searchable form of the stored features: segments in a folder beside the database, and a tail in memory.

The database names the segments and holds all that they are made of, so any of them can be made again.
"""

import secrets
from collections import OrderedDict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from .extraction import Features
from .features.view import Layout, View
from .recognition import Enrolled
from .retrieval import segments
from .retrieval.candidates import Retriever, Segment
from .retrieval.feature_table import Table, make_table
from .settings import Settings
from .store import configuration, contours, examples, photos, untraced
from .store.database import Store
from .store.photos import PackedView, SegmentRow
from .workspace import Workspace

TAIL = 128  # photos in a new segment
FAN_OUT = 4  # segments of one tier that merge into one of the next
TOP_TIER = 3  # 8,192 photos. These never merge, so no add rewrites more than that
VIEWS_KEPT = 288  # the tail, a batch and a few more: about 45 MB
LAYOUTS_KEPT = 1200  # 12 MB. A batch goes through about as many, several times
_LAST = 2**63 - 1


class Cache:
    """Use it inside a transaction, and call `refresh` before `view`."""

    def __init__(self, store: Store, workspace: Workspace) -> None:
        self._store, self._workspace = store, workspace
        self._generation: str | None = None
        self.forget()

    def forget(self) -> None:
        self._views: OrderedDict[int, View] = OrderedDict()
        self._layouts: OrderedDict[int, Layout] = OrderedDict()
        self._segments: dict[str, tuple[bytes | None, Segment]] = {}
        self._tables: dict[str, tuple[bytes, Table]] = {}
        self._retriever: tuple[object, Retriever] | None = None
        self._enrolled: Enrolled | None = None
        self._unmodelled: list[int] = []  # the examples that had yet to get a model when those were loaded
        self._tail_table = make_table([])

    def view(self, photo_id: int) -> View:
        self.keep(photo_id, view := self._views.pop(photo_id, None) or photos.view_of(self._store, photo_id))
        return view

    def keep(self, photo_id: int, view: View) -> None:
        self._views[photo_id] = view
        if len(self._views) > VIEWS_KEPT:
            self._views.popitem(last=False)

    def layout(self, photo_id: int) -> Layout:
        if not (layout := self._layouts.pop(photo_id, None)):
            view = self._views.get(photo_id)
            layout = view.layout() if view else photos.layout_of(self._store, photo_id)
        self._layouts[photo_id] = layout
        if len(self._layouts) > LAYOUTS_KEPT:
            self._layouts.popitem(last=False)
        return layout

    def view_in_passing(self, photo_id: int) -> View | PackedView:
        """Most candidates match nothing, and would only push out the views that are needed again."""
        return self._views.get(photo_id) or photos.packed_view_of(self._store, photo_id)

    def retriever(self, settings: Settings, newcomers: Mapping[int, Features] | None = None) -> Retriever:
        """Over the stored photos, and some that are about to be stored."""
        self.refresh()
        rows = photos.segments(self._store)
        self._segments = {row.name: self._segment(row) for row in rows}
        tail = self._tail(rows)
        key = {name: seal for name, (seal, _) in self._segments.items()}, tail[0].tolist()
        if newcomers or not self._retriever or self._retriever[0] != key:
            parts = [segment for _, segment in self._segments.values()]
            self._retriever = (
                None if newcomers else key,
                Retriever([*parts, self._in_memory(tail, newcomers or {})], settings),
            )
        return self._retriever[1]

    def tables(self) -> list[Table]:
        """Over the photos that have parts."""
        self.refresh()
        rows = photos.segments(self._store)
        self._tables = {row.name: self._tables[row.name] for row in rows if row.name in self._tables}
        first = rows[-1].last_photo + 1 if rows else 0
        if self._tail_table.photo_ids.tolist() != contours.photos_with_parts(self._store, first, _LAST):
            self._tail_table = make_table(contours.parts_of(self._store, first, _LAST))
        return [*map(self._table, rows), self._tail_table]

    def enrolled(self, settings: Settings) -> Enrolled:
        self.refresh()
        if self._unmodelled != (unmodelled := untraced.example_ids(self._store)):
            self._enrolled, self._unmodelled = None, unmodelled
        wanted, known = examples.example_ids(self._store), self._enrolled.examples if self._enrolled else {}
        if not self._enrolled or wanted != list(known):
            self._enrolled = Enrolled(
                {one: known.get(one) or examples.example(self._store, one) for one in wanted}, settings
            )
        return self._enrolled

    def refresh(self) -> None:
        """After a rebuild, the same ids have other features."""
        if self._generation != (generation := configuration.generation(self._store)):
            self._generation = generation
            self.forget()

    def _in_memory(self, tail: segments.Summaries, newcomers: Mapping[int, Features]) -> Segment:
        photo_ids, _, vectors = tail
        views = [*map(self.view, photo_ids.tolist()), *(features.view for features in newcomers.values())]
        summaries = (
            np.array([*photo_ids, *newcomers], np.int64),
            np.array([len(view.keypoints) for view in views], np.int64),
            np.vstack([vectors, *(features.vector for features in newcomers.values())]),
        )
        return segments.in_memory(summaries, lambda: (view.keypoints for view in views))

    def seal_tail(self) -> bool:
        """Turn a full tail into a segment, merged with the small ones before it. Call it while writing."""
        rows = photos.segments(self._store)
        tail = self._tail(rows)[0].tolist()
        if len(tail) < TAIL:
            return False
        first, tier = tail[0], 0
        while tier < TOP_TIER and [row.tier for row in rows[1 - FAN_OUT :]] == [tier] * (FAN_OUT - 1):
            first, tier, rows = rows[1 - FAN_OUT].first_photo, tier + 1, rows[: 1 - FAN_OUT]
        self.replace(SegmentRow("", first, tail[TAIL - 1], tier))
        return True

    def replace(self, row: SegmentRow) -> None:
        """Write a run of photos as a segment with a name that no copy or backup of the database has used."""
        photos.drop_segments(self._store, row.first_photo, row.last_photo)
        if len(photos.summaries(self._store, row.first_photo, row.last_photo)[0]):
            row = row._replace(name=secrets.token_hex(8))
            self._write(row, self._workspace.folder() / row.name)
            self._table(row)
            photos.put_segment(self._store, row)

    def wrong_segments(self) -> list[SegmentRow]:
        """Those whose files pass as sound, yet hold other lists or parts than their photos give."""
        wrong = []
        for row in photos.segments(self._store):
            if segments.seal_of(stem := self._workspace.path / row.name):
                summaries, keypoints = self._contents(row)
                stored, expected = segments.open_segment(stem, summaries), segments.in_memory(summaries, keypoints)
                if not _same(stored.postings, expected.postings):
                    wrong.append(row)
                    continue
            if (table := self._sound_table(row)) and not _same(table, self._fresh_table(row)):
                wrong.append(row)
        return wrong

    def sweep(self) -> None:
        """Delete the files of segments that the database does not name. Call it after a commit."""
        if self._store.db.conn.in_transaction:  # a rollback may still need them
            return
        with self._store.writing():
            names = {row.name for row in photos.segments(self._store)}
            self._segments = {name: opened for name, opened in self._segments.items() if name in names}
            for suffix in segments.SUFFIXES:
                for path in self._workspace.folder().glob(f"*{suffix}"):
                    if path.name.partition(".")[0] not in names:
                        with suppress(OSError):  # Windows keeps a file that another process has mapped
                            path.unlink()

    def _tail(self, rows: list[SegmentRow]) -> segments.Summaries:
        return photos.summaries(self._store, rows[-1].last_photo + 1 if rows else 0, _LAST)

    def _segment(self, row: SegmentRow) -> tuple[bytes | None, Segment]:
        stem = self._workspace.folder() / row.name
        seal = segments.seal_of(stem)
        if seal and row.name in self._segments and self._segments[row.name][0] == seal:
            return self._segments[row.name]
        if not seal:
            self._write(row, stem)
        summaries = photos.summaries(self._store, row.first_photo, row.last_photo)
        return segments.seal_of(stem), segments.open_segment(stem, summaries)

    def _table(self, row: SegmentRow) -> Table:
        if not (table := self._sound_table(row)):
            with self._workspace.explaining():
                segments.write_table(self._workspace.folder() / row.name, table := self._fresh_table(row))
        return table

    def _sound_table(self, row: SegmentRow) -> Table | None:
        """None if its file is missing or touched, or if photos have got their parts since."""
        if not (seal := segments.seal_of(stem := self._workspace.path / row.name, segments.TABLE_FILES)):
            return None
        if row.name not in self._tables or self._tables[row.name][0] != seal:  # a new map would fault its pages in anew
            self._tables[row.name] = seal, segments.open_table(stem)
        table = self._tables[row.name][1]
        expected = contours.photos_with_parts(self._store, row.first_photo, row.last_photo)
        return table if table.photo_ids.tolist() == expected else None

    def _fresh_table(self, row: SegmentRow) -> Table:
        return make_table(contours.parts_of(self._store, row.first_photo, row.last_photo))

    def _write(self, row: SegmentRow, stem: Path) -> None:
        with self._workspace.explaining():
            segments.write_segment(stem, *self._contents(row))

    def _contents(self, row: SegmentRow) -> tuple[segments.Summaries, segments.Photos]:
        self.refresh()
        summaries = photos.summaries(self._store, row.first_photo, row.last_photo)
        return summaries, lambda: (self._view_unkept(photo_id).keypoints for photo_id in summaries[0].tolist())

    def _view_unkept(self, photo_id: int) -> View:
        return self._views.get(photo_id) or photos.view_of(self._store, photo_id)


def _same(arrays: Iterable[Any], others: Iterable[Any]) -> bool:
    return all(map(np.array_equal, arrays, others, strict=True))
