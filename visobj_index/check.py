"""Comparing all that is derived with a recomputation from what is stored."""

from collections import defaultdict
from collections.abc import Iterator

import networkx as nx

from .objects.connectivity import k_edge_subgraphs
from .objects.formation import is_object
from .objects.prototypes import group, outline_of
from .objects.sightings import derive_places, owner_by_votes, vote_at, without_rivals
from .objects.update import form_afresh, remember_objects
from .parts import Parts
from .settings import Settings
from .store import configuration, examples, files, graph, integrity, photos, places
from .store.database import Store


def check(parts: Parts) -> list[str]:
    store = parts.store
    with store.reading():
        if damage := integrity.damage(store):
            return damage
        settings = configuration.stored_settings(store)
        return [
            *integrity.contradictions(store),
            *_wrong_prototypes(store, settings),
            *_wrong_objects(store, settings),
            *_wrong_sightings(store),
            *(f"the cached segment {row.name} differs from its photos" for row in parts.cache.wrong_segments()),
        ]


def repair(parts: Parts) -> None:
    store = parts.store
    with store.writing():
        former = remember_objects(store)
        integrity.drop_orphans(store)
        files.settle_presence(store, set(photos.digests(store)))
        form_afresh(store, former, configuration.stored_settings(store))
        for row in parts.cache.wrong_segments():
            parts.cache.replace(row)
    parts.cache.sweep()
    store.checkpoint()


def _wrong_prototypes(store: Store, settings: Settings) -> Iterator[str]:
    for photo_id in photos.digests(store):
        regions, stored = graph.regions_in(store, photo_id), defaultdict(list)
        for region in regions:
            if region.prototype_id:
                stored[region.prototype_id].append(region)
        groups = group([], [region for region in regions if region.active], settings)
        outlines = {prototype_id: outline.tolist() for prototype_id, outline in graph.outlines_in(store, photo_id)}
        sizes = {one.prototype_id: one.fragments for one in graph.prototypes_with(store, "photo_id", [photo_id])}
        if (
            set(map(frozenset, groups)) != set(map(frozenset, stored.values()))
            or outlines != {prototype_id: outline_of(members).tolist() for prototype_id, members in stored.items()}
            or sizes != {prototype_id: len(members) for prototype_id, members in stored.items()}
        ):
            yield f"the prototypes of photo {photo_id} differ from what its fragments give"


def _wrong_objects(store: Store, settings: Settings) -> Iterator[str]:
    prototypes = {one.prototype_id: one for one in graph.prototypes_with(store, "photo_id", photos.digests(store))}
    links: nx.Graph[int] = nx.Graph()
    for prototype in prototypes.values():
        if prototype.fragments >= settings.min_fragments:
            found = graph.links(store, [prototype.prototype_id], settings.min_fragments)
            links.add_edges_from((own, other.prototype_id) for own, other in found)
    expected = {
        frozenset(nodes)
        for component in nx.connected_components(links)
        for nodes in k_edge_subgraphs({node: dict.fromkeys(links[node], 1) for node in component}, settings.k)
        if is_object([prototypes[node] for node in nodes], settings)
    }
    stored = defaultdict(set)
    for prototype in prototypes.values():
        if prototype.object_id:
            stored[prototype.object_id].add(prototype.prototype_id)
    yield from (
        f"object {number} differs from what the fragments give"
        for number, nodes in stored.items()
        if nodes not in expected
    )
    for nodes in expected.difference(map(frozenset, stored.values())):
        yield f"an object is lacking in photo {prototypes[min(nodes)].photo_id} and {len(nodes) - 1} other places"


def _wrong_sightings(store: Store) -> Iterator[str]:
    owners: dict[int, int | None] = {}
    for photo_id in photos.digests(store):
        members, placements = (
            places.members_in(store, photo_id),
            without_rivals(examples.placements_in(store, photo_id)),
        )
        owners |= {member.group: member.owner for member in members}
        votes_hold = all(member.vote == vote_at(member.outline, placements) for member in members)
        if not votes_hold or places.places_in(store, photo_id) != derive_places(store, photo_id):
            yield f"the sightings in photo {photo_id} differ from what its prototypes and the examples give"
    for group_id, owner in owners.items():
        if owner != owner_by_votes(store, group_id):
            yield f"object {group_id} is wrongly taken for an enrolled object, or wrongly not"
