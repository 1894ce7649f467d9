"""Which kept object each prototype, and each group of them, belongs to."""

from collections.abc import Iterable

from .database import CHOSEN, Store, among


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


def own_as_voted(store: Store, group: int, owners: Iterable[int]) -> list[int]:
    """For the prototypes that vote for one of these. Returns those for which that is a change."""
    sql = f"update visobj_prototypes set owner = vote where object_id = ? and vote {CHOSEN} and owner is not vote"
    return store.column(f"{sql} returning prototype_id", group, among(owners))


def undecided(store: Store, group: int, owners: Iterable[int]) -> dict[int, tuple[int, int, int | None]]:
    """The others, each with its photo, its lead and its owner so far."""
    sql = "select prototype_id, photo_id, lead, owner from visobj_prototypes where object_id = ?"
    return {row[0]: row[1:] for row in store.run(f"{sql} and coalesce(vote, 0) not {CHOSEN}", group, among(owners))}


def voted(store: Store, group: int, owners: Iterable[int], prototypes: Iterable[int]) -> dict[int, int]:
    sql = f"select prototype_id, vote from visobj_prototypes where prototype_id {CHOSEN} and +object_id = ?"
    return dict(store.run(f"{sql} and vote {CHOSEN}", among(prototypes), group, among(owners)))


def set_owners(store: Store, owners: Iterable[tuple[int | None, int]]) -> None:
    store.run_many("update visobj_prototypes set owner = ? where prototype_id = ?", owners)


def photos_voting_for(store: Store, object_id: int) -> set[int]:
    sql = "select photo_id from visobj_prototypes where ?1 in (vote, owner, -verdict)"
    return set(store.column(sql, object_id))
