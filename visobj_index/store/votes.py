"""Which kept object each prototype, and each group of them, belongs to."""

from collections.abc import Iterable

from .database import Store


def set_vote(store: Store, prototype_id: int, vote: int | None, verdict: int | None) -> None:
    store.run("update visobj_prototypes set vote = ?, verdict = ? where prototype_id = ?", vote, verdict, prototype_id)


def votes(store: Store, group: int) -> list[tuple[int, int]]:
    """Each kept object with the number of the group's prototypes that lie on it, the highest first."""
    sql = "select vote, count(*) from visobj_prototypes where object_id = ? and vote group by 1 order by 2 desc, 1"
    return store.rows(sql, group)


def own_whole(store: Store, group: int, owner: int | None) -> list[int]:
    """Returns the prototypes for which that is a change."""
    sql = "update visobj_prototypes set owner = ?1 where object_id = ?2 and owner is not ?1 returning prototype_id"
    return store.column(sql, owner, group)


def set_owners(store: Store, owners: Iterable[tuple[int | None, int]]) -> None:
    store.run_many("update visobj_prototypes set owner = ? where prototype_id = ?", owners)


def photos_voting_for(store: Store, object_id: int) -> set[int]:
    sql = "select photo_id from visobj_prototypes where ?1 in (vote, owner, -verdict)"
    return set(store.column(sql, object_id))
