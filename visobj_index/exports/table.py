"""CSV, with a row for each sighting."""

import codecs
from typing import IO, cast

from ..outlines import bounds
from ..results import Exported, Sighting
from ..text import write_csv
from .selection import Selection

BOX = ("x", "y", "width", "height")
COLUMNS = (*Sighting.__annotations__, *BOX)
MARK = ",".join(COLUMNS).encode() + b"\n"


def write(chosen: Selection, file: IO[bytes]) -> Exported:
    rows = [vars(one) | dict(zip(BOX, bounds(one.polygon))) for some in chosen.sightings.values() for one in some]
    write_csv(cast(IO[str], codecs.getwriter("utf-8")(file)), COLUMNS, rows)
    return Exported(len(chosen.objects), len(rows))
