"""The paper's steps C and D on made-up fragments, against networkx and shapely."""

import itertools
import json
from collections import defaultdict

import networkx as nx
import numpy as np
import pytest
import worlds
from hypothesis import given, settings
from hypothesis import strategies as st
from shapely import Polygon

from visobj_index import UnknownObject
from visobj_index.objects.connectivity import k_edge_subgraphs
from visobj_index.polygons import hull


def as_sets(groups):
    return set(map(frozenset, groups))


@settings(max_examples=200)
@given(st.integers(1, 18), st.floats(0.05, 0.6), st.integers(1, 4), st.integers(0, 2**32))
def test_contraction_equals_networkx(nodes, density, k, seed):
    links = nx.gnp_random_graph(nodes, density, seed)
    found = k_edge_subgraphs({node: dict.fromkeys(links[node], 1) for node in links}, k)
    assert as_sets(found) == as_sets(nx.k_edge_subgraphs(links, k))


def strip(left, width=10):
    return hull(np.array([[left, 0], [left + width, 0], [left + width, 10], [left, 10]]))


class World(worlds.World):
    """The paper's rules, on fragments that are strips."""

    def __init__(self, **changes):
        paper = {"rules": "paper", "area_ratio": 0.4, "intersection_ratio": 0.75, "min_fragments": 2}
        super().__init__(**paper | changes)
        self.fragments = []

    def add(self, links=(), places=20):
        """Each link is another photo, and the fragment's outline here and there."""
        photo = self.photo([[1, 1]])
        for other, here, there in links:
            self.fragments.append({photo: here, other: there})
            self.fragment(photo, other, np.zeros((1, 2), int), places, (here, there))
        return photo

    def join(self, *others, left=0):
        self.toggle(photo := self.add([(other, strip(left), strip(left)) for other in others]))
        return photo

    def stored(self):
        prototypes, objects = defaultdict(set), defaultdict(set)
        for photo, fragment, prototype, object_id in self.store.rows(
            "select visobj_regions.photo_id, fragment_id, prototype_id, object_id"
            " from visobj_regions join visobj_prototypes using (prototype_id)"
        ):
            prototypes[prototype].add((photo, fragment))
            objects[object_id].add(prototype)
        objects.pop(None, None)
        return as_sets(prototypes.values()), as_sets(
            [frozenset(prototypes[one]) for one in group] for group in objects.values()
        )

    def recomputed(self):
        """The paper's steps C and D, as plainly as they can be written."""
        active = {
            number: ends for number, ends in enumerate(self.fragments, 1) if all(self.present[photo] for photo in ends)
        }
        regions = {
            (photo, number): Polygon(outline) for number, ends in active.items() for photo, outline in ends.items()
        }
        overlaps = nx.empty_graph(regions)
        for (one, a), (other, b) in itertools.combinations(regions.items(), 2):
            if (
                one[0] == other[0]
                and min(a.area / b.area, b.area / a.area) > self.settings.area_ratio
                and a.intersection(b).area / min(a.area, b.area) > self.settings.intersection_ratio
            ):
                overlaps.add_edge(one, other)
        prototypes = as_sets(nx.connected_components(overlaps))
        owner = {region: group for group in prototypes if len(group) >= self.settings.min_fragments for region in group}
        edges = ([(photo, number) for photo in ends] for number, ends in active.items())
        links = nx.Graph((owner[one], owner[other]) for one, other in edges if one in owner and other in owner)
        groups = nx.k_edge_subgraphs(links, self.settings.k) if links else []
        return prototypes, as_sets(
            group for group in groups if len({min(one)[0] for one in group}) >= self.settings.min_photos
        )


@settings(max_examples=60)
@given(st.integers(0, 2**32), st.integers(1, 3), st.integers(1, 3))
def test_incremental_objects_equal_a_recomputation(seed, k, min_fragments):
    rng, world = np.random.default_rng(seed), World(k=k, min_fragments=min_fragments)

    def outline(place):  # neighbours overlap enough and the next but one does not, so prototypes chain, merge and split
        return strip(40 * place + 2 * rng.integers(3), rng.choice([10, 10, 10, 21]))

    for _ in range(16):
        photos = []
        if len(world.present) > 3 and rng.random() < 0.3:
            photos += rng.choice(list(world.present), rng.integers(1, 3), replace=False).tolist()
        for _ in range(rng.integers(not photos, 3)):
            others = rng.choice(list(world.present), rng.integers(8)).tolist() if world.present else []
            places = [(place := rng.integers(2), place if rng.random() < 0.9 else 1 - place) for _ in others]
            photos.append(
                world.add([(other, outline(here), outline(there)) for other, (here, there) in zip(others, places)])
            )
        world.toggle(*photos)
        assert world.stored() == world.recomputed()
    assert world.index.check() == []


def triangle(world, left=0):
    first = world.join()
    second = world.join(first, left=left)
    return first, second, world.join(first, second, left=left)


def test_k_3_needs_four_photos_and_k_2_three():
    for k, objects in ((2, 1), (3, 0)):
        world = World(k=k)
        photos = triangle(world)
        assert len(world.index.objects()) == objects
        world.join(*photos)
        assert len(world.index.objects()) == 1


