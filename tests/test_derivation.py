"""Whatever comes, goes and is edited, the incremental result is that of a recomputation."""

from contextlib import suppress

import networkx as nx
import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from worlds import Desk

from visobj_index import VisobjError
from visobj_index.objects import formation, reporting, sample
from visobj_index.objects.evidence import VOTERS
from visobj_index.objects.reaches import LEAST_REACH
from visobj_index.objects.sightings import derive_places
from visobj_index.store import places

CORNERS = [np.array([x, y]) for x in (10, 170, 330) for y in (60, 300)]


def arrive(desk, rng):
    """A photo with some of four things, at times laid out as in an earlier one or a copy of it, and its fragments."""
    earlier, look, shift = list(desk.layouts), None, rng.uniform(0, 130, 2)
    if earlier and rng.random() < 0.4:
        model = int(rng.choice(earlier))
        is_copy = rng.random() < 0.4
        look, shift = (model, 0) if is_copy else (None, rng.uniform(-5, 5, 2))
        layout = {thing: np.clip(at + shift, 0, 470) for thing, at in desk.layouts[model].items()}
    else:
        things, spots = rng.permutation(4)[: rng.integers(1, 4)].tolist(), rng.permutation(6)
        layout = {thing: CORNERS[spot] + shift for thing, spot in zip(things, spots)}
    photo = desk.show(layout, look=look)
    for other in {*rng.permutation(earlier)[:6].tolist(), *([look] if look else [])}:
        there = desk.layouts[other]
        shared = [thing for thing in layout if thing in there]
        moves = [layout[thing] - there[thing] for thing in shared]
        if len(shared) > 1 and np.ptp(moves, axis=0).max() < 8:
            desk.match(photo, other, shared, rng.uniform(60, 300))
            continue
        for thing in shared:
            desk.match(
                photo, other, [thing], rng.choice([5, 20, 40, 150]) * rng.uniform(0.7, 1), rng.choice([1, 1, 0.3])
            )
        if rng.random() < 0.15:
            desk.match(photo, other, [next(iter(layout))], rng.uniform(3, 60), as_things=[next(iter(there))])
    return photo


def step(desk, rng):
    photos = []
    if len(desk.present) > 4 and rng.random() < 0.3:
        photos += rng.choice(list(desk.present), rng.integers(1, 3), replace=False).tolist()
    desk.toggle(*photos, *(arrive(desk, rng) for _ in range(rng.integers(not photos, 4))))


def groups_by_networkx(desk):
    """A tie of several edges becomes as many paths."""
    graph, k = nx.Graph(), desk.settings.k
    for own, other, edges in desk.store.rows("select * from visobj_ties where prototype_id < other"):
        if edges == 1:
            graph.add_edge(own, other)
        else:
            graph.add_edges_from(nx.complete_graph([own, other, *((own, other, n) for n in range(k))]).edges)
    return (
        [{node for node in nodes if isinstance(node, int)} for nodes in nx.k_edge_subgraphs(graph, k)] if graph else []
    )


@pytest.fixture(autouse=True)
def small_limits(monkeypatch):
    """So that small worlds take the ways of large ones."""
    monkeypatch.setattr(formation, "SMALL", 4)
    monkeypatch.setattr(sample, "HALF_SAMPLE", 4)


@settings(max_examples=15)
@given(st.integers(0, 2**32), st.sampled_from([1, 2, 2, 3]), st.sampled_from([1, 1, 2]))
def test_photos_come_and_go(seed, k, min_fragments):
    rng, desk = np.random.default_rng(seed), Desk(k=k, min_fragments=min_fragments)
    for _ in range(12):
        step(desk, rng)
        assert desk.index.check() == []
    expected = groups_by_networkx(desk)
    for (members,) in desk.store.rows(
        "select group_concat(prototype_id) from visobj_prototypes where object_id group by object_id"
    ):
        assert set(map(int, members.split(","))) in expected


