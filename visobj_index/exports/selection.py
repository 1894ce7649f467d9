"""What an export holds, read from one state of the index."""

from dataclasses import dataclass

from ..index import Index
from ..results import Photo, Sighting, VisualObject


@dataclass(frozen=True)
class Selection:
    objects: list[VisualObject]
    sightings: dict[int, list[Sighting]]  # by object, each at every path of its photo
    photos: dict[int, Photo]
    index: Index

    def places(self, thing: VisualObject) -> list[Sighting]:
        """Each once, however many paths its photo has."""
        return [one for one in self.sightings[thing.object_id] if one.path == self.photos[one.photo_id].path]


def select(index: Index, kind: str | None, min_photos: int) -> Selection:
    with index.snapshot():
        objects = index.objects(kind, min_photos)
        sightings: dict[int, list[Sighting]] = {one.object_id: index.sightings(one.object_id) for one in objects}
        photos = index.photos_by_id({one.photo_id for some in sightings.values() for one in some})
    return Selection(objects, sightings, photos, index)
