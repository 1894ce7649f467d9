"""Extracting and matching everything again."""

import os

from .enrolment import renew_examples
from .errors import VisobjError
from .objects.update import form_afresh, remember_objects
from .results import Report
from .scan import Arrival, Target, compare
from .settings import Settings
from .store import configuration, files, photos
from .sync import OnProgress, Parts, Sync


def rebuild(parts: Parts, settings: Settings, workers: int | None, progress: OnProgress | None) -> Report:
    """In one transaction: readers see the old index until the new one is whole, and a stop changes nothing."""
    store, sync = parts.store, Sync(parts, settings, workers, progress)
    sync.forming_objects = False
    with store.writing():
        folders = files.folders(store)
        targets = [Target(folder) for folder in folders]
        if offline := compare(store, targets).offline:
            raise VisobjError(
                f"{offline[0].path} is offline ({offline[0].error}), and a rebuild would lose its photos;"
                " connect it, or use `visobj relocate` or `visobj remove`"
            )
        former, digests = remember_objects(store), photos.digests(store)
        known = [
            (file, folder) for folder in folders for file in files.files_in(store, folder) if file.status == "indexed"
        ]
        known.sort(key=lambda pair: (pair[0].photo_id, pair[0].name))
        photos.clear(store)
        configuration.start_generation(store, settings)
        renew_examples(store, settings)
        # First the known photos, in their old order and with their old ids. Then whatever has changed on disk.
        sync.ingest([Arrival(folder.path + file.name, file, digests[file.photo_id or 0]) for file, folder in known])
        differences = compare(store, targets)
        failed = {problem.path for problem in sync.report.failed}
        differences.unchanged = 0
        differences.arrivals = [arrival for arrival in differences.arrivals if os.fsdecode(arrival.path) not in failed]
        sync.apply(differences)
        form_afresh(store, former, settings)
    parts.cache.sweep()
    return sync.report
