"""Indexes of made-up photos and fragments, for testing what is derived from them without matching any pixels."""

import numpy as np
import sqlite_utils

from visobj_index import Index
from visobj_index.extraction import Features
from visobj_index.features.keypoints import SHAPE, SUBPIXELS, Keypoints
from visobj_index.features.view import View, make_thumbnail
from visobj_index.matching.verification import Match
from visobj_index.objects.update import evidence_of, update_objects
from visobj_index.polygons import hull
from visobj_index.store import fragments, photos

SIZE = (600, 600)
POINTS = 60  # of each thing
SPAN = 120  # px across a thing


class World:
    def __init__(self, **changes):
        self.index = Index(sqlite_utils.Database(memory=True), create=True, settings=changes)
        self.store, self.settings = self.index._store, self.index.settings
        self.present, self.views = {}, {}
        with self.store.writing():
            self.store.run("insert into visobj_folders values (1, x'2f', '/', 1, '[]', '[]', '{}')")

    def photo(self, points, look=None, taken_at=None, gaudy=False):
        """A photo with keypoints at these points, missing until it is toggled. Two gaudy ones differ in colours."""
        photo = len(self.present) + 1
        rng, shapes = np.random.default_rng(look or photo), np.zeros(len(points), SHAPE)
        shapes["x"], shapes["y"] = (np.asarray(points) * SUBPIXELS).T
        shapes["scale"] = 48
        pixels = (rng.integers(100, size=(30, 30, 1)) + rng.integers(150, size=(30, 30, 3) if gaudy else 3)).astype(
            np.uint8
        )
        thumbnail = make_thumbnail(pixels.repeat(20, 0).repeat(20, 1))
        keypoints = Keypoints(SIZE, shapes, np.zeros((2, len(points)), np.uint64), np.zeros(len(points), np.uint32))
        self.views[photo], self.present[photo] = View(SIZE, keypoints, thumbnail), False
        features = Features.stored(self.views[photo], b"")
        with self.store.writing():
            photos.put_photo(self.store, photo, photo.to_bytes(4), features)
            self.store.run("update visobj_contents set taken_at = ? where photo_id = ?", taken_at, photo)
            self.store.run("insert into visobj_files values (1, ?1, ?1, 0, 0, 0, 'missing', ?1, null, null)", photo)
        return photo

    def fragment(self, photo, other, pairs, support, outlines=None):
        here, there = (self.views[one].keypoints.regions[pairs[:, end], :2] for end, one in enumerate((photo, other)))
        model = np.eye(3)
        model[:2, 2] = (there - here).mean(axis=0)
        outlines = outlines or (hull(here), hull(there))
        with self.store.writing():
            fragments.put_fragment(self.store, (photo, other), outlines, Match(pairs, model, *outlines, support))

    def toggle(self, *some):
        with self.store.writing():
            for photo in some:
                self.present[photo] = there = not self.present[photo]
                self.store.run("update visobj_contents set present = ? where photo_id = ?", there, photo)
                status = "indexed" if there else "missing"
                self.store.run("update visobj_files set status = ? where photo_id = ?", status, photo)
            update_objects(evidence_of(self.index._parts, self.settings), some)

    def photos_of_objects(self, kind="object"):
        return {
            one.object_id: {seen.photo_id for seen in self.index.sightings(one.object_id)}
            for one in self.index.objects(kind)
        }

    def events(self):
        return self.store.rows("select event, object_id, photo_id, other_object_id from visobj_changes")


class Desk(World):
    """Each photo shows some things, each a patch of keypoints, at some places."""

    def __init__(self, **changes):
        super().__init__(**{"colour": False, **changes})
        self.layouts = {}

    def show(self, layout, **options):
        """`layout` has the top left corner of each thing, by its number."""
        points = [np.random.default_rng(thing).random((POINTS, 2)) * SPAN + at for thing, at in layout.items()]
        self.layouts[photo := self.photo(np.concatenate(points), **options)] = layout
        return photo

    def match(self, photo, other, things, support, reach=1.0, as_things=None):
        """One fragment over some things, or over the left part of each."""
        pairs = []
        for thing, twin in zip(things, as_things or things):
            chosen = np.flatnonzero(np.random.default_rng(thing).random((POINTS, 2))[:, 0] <= reach)
            starts = list(self.layouts[photo]).index(thing), list(self.layouts[other]).index(twin)
            pairs.append(chosen[:, None] + np.array(starts) * POINTS)
        self.fragment(photo, other, np.concatenate(pairs), support)

    def add(self, *others, support=40, **options):
        """A photo of thing 0, somewhere, matched with some others. Each of those may be a pair with its own support."""
        photo = self.show({0: np.random.default_rng(len(self.present)).uniform(90, 390, 2)}, **options)
        for other in others:
            other, strength = other if isinstance(other, tuple) else (other, support)
            self.match(photo, other, [0], strength)
        self.toggle(photo)
        return photo

    def clique(self, count, support=40, **options):
        members = []
        for _ in range(count):
            members.append(self.add(*members, support=support, **options))
        return members
