"""Comparing folders with the database. This, and no event, decides what is new and what has gone."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from .photos.formats import EXTRAS, has_extra
from .photos.walk import SEPARATOR, Listing, is_excluded, is_listed, is_skipped, look_at, walk
from .results import Problem
from .roots import Target
from .store import files
from .store.database import Store
from .store.files import File, Folder


class Arrival(NamedTuple):
    path: bytes
    file: File  # with no photo yet, except in a rebuild
    digest: bytes | None = None  # in a rebuild, what the content must be for the photo to keep its id
    again: bool = False  # it has not changed, but what made it fail may have


@dataclass
class Differences:
    arrivals: list[Arrival] = field(default_factory=list)
    vanished: list[File] = field(default_factory=list)
    overwritten: list[File] = field(default_factory=list)  # what lay where an arrival lies
    unchanged: int = 0
    still_failed: int = 0
    offline: list[Problem] = field(default_factory=list)


def compare(store: Store, targets: Sequence[Target]) -> Differences:
    """Reads no photo. It writes only the note of what is offline, and only if that has changed."""
    differences = Differences()
    due = {"always", *(extra for extra in EXTRAS if has_extra(extra))}
    for folder in {target.folder.folder_id: target.folder for target in targets}.values():
        names = [target.name for target in targets if target.folder.folder_id == folder.folder_id]
        with store.reading():
            known = {file.name: file for name in names for file in files.files_in(store, folder, name)}
            listing = _list(store, folder, names, known)
        stamps = {file.stamp for file in known.values()}
        for name, stamp in sorted(listing.files.items()):
            old = known.pop(name, None)
            # Some disks renumber their inodes, so a new one matters only if it is that of another known file.
            same = (
                old
                and old.status != "missing"
                and (old.stamp == stamp or (old.stamp[:2] == stamp[:2] and stamp not in stamps))
            )
            if old and same and old.retry not in due:
                differences.unchanged += old.status == "indexed"
                differences.still_failed += old.status == "failed"
            else:
                file = File(folder.folder_id, name, *stamp)
                differences.arrivals.append(Arrival(folder.path + name, file, again=bool(same)))
                differences.overwritten += [old] if old and old.status == "indexed" else []
        differences.vanished += [
            file
            for file in known.values()
            if file.status != "missing" and not _is_under(file.name, listing.unreachable)
        ]
        differences.offline += _note_offline(store, folder, names, listing, known)
    return differences


def _list(store: Store, folder: Folder, names: list[bytes], known: dict[bytes, File]) -> Listing:
    if reason := why_offline(folder.path, files.holds_photos(store, folder)):
        return Listing(unreachable={b"": reason})
    listing = Listing()
    anchors = [one for one in folder.anchors if _is_under(one, names) and os.path.isdir(folder.path + one)]
    for anchor in anchors:
        holds_photos = any(file.status == "indexed" for file in files.files_in(store, folder, anchor))
        if reason := why_offline(folder.path + anchor, holds_photos):
            listing.unreachable[anchor] = reason
    for name in names + [one for one in anchors if any(map(is_skipped, one.split(SEPARATOR)))]:
        if not os.path.isdir(folder.path + name):
            look_at(folder.path, name, listing)
        elif folder.whole:
            walk(folder.path, name, folder.excludes, listing)
    for name in known.keys() - listing.files.keys():
        if not folder.whole or not is_listed(name):  # the user once named it
            look_at(folder.path, name, listing)
    listing.files = {
        name: stamp for name, stamp in listing.files.items() if not is_excluded(folder.path, name, folder.excludes)
    }
    return listing


def why_offline(root: bytes, holds_photos: bool) -> str | None:
    try:
        with os.scandir(root) as entries:
            if holds_photos and all(is_skipped(entry.name) for entry in entries):
                return "it is suddenly empty, like an unplugged disk"
    except OSError as error:
        return error.strerror
    return None


def _is_under(name: bytes, places: Iterable[bytes]) -> bool:
    return any(not place or name == place or name.startswith(place + SEPARATOR) for place in places)


def _note_offline(
    store: Store, folder: Folder, names: list[bytes], listing: Listing, unseen: dict[bytes, File]
) -> list[Problem]:
    # A dead link is worth a mention only if photos lay behind it.
    found = {
        os.fsdecode(place): reason
        for place, reason in listing.unreachable.items()
        if not os.path.islink(folder.path + place) or any(_is_under(name, [place]) for name in unseen)
    }
    elsewhere = {
        place: why for place, why in folder.unreachable.items() if place and not _is_under(os.fsencode(place), names)
    }
    if (unreachable := elsewhere | found) != folder.unreachable:
        with store.writing():
            files.set_unreachable(store, folder, unreachable)
    return files.offline_places(folder._replace(unreachable=found))
