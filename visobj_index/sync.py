"""Bringing the database into line with what a scan found. The heavy libraries load only if a file must be read."""

import os
from collections.abc import Callable, Sequence
from contextlib import closing

from .parts import Parts
from .photos.walk import Stamp, stamp_of
from .results import Problem, Progress, Report
from .scan import Arrival, Differences
from .settings import Settings
from .store import files, untraced
from .store.files import File
lazy from .ingest import Ingest
lazy from .objects.update import evidence_of, update_objects, update_witnesses
lazy from .tracing import trace_examples, trace_photos

TRACING = "Tracing the contours of what was indexed without them. This happens once."
OnProgress = Callable[[Progress], None]


class Sync:
    """One run of `add`."""

    def __init__(
        self,
        parts: Parts,
        settings: Settings,
        workers: int | None,
        progress: OnProgress | None,
        scheduler: str | None = None,
        on_change: Callable[[str, File], None] = lambda path, file: None,
    ) -> None:
        """`on_change` hears of each path whose state is changed."""
        self._scheduler, self._on_change = scheduler, on_change
        self._parts, self._store, self._settings, self._workers = parts, parts.store, settings, workers
        self._on_progress = progress or (lambda _: None)
        self._done = self._total = 0
        self.report = Report()
        self.forming_objects = True

    def apply(self, differences: Differences) -> Report:
        self.report.unchanged += differences.unchanged
        self.report.still_failed += differences.still_failed
        self.report.offline += differences.offline
        arrivals = self._follow_renames(differences)
        # A file as large as one that vanished may be the same, moved. Reading those first keeps its objects whole.
        sizes = {file.size for file in differences.vanished}
        self._total += len(arrivals)
        self.ingest([arrival for arrival in arrivals if arrival.file.size in sizes])
        self._retire(differences.vanished)
        self.ingest([arrival for arrival in arrivals if arrival.file.size not in sizes])
        self.trace()
        return self.report

    def ingest(self, arrivals: Sequence[Arrival]) -> None:
        if not arrivals:
            return
        self._total = max(self._total, self._done + len(arrivals))
        self._tell()
        ingest = Ingest(self._parts, self._settings, self._workers, self._scheduler, self._tell)
        with closing(ingest.run(arrivals, self._record)) as batches:
            for count in batches:
                self._done += count
                self._tell()

    def trace(self) -> None:
        """Give contours to what an earlier release indexed."""
        lacking = [one for one in untraced.photos(self._store) if _is_at_hand(one.path, one.stamp)]
        if lacking or untraced.example_ids(self._store):
            self._total = self._done + len(lacking)
            self._tell(TRACING)
            trace_examples(self._store, self._settings)
            for count in trace_photos(self._parts, lacking, self._settings, self._workers):
                self._done += count
                self._tell()

    def _tell(self, notice: str | None = None) -> None:
        self._on_progress(Progress(self._done, self._total, notice))

    def _record(self, found: list[File], new_photos: set[int]) -> None:
        roots = {folder.folder_id: folder.path for folder in files.folders(self._store)}
        # Another process may have removed the folder, or recorded the same, since the scan.
        found = [file for file in found if file.folder_id in roots]
        news = [file for file in found if not self._is_current(file)]
        self._settle(files.put_files(self._store, news) | new_photos)
        self.report.added += len(new_photos)
        self.report.recognised += max(0, sum(file.status == "indexed" for file in found) - len(new_photos))
        paths = {file: os.fsdecode(roots[file.folder_id] + file.name) for file in found}
        self.report.failed += [Problem(path, file.error) for file, path in paths.items() if file.error]
        kept = [file for file in news if self._is_current(file)]  # the old path of a moved photo is not
        self.report.missing += sum(file.status == "missing" for file in kept)
        for file in kept:
            self._on_change(paths[file], file)

    def _follow_renames(self, differences: Differences) -> list[Arrival]:
        """A file with the size, time and inode of one that has left its path is that file, and need not be read."""
        left = {file.stamp: file for file in differences.vanished + differences.overwritten if file.photo_id}
        renamed = [
            one.file for one in differences.arrivals if (old := left.get(one.file.stamp)) and _is_same(old, one.file)
        ]
        if renamed:
            with self._store.writing():
                renamed = [file for file in renamed if self._is_current(left[file.stamp])]
                self._record([file._replace(photo_id=left[file.stamp].photo_id) for file in renamed], set())
        followed = set(renamed)
        return [arrival for arrival in differences.arrivals if arrival.file not in followed]

    def _retire(self, vanished: list[File]) -> None:
        if vanished:
            with self._store.writing():
                vanished = [file for file in vanished if self._is_current(file)]
                files.drop_files(self._store, [file for file in vanished if not file.photo_id])
                self._record([file._replace(status="missing") for file in vanished if file.photo_id], set())

    def _is_current(self, file: File) -> bool:
        return files.file_at(self._store, file.folder_id, file.name) == file

    def _settle(self, photos: set[int]) -> None:
        changed = files.settle_presence(self._store, photos)
        if changed:
            update = update_objects if self.forming_objects else update_witnesses
            update(evidence_of(self._parts, self._settings), changed)


def _is_at_hand(path: bytes, stamp: Stamp) -> bool:
    """Files that are offline or locked wait for a later add, and until then cost it no heavy import."""
    try:
        return os.access(path, os.R_OK) and stamp_of(os.stat(path))[:2] == stamp[:2]
    except OSError:
        return False


def _is_same(old: File, new: File) -> bool:
    """Inodes are reused, and unzipped files share whole seconds. So the time must be a fine one, or the name agree."""
    return bool(old.inode) and (old.modified_ns % 10**9 > 0 or os.path.basename(old.name) == os.path.basename(new.name))
