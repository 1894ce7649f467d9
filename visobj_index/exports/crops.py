"""A folder for each object, with a crop of each sighting."""

from collections import Counter
from pathlib import Path

from ..outlines import around
from ..results import Exported
from ..sync import OnProgress
from ..text import file_name
from .cutting import Cut, cut
from .selection import Selection

SIZE = 2048  # px at most
MARGIN = 0.04  # outlines stop a little short of a thing's edge


def write(chosen: Selection, folder: Path, progress: OnProgress | None) -> Exported:
    cuts = []
    for thing in chosen.objects:
        (home := folder / file_name(thing.object_id, thing.name)).mkdir()
        copies: Counter[int] = Counter()
        for seen in chosen.places(thing):
            copies[seen.photo_id] += 1
            number = f".{copies[seen.photo_id]}" * (copies[seen.photo_id] > 1)
            target = home / f"{file_name(seen.photo_id, Path(seen.path).stem)}{number}.jpg"
            cuts.append(
                Cut(seen.photo_id, around(seen.polygon, chosen.photos[seen.photo_id].size, MARGIN), SIZE, target)
            )
    unreadable = cut(chosen, cuts, progress)
    return Exported(len(chosen.objects), sum(one.target.exists() for one in cuts), unreadable)
