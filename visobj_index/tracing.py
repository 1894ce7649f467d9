"""Giving contours to the photos and examples that lack them. Nothing else about them changes."""

import os
from collections.abc import Iterator
from functools import partial

from .enrolment import learn
from .errors import VisobjError
from .features.contours import Contours, find_contours
from .ingest import BATCH
from .parts import Parts
from .photos.decode import decode
from .photos.reading import identify
from .settings import Settings
from .store import contours, examples, untraced
from .store.database import Store
from .store.untraced import Untraced
from .workers import cores, libraries_on_one_thread, pool


def trace_photos(parts: Parts, lacking: list[Untraced], settings: Settings, workers: int | None) -> Iterator[int]:
    """Yields how many files each transaction dealt with."""
    with libraries_on_one_thread(), pool(workers or cores()) as threads:
        for start in range(0, len(lacking), BATCH):
            batch = lacking[start : start + BATCH]
            traced = list(threads.map(partial(_contours_of, settings=settings), batch))
            with parts.store.writing():
                for photo, found in zip(batch, traced):
                    if found is not None:
                        contours.put_parts(parts.store, photo.photo_id, found)
            yield len(batch)
    with parts.store.reading():
        parts.cache.tables()  # so that no query has to write them


def trace_examples(store: Store, settings: Settings) -> None:
    with libraries_on_one_thread():
        while True:
            with store.writing():
                if not (batch := untraced.example_ids(store)[:BATCH]):
                    return
                for example_id in batch:
                    size = examples.example(store, example_id).view.size
                    contours.put_model(
                        store, example_id, learn(examples.pixels_of(store, example_id), size, settings).model
                    )


def _contours_of(photo: Untraced, settings: Settings) -> Contours | None:
    """None if the file has changed, or cannot be read now. A scan deals with those."""
    try:
        pixels = decode(os.fsdecode(photo.path), settings.side).pixels
    except VisobjError:
        return None
    return find_contours(pixels) if identify(photo.path, photo.stamp) == photo.digest else None
