"""The index in forms that other tools open."""

import os
from typing import IO

from ..errors import VisobjError
from ..index import Index
from ..results import EXPORTS, Exported
from ..roots import PathLike
from ..store.database import Store
from ..sync import OnProgress
from . import coco, table
from .selection import select
from .targets import new_file, new_folder
lazy from . import crops, graphml, report


def export(
    index: Index,
    store: Store,
    form: str,
    out: PathLike | IO[bytes],
    kind: str | None,
    min_photos: int,
    replace: bool,
    progress: OnProgress | None,
) -> Exported:
    if form not in EXPORTS:
        raise VisobjError(f"there is no format {form!r}; the formats are {', '.join(EXPORTS)}")
    if form == "graphml":
        if kind not in ("object", None) or min_photos:
            raise VisobjError("graphml holds the whole graph, so it takes no kind and no least number of photos")
        with new_file(out, graphml.MARK, replace) as file:
            return graphml.write(store, file)
    if form in ("coco", "csv"):
        mark, write = (coco.MARK, coco.write) if form == "coco" else (table.MARK, table.write)
        with new_file(out, mark, replace) as file:
            return write(select(index, kind, min_photos), file)
    if not isinstance(out, str | os.PathLike):
        raise VisobjError(f"{form} is a folder of files, so it needs a folder's name")
    with new_folder(out, replace) as folder:
        return (crops if form == "crops" else report).write(select(index, kind, min_photos), folder, progress)
