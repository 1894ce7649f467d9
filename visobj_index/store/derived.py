"""All that is derived from the fragments, the examples and the edits: clearing it, and telling it without ids."""

from collections import Counter
from typing import Any

from .database import Store

_DERIVED = ("repeats", "prototypes", "passages", "ties", "relations", "meetings", "summaries")
_GIVEN = ("meta", "contents", "fragments", "regions", "identities", "placements", "pins")
# A prototype is named by its photo and its lead, and a group by the first of its prototypes.
_PROTOTYPE = "(select photo_id || '/' || lead from visobj_prototypes where prototype_id = {})"
_GROUP = (
    "coalesce((select photo_id || '/' || lead from visobj_prototypes where object_id = {0}"
    " order by photo_id, lead limit 1), {0})"
)
_ACCOUNTS = {
    "the witness of photo {}": "select photo_id, first, via, drift from visobj_repeats",
    "the prototypes of photo {}": (
        f"select photo_id, fragment_id, nature, {_PROTOTYPE.format('own.prototype_id')}, null, null"
        " from visobj_regions as own"
        " union all select photo_id, lead, fragments, outline, support, voters from visobj_prototypes"
    ),
    "the ties of photo {}": (
        f"select photo_id, lead, standard, bound, {_PROTOTYPE.format('other')}, edges"
        " from visobj_prototypes left join visobj_ties using (prototype_id)"
    ),
    "the objects in photo {}": (
        f"select photo_id, lead, {_GROUP.format('own.object_id')}, vote, verdict, own.owner, groups.owner,"
        f" kind, traits, {_GROUP.format('groups.parent_id')}, {_GROUP.format('groups.face_of')}"
        " from visobj_prototypes as own left join visobj_identities as groups using (object_id)"
    ),
    "the sightings in photo {}": (
        f"select photo_id, {_GROUP.format('own.object_id')}, polygon, score, occasion, fresh, beauty"
        " from visobj_places as own"
    ),
    "the summary of an object in photo {}": (
        f"select cover_photo_id, {_GROUP.format('own.object_id')}, photos, occasions, merit"
        " from visobj_summaries as own"
    ),
}
ACCOUNTS = tuple(_ACCOUNTS)


def clear(store: Store) -> set[int]:
    """Sightings stay, so that only what really changes is logged. Returns the photos that have some."""
    for table in _DERIVED:
        store.run(f"delete from visobj_{table}")
    store.run("update visobj_regions set prototype_id = null, nature = null")
    store.run("update visobj_identities set prototypes = 0, traits = null")
    return set(store.column("select photo_id from visobj_places"))


def copy_what_is_given(source: Store, target: Store) -> None:
    """Into an empty index. Of an example, only which object it shows."""
    target.run("delete from visobj_meta")
    for table in _GIVEN:
        rows = source.run(f"select * from visobj_{table}")
        target.run_many(f"insert into visobj_{table} values ({', '.join('?' * len(rows.description))})", rows)
    target.run_many(
        "insert into visobj_examples (example_id, object_id, width, height, working_width, working_height,"
        " vector, thumbnail, keypoints, pixels) values (?, ?, 0, 0, 0, 0, x'', x'', x'', x'')",
        source.run("select example_id, object_id from visobj_examples"),
    )


def account(store: Store, subject: str) -> Counter[Any]:
    """A digest of the rows about each photo, in which their order plays no part."""
    digests: Counter[Any] = Counter()
    for row in store.run(_ACCOUNTS[subject]):
        digests[row[0]] += hash(row)
    return digests
