"""What `find` is asked for, in the forms that keypoints and contours each need."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..extraction import Features, extract_keypoints
from ..features.figure import BUSY, count_parts, is_plain
from ..matching.homography import project
from ..matching.model import Model, make_model, model_of_place
from ..parts import Parts
from ..photos.decode import ImageLike, load
from ..polygons import hull
from ..settings import Settings
from ..store import contours, examples, photos, places
from ..workers import cores
from .expansion import Lead

VIEWS_OF_AN_OBJECT = 3
AROUND = 1.15  # times a plain thing's outline: keypoints of its corners lie just outside


class Query(NamedTuple):
    features: Features
    outlined: bool  # its frame is the thing's outline, and not just where the picture ends
    mirrored: bool = False


@dataclass
class Subject:
    queries: list[Query]
    is_plain: bool  # so that keypoints, even where they find something, miss much
    _models: Callable[[], list[tuple[Model | None, bool]]]
    sightings: list[Lead] = field(default_factory=list)
    is_busy: bool = False  # so that contours would find nothing more

    @cached_property
    def models(self) -> list[tuple[Model, bool]]:
        """Each with whether it is mirrored. They are made only if keypoints are not enough."""
        return [(model, mirrored) for model, mirrored in self._models() if model]


def of_image(image: ImageLike, box: Sequence[float] | None, mirror: bool, method: str, settings: Settings) -> Subject:
    pictures = [(picture := load(image, settings.side, box), False)]
    if mirror:
        pictures.append((replace(picture, pixels=np.ascontiguousarray(picture.pixels[:, ::-1])), True))
    subject = Subject([], False, lambda: [(make_model(one.pixels), mirrored) for one, mirrored in pictures])
    if method != "contours":
        subject.queries = [
            Query(extract_keypoints(one, settings, cores()), box is not None, mirrored) for one, mirrored in pictures
        ]
        parts = count_parts(subject.queries[0].features.view.colours)
        subject.is_plain, subject.is_busy = is_plain(parts, box is not None), parts > BUSY
    if method == "auto" and subject.is_plain and box is not None:
        for model, mirrored in subject.models:  # the grain of a table would match wherever the table is seen
            query = subject.queries[mirrored]
            outline = hull(project(model.frame, AROUND * model.outline))
            subject.queries[mirrored] = query._replace(features=query.features.within(outline))
    return subject


def of_object(parts: Parts, object_id: int, method: str) -> Subject:
    """Its examples and best views as queries, and its sightings as hits. No file is read."""
    store, example_ids = parts.store, examples.examples_of(parts.store, object_id)
    seen = list(places.places_of(store, object_id))
    taught = [
        model for example_id in example_ids[:VIEWS_OF_AN_OBJECT] if (model := contours.model_of(store, example_id))
    ]

    def models() -> list[tuple[Model | None, bool]]:
        best = [] if taught else seen[:VIEWS_OF_AN_OBJECT]
        scenes = contours.scenes_of(store, [photo_id for photo_id, _ in best])
        stored = [model_of_place(scenes[photo_id], place.outline) for photo_id, place in best if photo_id in scenes]
        return [(model, False) for model in (*taught, *stored)]

    subject = Subject([], bool(taught), models)
    for photo_id, place in seen:
        outline = parts.cache.view(photo_id).in_working(place.outline)
        subject.sightings.append(Lead(photo_id, outline, outline, place.support))
    if method != "contours":
        for example in (examples.example(store, example_id) for example_id in example_ids):
            subject.queries.append(Query(Features.stored(example.view, example.vector), True))
        for photo_id, outline, *_ in subject.sightings[:VIEWS_OF_AN_OBJECT]:
            whole = Features.stored(
                parts.cache.view(photo_id), photos.summaries(store, photo_id, photo_id)[2].tobytes()
            )
            subject.queries.append(Query(whole.within(outline), False))
        subject.is_busy = bool(subject.queries) and count_parts(subject.queries[0].features.view.colours) > BUSY
    return subject
