"""Comparing all that is derived with a recomputation from what is stored."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing

from sqlite_utils import Database

from .objects.evidence import Evidence
from .objects.update import evidence_of, form_afresh, remember_objects
from .parts import Parts
from .store import configuration, contours, derived, files, integrity, photos
from .store.database import Store

MOST_TOLD = 20  # faults of one sort


def check(parts: Parts) -> list[str]:
    store = parts.store
    with store.reading():
        if faults := integrity.damage(store) or integrity.contradictions(store) or _damaged_parts(store):
            return faults
        return [
            *_differences(parts),
            *(f"the cached segment {row.name} differs from its photos" for row in parts.cache.wrong_segments()),
        ]


def repair(parts: Parts) -> None:
    store = parts.store
    with store.writing():
        former = remember_objects(store)
        integrity.drop_orphans(store)
        contours.drop_parts(store, contours.damaged(store))  # the next add traces them again
        files.settle_presence(store, set(photos.digests(store)))
        form_afresh(evidence_of(parts, configuration.stored_settings(store)), former)
        for row in parts.cache.wrong_segments():
            parts.cache.replace(row)
    parts.cache.sweep()
    store.checkpoint()


def derive_again(parts: Parts) -> None:
    """After a migration that changed the rules. Of several processes that open the index, the first does it."""
    store = parts.store
    with store.writing():
        if store.meta("underived"):
            form_afresh(evidence_of(parts, configuration.stored_settings(store)), remember_objects(store))
    store.checkpoint()


def _damaged_parts(store: Store) -> list[str]:
    return [f"the contour parts of photo {photo_id} are damaged" for photo_id in contours.damaged(store)[:MOST_TOLD]]


def _differences(parts: Parts) -> Iterator[str]:
    """The recomputation goes into a temporary database, so that a check neither writes nor holds up a writer."""
    stored = evidence_of(parts, configuration.stored_settings(parts.store))
    with closing(Database(sqlite3.connect(""), execute_plugins=False)) as scratch:
        fresh = Store(scratch, create=True)
        with fresh.writing():
            derived.copy_what_is_given(parts.store, fresh)
            form_afresh(Evidence(fresh, stored.view, stored.layout, stored.settings), {})
        for subject in derived.ACCOUNTS:
            found, expected = (derived.account(store, subject) for store in (parts.store, fresh))
            wrong = sorted({photo_id for photo_id, _ in found.items() ^ expected.items()})
            for photo_id in wrong[:MOST_TOLD]:
                yield f"{subject.format(photo_id)}: not what the fragments, examples and edits give"
            if len(wrong) > MOST_TOLD:
                yield f"the same in {len(wrong) - MOST_TOLD} more photos"
