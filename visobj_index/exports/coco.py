"""COCO's format for instance segmentation: a category for each object, and a polygon for each sighting."""

import json
from importlib.metadata import version
from typing import IO, Any

from ..outlines import bounds, surface
from ..results import Exported, Photo, Sighting
from .selection import Selection

INFO = {"description": "Exported by visobj-index"}
MARK = json.dumps({"info": INFO}).rstrip("}").encode()


def write(chosen: Selection, file: IO[bytes]) -> Exported:
    places = [one for thing in chosen.objects for one in chosen.places(thing)]
    document = {
        "info": {**INFO, "version": version("visobj-index")},
        "licenses": [],
        "images": [_image(photo) for _, photo in sorted(chosen.photos.items())],
        "categories": [{"id": one.object_id, "name": one.title, "supercategory": one.kind} for one in chosen.objects],
        "annotations": [_annotation(number, one) for number, one in enumerate(places, 1)],
    }
    file.write(json.dumps(document).encode() + b"\n")
    return Exported(len(chosen.objects), len(places))


def _image(photo: Photo) -> dict[str, Any]:
    return {
        "id": photo.photo_id,
        "file_name": photo.path,
        "width": photo.width,
        "height": photo.height,
        "date_captured": photo.taken_at,
    }


def _annotation(number: int, seen: Sighting) -> dict[str, Any]:
    corners = (seen.polygon * 3)[: max(3, len(seen.polygon))]  # readers take four numbers for a box
    return {
        "id": number,
        "image_id": seen.photo_id,
        "category_id": seen.object_id,
        "segmentation": [[value for corner in corners for value in corner]],
        "bbox": bounds(seen.polygon),
        "area": round(surface(seen.polygon), 1),
        "iscrowd": 0,
        "score": seen.score,
    }
