"""The public Index: short methods that call the parts."""

import numbers
import threading
from collections.abc import Generator, Iterable, Mapping, Sequence
from typing import IO, Any, Self

from sqlite_utils import Database

from . import activity, roots, scan
from .catalogue import Catalogue
from .errors import VisobjError
from .results import (
    Answer,
    Edit,
    Event,
    Exported,
    Found,
    Hit,
    Removal,
    Report,
    VisualObject,
)
from .roots import PathLike
from .settings import Settings
from .store import configuration, files, listing
from .store.database import Store
from .sync import OnProgress, Sync
from .thumbnails import Thumbnails
lazy from . import check, editing
lazy from .drawing import MAX_ROWS, draw_sheet
lazy from .enrolment import enroll
lazy from .exports import export
lazy from .photos.decode import ImageLike
lazy from .queries.contains import contains
lazy from .queries.find import find
lazy from .rebuild import rebuild
lazy from .store import photos
lazy from .upkeep import relocate, remove
lazy from .watch import Watcher


class Index(Catalogue):
    """Photos and the objects that recur in them, in a SQLite database. Use it from the thread that made it.

    `preset` and `settings` are stored in a new index. For an existing one they must agree with what is stored.
    """

    def __init__(
        self,
        database: PathLike | Database,
        create: bool = False,
        *,
        preset: str | None = None,
        settings: Mapping[str, Any] | None = None,
    ) -> None:
        for_new_index = Settings().changed(preset, settings)  # a bad value is refused before any file is made
        super().__init__(Store(database, create))
        try:
            if not configuration.generation(self._store):
                with self._store.writing():
                    if not configuration.generation(self._store):
                        configuration.start_generation(self._store, for_new_index)
            if self._store.meta("underived"):  # just migrated
                check.derive_again(self._parts)
            if preset or settings:
                configuration.require(self._store, self.settings.changed(preset, settings))
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """A `Database` that was passed in stays open."""
        self._parts.workspace.close()
        self._store.close()

    @property
    def settings(self) -> Settings:
        return configuration.stored_settings(self._store)

    def add(
        self,
        *paths: PathLike | Iterable[PathLike],
        exclude: Sequence[str] = (),
        workers: int | None = None,
        progress: OnProgress | None = None,
        scheduler: str | None = None,
    ) -> Report:
        """Bring the index up to date with files and folders; with none, with the known folders.

        With the address of a Dask scheduler, its workers extract and match.
        """
        return self._sync(self._register(paths, exclude), workers, progress, scheduler)

    def watch(
        self,
        *folders: PathLike,
        poll: bool = False,
        exclude: Sequence[str] = (),
        workers: int | None = None,
        progress: OnProgress | None = None,
        stop: threading.Event | None = None,
    ) -> Generator[Event]:
        """Add folders and keep up with them, for as long as the events are consumed and `stop` is not set."""
        self._register(folders, exclude)
        paths = [roots.absolute(folder, files.folders(self._store)) for folder in folders]
        watcher = Watcher(self._parts, paths, workers, progress)
        return watcher.run(poll, stop or threading.Event())

    def remove(self, *paths: PathLike | Iterable[PathLike], missing: bool = False) -> Removal:
        """Forget files and folders and, with `missing`, the photos whose files are gone."""
        try:
            return remove(self._parts, roots.flattened(paths), missing)
        finally:
            self._sweep_thumbnails()

    def relocate(self, old: PathLike, new: PathLike, *, progress: OnProgress | None = None) -> Report:
        """Follow a folder that now lies elsewhere, and scan it there."""
        configuration.require(self._store, self.settings)
        return self._sync(relocate(self._parts, old, new), None, progress)

    def check(self, repair: bool = False) -> list[str]:
        """How derived data differs from a recomputation; with `repair`, how it still does after deriving it again."""
        if repair:
            check.repair(self._parts)
        return check.check(self._parts)

    def rebuild(
        self,
        *,
        preset: str | None = None,
        settings: Mapping[str, Any] | None = None,
        workers: int | None = None,
        progress: OnProgress | None = None,
    ) -> Report:
        """Extract and match again, with the stored settings or others. Photos and objects keep their ids."""
        with activity.publishing(self._parts.workspace, progress) as publish:
            report = rebuild(self._parts, self.settings.changed(preset, settings), workers, publish)
        self._sweep_thumbnails()
        self._store.checkpoint()
        return report

    def contains(self, image: ImageLike) -> Answer[Found]:
        """The known objects in an image, the best supported first, and each copy of one. The image is not added.

        An image is a path, a file's bytes, a PIL image or an RGB array.
        """
        return contains(self._parts, image)

    def find(
        self,
        image: ImageLike | int | None = None,
        box: Sequence[float] | None = None,
        limit: int | None = 20,
        method: str = "auto",
        verified_only: bool = True,
        *,
        object: int | str | None = None,
        mirror: bool = False,
        sort: str = "score",
    ) -> Answer[Hit]:
        """The places in photos that show an image, a box in it, or an object. `limit` counts photos; None is all."""
        if isinstance(image, numbers.Integral):
            image, object = None, int(image)
        if (image is None) == (object is None) or (object is not None and (box is not None or mirror)):
            raise VisobjError(
                "the query is either an image or an object, and only an image can have a box or be mirrored"
            )
        if sort not in ("score", "date") or (limit is not None and limit < 1):
            raise VisobjError("sort is 'score' or 'date', and limit is at least 1, or None for all")
        with self._store.reading():
            query = listing.resolve(self._store, object or 0) if image is None else image
            hits = find(self._parts, query, box, limit, method, verified_only, mirror)
        if sort == "date":
            hits.sort(key=lambda hit: (not hit.verified, hit.taken_at))
        return hits

    def enroll(
        self, name: str, *images: ImageLike | list[ImageLike], box: Sequence[float] | None = None
    ) -> VisualObject:
        """Teach a named object by examples, which are kept in the database. A known name gains the examples."""
        examples = [image for one in images for image in (one if isinstance(one, list | tuple) else [one])]
        object_id = enroll(self._parts, name, examples, box)
        return listing.object_with(self._store, object_id)

    def name(self, object: int | str, name: str | None) -> VisualObject:
        """None takes the name away."""
        return self._edit("name", object, name)

    def merge(self, *objects: int | str) -> VisualObject:
        """Make several objects one, with the id of the first and the first name among them."""
        return self._edit("merge", objects)

    def split(self, object: int | str, *photos: int | PathLike, at: Sequence[float] | None = None) -> VisualObject:
        """Make its sightings in some photos a new object, and return that. `at` is x, y of one place in one photo."""
        return self._edit("split", object, photos, at)

    def reject(self, object: int | str, *photos: int | PathLike, at: Sequence[float] | None = None) -> VisualObject:
        """Say that its sightings in some photos are not this object. A photo is a path or an id."""
        return self._edit("reject", object, photos, at)

    def hide(self, object: int | str, hidden: bool = True) -> VisualObject:
        """Leave it out of lists, views and `contains`, or with False bring it back."""
        return self._edit("hide", object, hidden)

    def undo(self) -> Edit:
        """Take back the latest edit or enrolment, and return it."""
        with self._store.writing():
            undone = editing.undo(self._parts)
        self._store.checkpoint()
        return undone

    def draw_sheet(self, path: PathLike, *objects: int | str) -> None:
        """Write a contact sheet: all the sightings of one object, or a row for each of several."""
        draw_sheet([self.sightings(object) for object in objects[:MAX_ROWS]], path)

    def export(
        self,
        format: str,
        out: PathLike | IO[bytes],
        kind: str | None = "object",
        min_photos: int = 0,
        *,
        replace: bool = False,
        progress: OnProgress | None = None,
    ) -> Exported:
        """Write coco, csv or graphml to a file, or crops or html to a folder. `replace` replaces an earlier export."""
        return export(self, self._store, format, out, kind, min_photos, replace, progress)

    def _edit(self, action: str, *arguments: Any) -> VisualObject:
        with self._store.writing():
            edited = listing.object_with(self._store, getattr(editing, action)(self._parts, *arguments))
        self._store.checkpoint()
        return edited

    def _sweep_thumbnails(self) -> None:
        with self._store.reading():
            Thumbnails(self._parts.workspace).keep_only(photos.digests(self._store).values())

    def _register(self, paths: roots.Paths, exclude: Sequence[str]) -> list[roots.Target]:
        configuration.require(self._store, self.settings)
        named = roots.flattened(paths)
        if paths and not named:  # an empty list is not "all known folders"
            return []
        return roots.register(self._store, named, [exclude] if isinstance(exclude, str) else exclude)

    def _sync(
        self,
        targets: list[roots.Target],
        workers: int | None,
        progress: OnProgress | None,
        scheduler: str | None = None,
    ) -> Report:
        with activity.publishing(self._parts.workspace, progress) as publish:
            sync = Sync(self._parts, self.settings, workers, publish, scheduler)
            report = sync.apply(scan.compare(self._store, targets))
        self._store.checkpoint()
        return report
