"""Recognising a known outline in a view: the step that `contains`, `enroll` and ingest share."""

import os
from collections.abc import Sequence

import numpy as np

from .compiled import Array
from .extraction import Features
from .features.view import View
from .matching.carrying import Carried, carry
from .matching.views import match_views
from .retrieval import segments
from .retrieval.candidates import Retriever
from .settings import Settings
from .store.examples import Example, Placement

MIN_COVERAGE = float(
    os.environ.get("COV", 0.15)
)  # of the outline; less is a mark or a phrase that other things carry too
MIN_LIGHT = float(os.environ.get("LIGHT", 0.4))
EXAMPLES_TRIED = 96  # on one photo; a shelf holds many products


def recognise(known: View, outlines: Sequence[tuple[int, Array]], view: View, settings: Settings) -> list[Placement]:
    """Where the objects outlined in `known` (in its working pixels) lie in `view` (in pixels of its photo)."""
    found = []
    for match in match_views(known, view, settings):
        for object_id, outline in outlines:
            if (carried := carry(known, view, outline, match.pairs, settings)) and _is_the_thing(carried):
                found.append(Placement(object_id, view.in_photo(carried.outline), carried.support))
    return found


def _is_the_thing(carried: Carried) -> bool:
    if os.environ.get("V"):
        print("   ", carried.places, round(carried.coverage, 2), np.round(carried.likeness, 2))
    return carried.coverage >= MIN_COVERAGE and carried.likeness.light >= MIN_LIGHT * carried.likeness.trust


def recognise_example(example: Example, view: View, settings: Settings) -> list[Placement]:
    return recognise(example.view, [(example.object_id, example.view.frame)], view, settings.for_queries())


class Enrolled:
    """The enrolled examples, searchable. They have lists of their own, so that photos never crowd them out."""

    def __init__(self, examples: dict[int, Example], settings: Settings) -> None:
        self.examples, self._settings, self._retriever = examples, settings, None
        if examples:
            keypoints = [example.view.keypoints for example in examples.values()]
            vectors = np.array([np.frombuffer(example.vector, np.int8) for example in examples.values()])
            summaries = np.array(list(examples)), np.array(list(map(len, keypoints))), vectors
            self._retriever = Retriever([segments.in_memory(summaries, lambda: keypoints)], settings)

    def candidates(self, features: Features) -> list[Example]:
        found = self._retriever.spread(features, EXAMPLES_TRIED) if self._retriever else []
        return [self.examples[example_id] for example_id in found]

    def recognise(self, features: Features) -> list[tuple[int, Placement]]:
        """Each placement with its example's id."""
        tried = self.candidates(features)
        return [
            (one.example_id, found) for one in tried for found in recognise_example(one, features.view, self._settings)
        ]
