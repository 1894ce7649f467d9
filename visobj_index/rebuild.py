"""Extracting and matching everything again."""

import os

from .enrolment import renew_examples
from .errors import VisobjError
from .objects.pinning import pass_pins_on
from .objects.update import evidence_of, form_afresh, remember_objects
from .parts import Parts
from .photos.reading import identify
from .results import Report
from .roots import Target
from .scan import Arrival, compare
from .settings import Settings
from .store import configuration, files, photos
from .store.database import Store
from .sync import OnProgress, Sync


def rebuild(parts: Parts, settings: Settings, workers: int | None, progress: OnProgress | None) -> Report:
    """In one transaction: readers see the old index until the new one is whole, and a stop changes nothing."""
    store, sync = parts.store, Sync(parts, settings, workers, progress)
    sync.forming_objects = False
    with store.writing():
        folders = files.folders(store)
        targets = [Target(folder) for folder in folders]
        before = compare(store, targets)
        if offline := before.offline:
            raise VisobjError(
                f"{offline[0].path} is offline ({offline[0].error}), and a rebuild would lose its photos;"
                " connect it, or use `visobj relocate` or `visobj remove`"
            )
        former, known, had = remember_objects(store), _known_photos(store, before.arrivals), photos.digests(store)
        pass_pins_on(evidence_of(parts, settings), had.keys() - {one.file.photo_id for one in known})
        photos.clear(store)
        configuration.start_generation(store, settings)
        renew_examples(store, settings)
        # First the known photos, in their old order and with their old ids. Then whatever has changed on disk.
        sync.ingest(known)
        differences = compare(store, targets)
        failed = {problem.path for problem in sync.report.failed}
        differences.unchanged = differences.still_failed = 0
        differences.arrivals = [arrival for arrival in differences.arrivals if os.fsdecode(arrival.path) not in failed]
        sync.apply(differences)
        form_afresh(evidence_of(parts, settings), former)
        sync.report.missing = len(set(had.values()) - set(photos.digests(store).values()))
    parts.cache.sweep()
    return sync.report


def _known_photos(store: Store, arrivals: list[Arrival]) -> list[Arrival]:
    """The files that hold known photos, also where they have moved since the last scan, in order of id."""
    digests, known = photos.digests(store), {}
    for folder in files.folders(store):
        for file in files.files_in(store, folder):
            if file.photo_id and file.status == "indexed":
                known[folder.path + file.name] = Arrival(folder.path + file.name, file, digests[file.photo_id])
    for path, file, *_ in arrivals:
        known.pop(path, None)
        if isinstance(digest := identify(path, file.stamp), bytes) and (photo_id := photos.photo_with(store, digest)):
            known[path] = Arrival(path, file._replace(photo_id=photo_id), digest)
    return sorted(known.values(), key=lambda arrival: (arrival.file.photo_id, arrival.path))
