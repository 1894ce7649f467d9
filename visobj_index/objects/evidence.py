"""The stored fragments as geometry, and the record of what one update has changed."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

import cv2
import numpy as np

from ..compiled import Array, brief
from ..features.view import Layout, View
from ..matching.homography import transfer
from ..polygons import count_inside
from ..settings import Settings
from ..store import fragments, identities
from ..store.database import Store
from ..store.fragments import Region
from ..store.identities import Identity
from .paper import Box, Paper

VOTERS = 8  # the best supported fragments of a prototype speak for it
LEADING = 6  # prototypes of a photo, the best supported, against which all its others are held
ENDS_KEPT, PAPERS_KEPT = 1024, 16  # with more, memory would grow with the index, which seldom asks twice
Views = Callable[[int], View]
Layouts = Callable[[int], Layout]


class End:
    """One end of a fragment, in pixels of its photo."""

    __slots__ = "__dict__", "_layouts", "area", "rank", "region", "support"

    def __init__(self, region: Region, layouts: Layouts, known: dict[str, object]) -> None:
        """`known` holds the cached properties. They stay true when the end moves to another prototype."""
        self.region, self._layouts, self.__dict__ = region, layouts, known
        self.support, self.area = region.support, region.area
        self.rank = -region.support, region.fragment_id

    @cached_property
    def outline(self) -> Array:
        return fragments.outline_from(self.region.outline)

    @cached_property
    def map(self) -> Array:
        return fragments.map_from(self.region.map)

    @cached_property
    def pairs(self) -> Array:
        return fragments.pairs_from(self.region.inliers, self.region.side)

    @cached_property
    def points(self) -> Array:
        return self._layouts(self.region.photo_id).points(self.pairs[:, 0])

    @cached_property
    def landed(self) -> Array:
        """Their partners in the other photo."""
        return self._layouts(self.region.other_photo).points(self.pairs[:, 1])

    @property
    def other_size(self) -> tuple[int, int]:
        return self._layouts(self.region.other_photo).size

    @cached_property
    def box(self) -> Box:
        return cv2.boundingRect(self.outline)

    @cached_property
    def motion(self) -> tuple[complex, complex, complex]:
        """The middle of the inliers, where that goes in the other photo, and the turn and zoom there."""
        return _motion(self.points, self.map)

    def count_in(self, outline: Array) -> int:
        return count_inside(outline, self.points)

    def share_in(self, outline: Array) -> float:
        return self.count_in(outline) / len(self.points)


@brief
def _motion(points: Array, model: Array) -> tuple[complex, complex, complex]:
    x = y = np.float64(0)
    for n in range(len(points)):
        x, y = x + points[n, 0], y + points[n, 1]
    x, y = x / len(points), y / len(points)
    u, v, (a, b, c, d) = transfer(model, x, y)
    return complex(x, y), complex(u, v), complex((a + d) / 2, (c - b) / 2)


def meet(one: Box, other: Box) -> bool:
    (x, y, width, height), (left, top, across, down) = one, other
    return x <= left + across and left <= x + width and y <= top + down and top <= y + height


@dataclass
class Changes:
    """Each step notes here what the later ones must look at again."""

    reshaped: set[int] = field(default_factory=set)  # prototypes with other voters
    renewed: set[int] = field(default_factory=set)  # those with another lead, or newly with enough fragments or not
    relinked: set[int] = field(default_factory=set)  # those that gained or lost a link
    dropped: dict[int, int | None] = field(default_factory=dict)  # those that are no more, each with its group
    rebound: set[int] = field(default_factory=set)  # those that have become leaves, or ceased to be
    retied: set[int] = field(default_factory=set)  # those that gained an edge
    loosened: dict[int, set[int]] = field(default_factory=lambda: defaultdict(set))  # by group, those that lost one
    sources: set[int] = field(default_factory=set)  # those from which an object may grow differently now
    surveyed: set[int] = field(default_factory=set)  # photos in which a prototype was reshaped or dropped
    led_anew: set[int] = field(default_factory=set)  # photos in which one was renewed or dropped
    bereft: set[int] = field(default_factory=set)  # photos that are no longer the source that they were
    withdrawn: set[tuple[int, int]] = field(default_factory=set)  # those that are none of one group, each with it
    regrouped: set[int] = field(default_factory=set)  # photos in which one changed its group
    photos: set[int] = field(default_factory=set)  # those whose sightings are to be derived again
    groups: set[int] = field(default_factory=set)  # those that gained or lost members
    former_kinds: dict[int, str] = field(default_factory=dict)
    summaries: set[int] = field(default_factory=set)  # objects to sum up again even if no sighting changes


class Evidence:
    """What the steps of one update share."""

    def __init__(self, store: Store, views: Views, layouts: Layouts, settings: Settings) -> None:
        self.store, self.view, self.layout, self.settings = store, views, layouts, settings
        self.changes = Changes()
        self._known = lru_cache(ENDS_KEPT)(lambda photo_id, fragment_id: dict[str, object]())
        self.paper = lru_cache(PAPERS_KEPT)(lambda photo_id: Paper(views(photo_id)))
        self._voters: dict[int, list[End]] = {}
        self._identities: dict[int, Identity] = {}

    def end(self, region: Region) -> End:
        return End(region, self.layout, self._known(region.photo_id, region.fragment_id))

    def voters(self, prototype_id: int, anew: bool = False) -> list[End]:
        """The best supported first."""
        if anew or prototype_id not in self._voters:
            if len(self._voters) > ENDS_KEPT // 2:
                self._voters.clear()
            self._voters[prototype_id] = list(map(self.end, fragments.best_of(self.store, prototype_id, VOTERS)))
        return self._voters[prototype_id]

    def identity(self, object_id: int) -> Identity:
        """Only for use after the groups have their ids."""
        if object_id not in self._identities:
            self._identities[object_id] = identities.identity(self.store, object_id)
        return self._identities[object_id]

    def change_identity(self, object_id: int, **values: object) -> None:
        identities.change(self.store, object_id, **values)
        self._identities.pop(object_id, None)
