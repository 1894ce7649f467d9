"""The half of Index that only lists what is there."""

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager

from . import activity
from .parts import Parts
from .results import Companion, Edit, Link, Page, Photo, Progress, Sighting, Status, VisualObject
from .store import browsing, listing
from .store.database import Store
lazy from .links import explain
lazy from .pictures import example_picture, original, picture


class Catalogue:
    def __init__(self, store: Store) -> None:
        self._store, self._parts = store, Parts(store)

    def objects(
        self,
        kind: str | None = "object",
        min_photos: int = 0,
        *,
        hidden: bool = False,
        search: str = "",
        parent: int | str | None = None,
        limit: int | None = None,
        offset: int = 0,
        dated: bool = True,
    ) -> Page[VisualObject]:
        """The objects of one kind, or with None of all kinds; the most telling first. With `hidden`, the hidden.

        `search` is words of a name, or an id. Without `dated` it is quicker, and first_seen and last_seen are None.
        """
        listing.window(limit, offset)
        with self._store.reading():
            parent_id = None if parent is None else listing.resolve(self._store, parent)
            chosen = listing.object_ids(self._store, kind, min_photos, hidden, search, parent_id)
            return Page(listing.objects_with(self._store, chosen[offset:][:limit], dated), len(chosen))

    def object(self, object: int | str) -> VisualObject:
        """By its id or name. The id of one that was merged into another leads to that one."""
        with self._store.reading():
            return listing.object_with(self._store, listing.resolve(self._store, object))

    def objects_by_id(self, object_ids: Iterable[int]) -> dict[int, VisualObject]:
        """Those that exist, without first_seen and last_seen."""
        with self._store.reading():
            return {one.object_id: one for one in listing.objects_with(self._store, list(map(int, object_ids)), False)}

    def count_objects(self) -> dict[str, int]:
        """How many there are of each kind, and how many are `hidden`."""
        with self._store.reading():
            return listing.count_kinds(self._store)

    def sightings(self, object: int | str, *, limit: int | None = None, offset: int = 0) -> Page[Sighting]:
        """Where an object was seen, by date. `object` is an id or a name."""
        with self._store.reading():
            object_id = listing.resolve(self._store, object)
            rows = listing.sightings(self._store, object_id, limit, offset)
            return Page(rows, listing.count_sightings(self._store, object_id))

    def seen_with(self, object: int | str, limit: int | None = None) -> list[Companion]:
        """The other objects in its photos, those that share most first."""
        with self._store.reading():
            return browsing.companions(self._store, listing.resolve(self._store, object), limit)

    def explain(
        self,
        object: int | str,
        photo_a: int,
        photo_b: int,
        at_a: Sequence[float] | None = None,
        at_b: Sequence[float] | None = None,
    ) -> Link:
        """Why its sightings in two photos are linked. A point x, y picks one where a photo has several."""
        with self._store.reading():
            return explain(self._store, listing.resolve(self._store, object), int(photo_a), int(photo_b), at_a, at_b)

    def photos(self, *, search: str = "", limit: int | None = None, offset: int = 0) -> Page[Photo]:
        """Those that are present, the newest first. `search` is a part of a path."""
        with self._store.reading():
            return Page(browsing.photos(self._store, search, limit, offset), browsing.count_photos(self._store, search))

    def photo(self, photo_id: int) -> Photo:
        with self._store.reading():
            return browsing.photo(self._store, photo_id)

    def photos_by_id(self, photo_ids: Iterable[int]) -> dict[int, Photo]:
        """Those that are present."""
        with self._store.reading():
            return browsing.photos_with(self._store, photo_ids)

    def sightings_in(self, photo_id: int) -> list[Sighting]:
        """Of all kinds, the best supported first."""
        with self._store.reading():
            return browsing.sightings_in(self._store, photo_id)

    def original(self, photo_id: int) -> str:
        """The path of a file that still holds the photo."""
        with self._store.reading():
            return original(browsing.content(self._store, int(photo_id)))

    def picture(self, photo_id: int, box: Sequence[float] | None = None, size: int = 1600) -> bytes:
        """A photo or a box in it, as an upright JPEG of at most `size` px with no metadata. It is cached."""
        return picture(self._parts, int(photo_id), box, size)

    def example_picture(self, object: int | str, size: int = 1600) -> bytes:
        """The first example of an enrolled object, as a JPEG."""
        with self._store.reading():
            return example_picture(self._parts, listing.resolve(self._store, object), size)

    def edits(self, limit: int | None = None) -> list[Edit]:
        """The newest first."""
        with self._store.reading():
            return listing.edits(self._store, listing.window(limit, 0)[0])

    def snapshot(self) -> AbstractContextManager[None]:
        """The queries inside this `with` block all see one state of the index."""
        return self._store.reading()

    def revision(self) -> int:
        """A number that changes whenever another `Index` writes. Only those of one `Index` compare."""
        with self._store.reading():
            return self._store.state()

    def progress(self) -> Progress | None:
        """Of the photos that any process is adding now."""
        return activity.current(self._parts.workspace)

    def status(self) -> Status:
        with self._store.reading():
            return listing.status(self._store)
