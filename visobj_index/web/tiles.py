"""The crops that pages show."""

from collections.abc import Sequence
from typing import NamedTuple

from ..index import Index
from ..outlines import Frame, around
from ..results import Hit, Photo, Polygon, Sighting, VisualObject

SIZE = 320  # px
MARGIN = 0.1  # of the outline, on each side


class Tile(NamedTuple):
    src: str
    frame: Frame | None = None  # of the crop, in the photo
    polygon: Polygon | None = None


def image_of(photo_id: int, size: int, frame: Frame | None = None) -> str:
    return f"/api/photos/{photo_id}/image?size={size}" + (f"&box={','.join(map(str, frame))}" if frame else "")


def tile_of(photo: Photo, polygon: Polygon | None, size: int = SIZE, margin: float = MARGIN) -> Tile:
    frame = around(polygon, photo.size, margin, square=True) if polygon else None
    return Tile(image_of(photo.photo_id, size, frame), frame, polygon)


def with_tiles[Seen: (Sighting, Hit)](index: Index, rows: Sequence[Seen]) -> list[tuple[Seen, Tile]]:
    photos = index.photos_by_id({row.photo_id for row in rows})
    return [(row, tile_of(photos[row.photo_id], row.polygon)) for row in rows]


def with_covers(index: Index, objects: Sequence[VisualObject]) -> list[tuple[VisualObject, Tile]]:
    """One that is in no photo has its example, if it was enrolled."""
    photos = index.photos_by_id({one.cover_photo_id for one in objects if one.cover_photo_id})
    return [
        (
            one,
            tile_of(photos[one.cover_photo_id], one.cover_polygon)
            if one.cover_photo_id in photos
            else Tile(f"/api/objects/{one.object_id}/example?size={SIZE}"),
        )
        for one in objects
    ]


def covers_by_id(index: Index, object_ids: Sequence[int]) -> dict[int, tuple[VisualObject, Tile]]:
    return {one.object_id: (one, tile) for one, tile in with_covers(index, [*index.objects_by_id(object_ids).values()])}
