"""Every object id there has been: groups of prototypes, and the objects that the user keeps."""

from collections.abc import Iterable
from typing import NamedTuple

from .database import CHOSEN, Store, among


class Identity(NamedTuple):
    object_id: int
    name: str | None
    kind: str
    parent_id: int | None
    prototypes: int  # when it was last settled; 0 if it has gone
    merged_into: int | None
    owner: int | None
    kept: bool
    hidden: bool
    traits: str | None
    face_of: int | None

    @property
    def has_gone(self) -> bool:
        return not (self.prototypes or self.merged_into or self.kept)


def identity(store: Store, object_id: int) -> Identity:
    sql = f"select {', '.join(Identity._fields)} from visobj_identities where object_id = ?"
    return Identity._make(store.rows(sql, object_id)[0])


def change(store: Store, object_id: int, **values: object) -> None:
    fields = ", ".join(f"{field} = ?" for field in values)
    store.run(f"update visobj_identities set {fields} where object_id = ?", *values.values(), object_id)


def create(store: Store) -> int:
    return store.insert("insert into visobj_identities default values")


def named(store: Store, name: str) -> int | None:
    return store.value("select object_id from visobj_identities where name = ?", name)


def any_kept(store: Store) -> bool:
    return bool(store.rows("select 1 from visobj_identities where kept limit 1"))


def successor(store: Store, object_id: int) -> int:
    """The id that it has now, after merges, or that of the kept object that owns it."""
    sql = "select coalesce(merged_into, owner) from visobj_identities where object_id = ?"
    while later := store.value(sql, object_id):
        object_id = later
    return object_id


def shown_as(store: Store, object_id: int) -> int:
    """Its successor, or the thing that this is a face of."""
    known = identity(store, successor(store, object_id))
    return known.face_of or known.object_id


def merged_into(store: Store, object_id: int) -> list[int]:
    """A kept object, and all those that the user merged into it."""
    sql = "select object_id from visobj_identities where kept and merged_into = ?"
    return [object_id, *(one for child in store.column(sql, object_id) for one in merged_into(store, child))]


def groups_of(store: Store, owner: int) -> list[int]:
    """The largest first."""
    sql = "select object_id from visobj_identities where owner and owner = ? order by prototypes desc, object_id"
    return store.column(sql, owner)


def count_prototypes(store: Store, groups: Iterable[int]) -> None:
    store.run(
        "update visobj_identities as own"
        " set prototypes = (select count(*) from visobj_prototypes where object_id = own.object_id)"
        f" where object_id {CHOSEN}",
        among(groups),
    )


def extent(store: Store, group: int, without: Iterable[int]) -> tuple[int, float, bool]:
    """The photos and the best support of a group without some of its prototypes, and whether it is an overlay."""
    return store.rows(
        "select count(distinct photo_id), coalesce(max(support), 0), max(overlay) from visobj_prototypes"
        f" where object_id = ? and prototype_id not {CHOSEN}",
        *(group, among(without)),
    )[0]


def renumber(store: Store, old: int, new: int) -> None:
    """Move a group to another id."""
    was = identity(store, old)
    change(store, new, kind=was.kind, parent_id=was.parent_id, traits=was.traits)
    store.run("update visobj_prototypes set object_id = ? where object_id = ?", new, old)
    store.run("update visobj_identities set parent_id = ? where parent_id and parent_id = ?", new, old)
    count_prototypes(store, (old, new))


def log(store: Store, event: str, object_id: int, photo_id: int | None = None, other: int | None = None) -> None:
    store.run(
        "insert into visobj_events (event, object_id, photo_id, other_object_id) values (?, ?, ?, ?)",
        *(event, object_id, photo_id, other),
    )
