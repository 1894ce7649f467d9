"""How the prototypes of one photo lie in and move with each other."""

from collections.abc import Iterable
from typing import NamedTuple

from .database import CHOSEN, Store, among
from .prototypes import Prototype, columns

# With the photo, the table's own key finds the small end.
_OF_OWN = (
    "visobj_prototypes as own cross join visobj_relations as relations"
    " on relations.photo_id = own.photo_id and {} = own.prototype_id"
)


class Relation(NamedTuple):
    small: int
    large: int
    within: bool  # most of the small one's inliers lie in the large one's outline
    fixed: int
    holes: int
    motion: int
    small_is_print: bool  # plain print, on the same sheet as the other
    large_is_print: bool
    share: float

    @property
    def on_a_page(self) -> bool:
        return self.small_is_print or self.large_is_print

    @property
    def is_held(self) -> bool:
        """Whether the small one is a piece of the large one, as far as this photo shows."""
        return self.within and self.fixed > self.holes


def put_relations(store: Store, photo_id: int, relations: Iterable[Relation]) -> None:
    store.run("delete from visobj_relations where photo_id = ?", photo_id)
    store.run_many(
        "insert into visobj_relations values (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", ((photo_id, *one) for one in relations)
    )


def in_photo(store: Store, photo_id: int) -> list[Relation]:
    sql = f"select {', '.join(Relation._fields)} from visobj_relations where photo_id = ?"
    return list(map(Relation._make, store.run(sql, photo_id)))


def outward(store: Store, prototypes: Iterable[int], end: str) -> list[tuple[Relation, Prototype]]:
    """The relations in which these are the `small` or the `large` end, each with a prototype of another group."""
    size = len(Relation._fields)
    rows = store.run(
        f"select {', '.join(Relation._fields)}, {columns('far')} from {_OF_OWN.format(end)}"
        f" cross join visobj_prototypes as far on far.prototype_id = {'large' if end == 'small' else 'small'}"
        f" where own.prototype_id {CHOSEN} and far.object_id is not own.object_id"
        " order by far.support desc, far.lead",
        among(prototypes),
    )
    return [(Relation._make(row[:size]), Prototype._make(row[size:])) for row in rows]


def related_groups(store: Store, groups: Iterable[int]) -> set[int]:
    sql = (
        f"select distinct far.object_id from {_OF_OWN}"
        " cross join visobj_prototypes as far on far.prototype_id = {}"
        f" where own.object_id {CHOSEN} and far.object_id"
    )
    chosen = among(groups)
    return {*store.column(sql.format("small", "large"), chosen), *store.column(sql.format("large", "small"), chosen)}
