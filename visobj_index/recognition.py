"""Recognising a known outline in a view: the step that `contains`, `enroll` and ingest share."""

import heapq
from collections.abc import Sequence

import numpy as np

from .compiled import Array
from .extraction import Features
from .features.scene import Scene
from .features.view import View
from .matching.carrying import carry
from .matching.contours import match_contours, promise
from .matching.views import match_views
from .objects.natures import is_overlay
from .retrieval import segments
from .retrieval.candidates import Retriever
from .settings import Settings
from .store.examples import Example, Placement

EXAMPLES_TRIED = 96  # on one photo; a shelf holds many products
MODELS_TRIED = 48  # of plain examples; each takes about a millisecond


def recognise(
    known: View, outlines: Sequence[tuple[int, Array]], view: View, settings: Settings, as_photo: bool = False
) -> list[Placement]:
    """Where the objects outlined in `known` (in its working pixels) lie in `view` (in pixels of its photo)."""
    found = []
    for match in match_views(known, view, settings):
        if as_photo and is_overlay(known, view, match.pairs, match.hull_a):  # an outline may take in a watermark
            continue
        for object_id, outline in outlines:
            if (carried := carry(known, view, outline, match.pairs, settings)) and carried.is_whole:
                found.append(Placement(object_id, view.in_photo(carried.outline), carried.support))
    return found


def recognise_example(example: Example, view: View, settings: Settings) -> list[Placement]:
    return recognise(example.view, [(example.object_id, example.view.frame)], view, settings.for_queries())


def recognise_model(example: Example, scene: Scene, settings: Settings) -> list[Placement]:
    fits = match_contours(example.model, scene, settings.colour) if example.model else []
    return [Placement(example.object_id, scene.in_photo(fit.outline), fit.support) for fit in fits if fit.verified]


class Enrolled:
    """The enrolled examples, searchable. They have lists of their own, so that photos never crowd them out."""

    def __init__(self, examples: dict[int, Example], settings: Settings) -> None:
        self.examples, self._settings, self._retriever = examples, settings, None
        self.plain = [example for example in examples.values() if example.model]
        if examples:
            keypoints = [example.view.keypoints for example in examples.values()]
            vectors = np.array([np.frombuffer(example.vector, np.int8) for example in examples.values()])
            summaries = np.array(list(examples)), np.array(list(map(len, keypoints))), vectors
            self._retriever = Retriever([segments.in_memory(summaries, lambda: keypoints)], settings)

    def candidates(self, features: Features) -> list[Example]:
        found = self._retriever.spread(features, EXAMPLES_TRIED) if self._retriever else []
        return [self.examples[example_id] for example_id in found]

    def plain_candidates(self, scene: Scene) -> list[Example]:
        """Those whose parts are most like some of the scene's."""
        if len(self.plain) <= MODELS_TRIED:
            return self.plain
        return heapq.nlargest(MODELS_TRIED, self.plain, lambda one: promise(one.model, scene) if one.model else 0)

    def recognise(self, features: Features) -> list[tuple[int, Placement]]:
        """Each placement with its example's id."""
        found = [(one, recognise_example(one, features.view, self._settings)) for one in self.candidates(features)]
        if scene := features.scene:
            found += [(one, recognise_model(one, scene, self._settings)) for one in self.plain_candidates(scene)]
        return [(one.example_id, placement) for one, placements in found for placement in placements]
