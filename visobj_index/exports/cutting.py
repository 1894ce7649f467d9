"""Cutting many crops from photos, on all cores."""

from collections import defaultdict
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from ..drawing.canvas import save
from ..errors import UnknownPhoto, UnreadableImage
from ..outlines import Frame
from ..pictures import scaled
from ..results import Problem, Progress
from ..sync import OnProgress
from ..workers import ahead, cores, libraries_on_one_thread
from .selection import Selection


class Cut(NamedTuple):
    photo_id: int
    frame: Frame
    size: int
    target: Path


def cut(chosen: Selection, cuts: Iterable[Cut], progress: OnProgress | None) -> list[Problem]:
    """Each crop has our mark, so that it is never indexed. Returns the photos that could not be read."""
    by_photo: dict[int, list[Cut]] = defaultdict(list)
    for one in dict.fromkeys(cuts):
        by_photo[one.photo_id].append(one)
    errors: dict[int, str] = {}
    # On the way out it waits for the few photos under way, whose crops must not outlive a draft that is removed.
    with libraries_on_one_thread(), ThreadPoolExecutor(cores()) as threads:

        def start(photo_id: int) -> Future[str | None] | str:
            try:
                return threads.submit(_cut_from, chosen.index.original(photo_id), by_photo[photo_id])
            except UnreadableImage, UnknownPhoto:
                return "it is offline, or has changed since it was indexed"

        for done, (photo_id, work) in enumerate(ahead(((one, start(one)) for one in by_photo), 2 * cores()), 1):
            if error := work if isinstance(work, str) else work.result():
                errors[photo_id] = error
            if progress:
                progress(Progress(done, len(by_photo)))
    return [Problem(chosen.photos[photo_id].path, error) for photo_id, error in errors.items()]


def _cut_from(path: str, cuts: list[Cut]) -> str | None:
    try:
        for one in cuts:
            save(scaled(path, one.frame, one.size), one.target)
    except UnreadableImage as error:
        return str(error)
    return None
