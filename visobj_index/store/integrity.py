"""What must hold between the tables."""

from .database import Store

_PHOTOS = "(select photo_id from visobj_contents)"
_ORPHAN_REGIONS = f"from visobj_regions where photo_id not in {_PHOTOS} or other_photo not in {_PHOTOS}"
_ORPHAN_PARTS = f"from visobj_contours where photo_id not in {_PHOTOS}"
_RULES = {
    "files lead to no photo": f"from visobj_files where photo_id and photo_id not in {_PHOTOS}",
    "photos have no keypoints; run `visobj rebuild`": (
        "from visobj_contents where photo_id not in (select photo_id from visobj_keypoints)"
    ),
    "photos are wrongly marked as present or missing": (
        "from visobj_contents"
        " where present != (photo_id in (select photo_id from visobj_files where status = 'indexed'))"
    ),
    "fragments lead to no photo": _ORPHAN_REGIONS,
    "sets of contour parts belong to no photo": _ORPHAN_PARTS,
    "prototypes lie in no photo": f"from visobj_prototypes where photo_id not in {_PHOTOS}",
    "sightings lie in no photo": f"from visobj_places where photo_id not in {_PHOTOS}",
    "prototypes belong to no known object": (
        "from visobj_prototypes where object_id and object_id not in (select object_id from visobj_identities)"
    ),
    "objects have a wrong size": (
        "from visobj_identities as own"
        " where prototypes != (select count(*) from visobj_prototypes where object_id = own.object_id)"
    ),
}


def damage(store: Store) -> list[str]:
    return [f"the database file is damaged: {line}" for line in store.column("pragma quick_check") if line != "ok"]


def contradictions(store: Store) -> list[str]:
    return [f"{count} {fault}" for fault, rows in _RULES.items() if (count := store.value(f"select count(*) {rows}"))]


def drop_orphans(store: Store) -> None:
    """A file that leads to no photo is read again by the next scan."""
    store.run(f"delete {_ORPHAN_REGIONS}")
    store.run(f"delete {_ORPHAN_PARTS}")
    store.run(f"delete from visobj_files where photo_id and photo_id not in {_PHOTOS}")
    store.run(
        "insert or ignore into visobj_identities (object_id) select object_id from visobj_prototypes where object_id"
    )
