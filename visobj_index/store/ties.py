"""The links between prototypes of different photos, and those among them that are edges of the graph."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from .database import CHOSEN, Store, among
from .fragments import FAR_REGION

Pair = tuple[int, int]


class Node(NamedTuple):
    prototype_id: int
    fragments: int
    support: float  # of its lead
    runner_up: float
    overlay: bool
    unlike: bool
    is_print: bool
    anchor: int
    standard: float
    bound: bool


class Member(NamedTuple):
    """A prototype, as the search for groups sees it."""

    prototype_id: int
    photo_id: int
    support: float
    overlay: bool
    object_id: int | None


def nodes(store: Store, prototypes: Iterable[int]) -> dict[int, Node]:
    sql = f"select {', '.join(Node._fields)} from visobj_prototypes where prototype_id {CHOSEN}"
    return {row[0]: Node._make(row) for row in store.run(sql, among(prototypes))}


def members(store: Store, column: str, values: Iterable[int]) -> list[Member]:
    """By prototype_id or object_id."""
    sql = f"select {', '.join(Member._fields)} from visobj_prototypes where {column} {CHOSEN}"
    return list(map(Member._make, store.run(sql, among(values))))


def settle_anchors(store: Store, prototypes: Iterable[int]) -> set[int]:
    """Returns those whose anchor has changed."""
    far = (
        f"(select other.prototype_id from visobj_regions as own cross join {FAR_REGION}"
        " where own.photo_id = here.photo_id and own.fragment_id = here.lead)"
    )
    sql = f"update visobj_prototypes as here set anchor = {far} where prototype_id {CHOSEN} and anchor is not {far}"
    return set(store.column(f"{sql} returning prototype_id", among(prototypes)))


def anchored_on(store: Store, prototypes: Iterable[int]) -> set[int]:
    return set(store.column(f"select prototype_id from visobj_prototypes where anchor {CHOSEN}", among(prototypes)))


def settle_standards(store: Store, prototypes: Iterable[int]) -> set[int]:
    """The highest runner-up among a prototype, its anchor and that one's anchor. Returns those that have changed."""
    highest = (
        "(select max(here.runner_up, one.runner_up, two.runner_up) from visobj_prototypes as one"
        " cross join visobj_prototypes as two on two.prototype_id = one.anchor where one.prototype_id = here.anchor)"
    )
    sql = f"update visobj_prototypes as here set standard = {highest} where prototype_id {CHOSEN}"
    return set(store.column(f"{sql} and standard != {highest} returning prototype_id", among(prototypes)))


def set_bound(store: Store, changes: Iterable[tuple[bool, int]]) -> None:
    store.run_many("update visobj_prototypes set bound = ? where prototype_id = ?", changes)


def links(store: Store, prototypes: Iterable[int]) -> list[tuple[int, int, float, bool]]:
    """From each prototype to another, with the support, and whether it is in other colours."""
    return store.rows(
        "select own.prototype_id, other.prototype_id, own.support, other.nature = 'unlike'"
        f" from visobj_regions as own cross join {FAR_REGION}"
        " where own.prototype_id in (select value from json_each(?1))"
        " union all select prototype_id, other, support, 0 from visobj_passages"
        " where prototype_id in (select value from json_each(?1))"
        " union all select other, prototype_id, support, 0 from visobj_passages"
        " where other in (select value from json_each(?1))",
        among(prototypes),
    )


def passages_from(store: Store, photo_id: int) -> dict[Pair, float]:
    rows = store.run("select prototype_id, other, support from visobj_passages where photo_id = ?", photo_id)
    return {(own, other): support for own, other, support in rows}


def put_passages(store: Store, photo_id: int, passages: Mapping[Pair, float]) -> None:
    store.run("delete from visobj_passages where photo_id = ?", photo_id)
    store.run_many(
        "insert into visobj_passages values (?, ?, ?, ?)",
        ((photo_id, *pair, support) for pair, support in passages.items()),
    )


def drop_passages(store: Store, prototypes: Iterable[int]) -> set[int]:
    """Returns the prototypes at their ends."""
    chosen = among(prototypes)
    sql = f"delete from visobj_passages where {{}} {CHOSEN} returning prototype_id, other"
    return {
        end for column in ("prototype_id", "other") for row in store.rows(sql.format(column), chosen) for end in row
    }


def ties_of(store: Store, prototypes: Iterable[int]) -> dict[Pair, int]:
    rows = store.run(f"select * from visobj_ties where prototype_id {CHOSEN}", among(prototypes))
    return {(own, other): edges for own, other, edges in rows}


def put_ties(store: Store, changes: Mapping[Pair, int]) -> None:
    """A tie of no edges is removed."""
    both = [(*ends, edges) for pair, edges in changes.items() for ends in (pair, pair[::-1])]
    store.run_many("insert or replace into visobj_ties values (?, ?, ?)", (row for row in both if row[2]))
    store.run_many(
        "delete from visobj_ties where prototype_id = ? and other = ?", (row[:2] for row in both if not row[2])
    )


def tied_members(store: Store, prototypes: Iterable[int]) -> list[tuple[int, int, Member]]:
    """Each of these prototypes with the edges to another, and that one."""
    rows = store.run(
        f"select ties.prototype_id, edges, {', '.join('far.' + field for field in Member._fields)}"
        " from visobj_ties as ties cross join visobj_prototypes as far on far.prototype_id = other"
        f" where ties.prototype_id {CHOSEN}",
        among(prototypes),
    )
    return [(row[0], row[1], Member._make(row[2:])) for row in rows]