def test_faint_fragments_alone_make_no_object():
    world = World()
    for photo in range(1, 4):
        world.toggle(world.add([(other, strip(0), strip(0)) for other in range(1, photo)], places=4))
    assert world.index.objects() == []
    sure = world.join(1)
    assert world.photos_of_objects() == {1: {1, 2, 3}}
    world.toggle(sure)
    assert world.index.objects() == world.index.check() == []


def test_one_false_fragment_does_not_fuse_two_objects():
    world = World()
    one, other = triangle(world), triangle(world)
    late = world.join(one[0], one[1], other[0])
    assert world.photos_of_objects() == {1: {*one, late}, 2: set(other)}


def test_ids_through_a_merge_a_split_and_a_return():
    world = World()
    small, large = triangle(world), triangle(world)
    large += (world.join(*large),)
    bridge = world.join(*small[:2], *large[:2])
    assert world.photos_of_objects() == {2: {*small, *large, bridge}}
    assert {seen.object_id for seen in world.index.sightings(1)} == {2}
    assert ("merged", 1, None, 2) in world.events()

    world.toggle(bridge)
    assert world.photos_of_objects() == {2: set(large), 3: set(small)}
    assert ("split", 2, None, 3) in world.events()
    assert ("shrank", 2, bridge, None) in world.events()

    world.toggle(small[0])
    assert world.events()[-1] == ("went", 3, None, None)
    with pytest.raises(UnknownObject, match="has gone"):
        world.index.sightings(3)
    fresh = triangle(world)
    world.toggle(small[0])
    assert world.photos_of_objects() == {2: set(large), 3: set(small), 4: set(fresh)}


def test_an_add_reads_no_more_of_a_large_object_than_of_a_small_one():
    def links_read(size):
        world = World()
        photos = list(triangle(world))
        while len(photos) < size:
            photos.append(world.join(*photos[-3:]))
        statements = []
        world.store.db.conn.set_trace_callback(statements.append)
        world.join(*photos[-3:])
        assert world.index.objects()[0].photos == size + 1
        lists = [text.split("json_each('")[1].split("'")[0] for text in statements if "visobj_ties as ties" in text]
        return sum(len(json.loads(text)) for text in lists)

    assert 0 < links_read(200) == links_read(10)


@pytest.mark.parametrize(("pair", "third", "objects"), [(70, 3, 0), (70, 8, 1), (20, 3, 1)])
@pytest.mark.parametrize("matches", [1, 2])
def test_a_chance_match_makes_no_object_of_a_thing_seen_twice(pair, third, objects, matches):
    desk = worlds.Desk()
    desk.add(*desk.clique(2, pair)[:matches], support=third)
    assert len(desk.photos_of_objects()) == objects


def look_alikes(others):
    """A thing seen twice and one of its design seen once, which match the first photo of each other thing faintly."""
    desk = worlds.Desk()
    things = [desk.clique(3, 150) for _ in range(others)]
    faint = [(thing[0], 15) for thing in things]
    first = desk.add(*faint)
    pair = [first, desk.add((first, 120), *faint)]
    desk.add((first, 22), *faint)
    return desk, things, pair


@pytest.mark.parametrize(("others", "objects"), [(2, 3), (3, 3)])
def test_things_that_match_several_others_as_well_as_each_other_are_no_object(others, objects):
    desk, *_ = look_alikes(others)
    assert len(desk.photos_of_objects()) == objects


def one_make(gaudy, colour=True):
    """Two small things that match their own kind at 45, and eight seen once. All match each other at 25."""
    desk, things, others = worlds.Desk(colour=colour), [], []
    for count in (4, 4, *[1] * 8):
        own = []
        for _ in range(count):
            own.append(desk.add(*own, *((other, 25) for other in others), support=45, gaudy=gaudy))
        things.append(set(own))
        others += own
    return desk, things


def test_things_of_one_make_are_told_apart_by_their_colours():
    desk, things = one_make(gaudy=True)
    assert list(desk.photos_of_objects().values()) in (things[:2], things[1::-1])
    for desk, things in (one_make(gaudy=False), one_make(gaudy=True, colour=False)):
        assert list(desk.photos_of_objects().values()) == [set().union(*things)]


def test_a_poor_view_in_other_colours_joins_if_few_photos_match_it():
    desk = worlds.Desk(colour=True)
    own = desk.clique(3, 45, gaudy=True)
    poor = desk.add(*own, support=25, gaudy=True)
    assert list(desk.photos_of_objects().values()) == [{*own, poor}]


def test_a_third_real_view_makes_an_object_among_look_alikes():
    desk, _, pair = look_alikes(3)
    (object_id,) = desk.photos_of_objects("part")
    third = desk.add(*pair, support=110)
    assert desk.photos_of_objects()[object_id] == {*pair, third}


def test_look_alikes_follow_the_coming_and_going_of_the_other_things():
    desk, things, _ = look_alikes(3)
    for parts in (0, 1):
        desk.toggle(things[0][-1])  # a photo that none of the look-alikes matches
        assert len(desk.photos_of_objects("part")) == parts
