"""What photos say of pairs of small objects, and which groups are faces of others by that."""

from collections.abc import Collection
from typing import NamedTuple

from .database import Store


class Meeting(NamedTuple):
    one: int  # the lower id
    other: int
    turned: bool  # one stands where the other stood; else they stand side by side


def put_meetings(store: Store, photo_id: int, meetings: Collection[Meeting]) -> None:
    store.run("delete from visobj_meetings where photo_id = ?", photo_id)
    if meetings:
        store.run_many("insert into visobj_meetings values (?, ?, ?, ?)", ((photo_id, *one) for one in meetings))


def turning_pairs(store: Store) -> list[tuple[int, int]]:
    """Those that take each other's place in more photos than they stand side by side in."""
    return store.rows(
        "select one, other from visobj_meetings as own where turned = 1 group by one, other having count(*) >"
        " (select count(*) from visobj_meetings where turned = 0 and one = own.one and other = own.other)"
    )


def are_seen_apart(store: Store, one: int, other: int) -> bool:
    sql = "select 1 from visobj_meetings where turned = 0 and one = ? and other = ? limit 1"
    return bool(store.rows(sql, *sorted((one, other))))


def faces(store: Store) -> dict[int, int]:
    """Each face with the object that users see it as."""
    return dict(store.run("select object_id, face_of from visobj_identities where face_of"))