@settings(max_examples=5)
@given(st.integers(0, 2**32))
def test_crowds_in_other_colours_come_and_go(seed):
    rng, desk = np.random.default_rng(seed), Desk(colour=True)
    for number in range(30):
        others = rng.permutation(list(desk.present))[: rng.integers(7)].tolist()
        desk.add(*((other, rng.uniform(10, 50)) for other in others), gaudy=rng.random() < 0.85)
        if rng.random() < 0.4:
            desk.toggle(int(rng.choice(list(desk.present))))
        assert number % 3 < 2 or desk.index.check() == []


def edit(desk, rng):
    index, objects = desk.index, desk.photos_of_objects(None)
    if not objects:
        return
    one, other = rng.choice(list(objects), 2).tolist()
    photo = int(rng.choice(sorted(objects[one]) or [1]))
    with suppress(VisobjError):
        match rng.integers(7):
            case 0 | 1:
                index.name(one, f"thing {rng.integers(100)}")
            case 2:
                index.merge(one, other)
            case 3:
                index.split(one, photo)
            case 4:
                index.reject(one, photo)
                assert photo not in {seen.photo_id for seen in index.sightings(one)}
            case 5:
                index.hide(one)
            case 6:
                index.undo()


def test_naming_a_large_object_derives_only_the_photos_that_it_is_pinned_in(monkeypatch):
    desk, derived = Desk(), set()
    photos = desk.clique(3)
    while len(photos) < 250:
        photos.append(desk.add(*photos[-3:]))
    monkeypatch.setattr(
        reporting, "derive_places", lambda evidence, photo: derived.add(photo) or derive_places(evidence, photo)
    )
    assert desk.index.name(1, "thing").photos == 250
    assert len(derived) == 125 and desk.index.check() == []


def listed(desk):
    index = desk.index
    return [(one, index.sightings(one.object_id)) for hidden in (0, 1) for one in index.objects(None, hidden=hidden)]


@settings(max_examples=10)
@given(st.integers(0, 2**32))
@example(14)  # an undo gives an id back to a group that the object no longer owns
@example(123)  # undoing a merge gives an object its parent back
def test_edits_between_changes(seed):
    rng, desk = np.random.default_rng(seed), Desk()
    for number in range(12):
        names = {one.object_id: one.name for one, _ in listed(desk) if one.name}
        step(desk, rng)
        assert names == {one.object_id: one.name for one, _ in listed(desk) if one.name}
        assert desk.index.check() == []
        if number > 3:
            before, count = listed(desk), len(desk.index.edits())
            edit(desk, rng)
            assert desk.index.check() == []
            if len(desk.index.edits()) > count and rng.random() < 0.3:
                desk.index.undo()
                assert listed(desk) == before
    before = [(one.object_id, one.name, seen) for one, seen in listed(desk) if one.name]
    assert desk.index.check(repair=True) == []
    assert [(one.object_id, one.name, seen) for one, seen in listed(desk) if one.name] == before


def test_an_add_does_no_more_for_a_large_object_than_for_a_small_one(monkeypatch):
    monkeypatch.undo()

    def statements(size):
        desk = Desk()
        photos = desk.clique(3)
        while len(photos) < size:
            photos.append(desk.add(*photos[-3:]))
        run = []
        desk.store.db.conn.set_trace_callback(run.append)
        desk.add((photos[-1], 90), (photos[-2], 80), photos[-3])  # better matches, so that edges are lost too
        assert desk.index.objects()[0].photos == size + 1
        return sum(map(len, run))

    assert statements(240) < 1.2 * statements(80)


def test_a_look_alike_that_many_photos_match_is_weighed_only_by_its_voters(monkeypatch):
    desk = Desk()
    members = desk.clique(4, support=400)
    for _ in range(30):
        members.append(desk.add(*members[-3:], support=400))
    stranger = desk.add(*((member, 100 - number) for number, member in enumerate(members)))
    sources = places.sources_for(desk.store, stranger, LEAST_REACH)
    assert [one.prototype.photo_id for one in sources] == members[:VOTERS]
    derived = []
    monkeypatch.setattr(reporting, "derive_places", lambda _, photo: derived.append(photo) or derive_places(_, photo))
    desk.add(*members[-3:], support=500)
    assert members[-1] in derived and stranger not in derived
    assert desk.index.check() == []
