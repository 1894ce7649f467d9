"""Which links are edges of the graph. The paper takes every fragment; that joins all the products of a brand.

A link binds two prototypes if it is about as good as the matches that each is known to have. A prototype with too few
such links hangs on its anchor, the one that it matches best. It is then a leaf, and no path runs through it.
"""

from collections import defaultdict
from collections.abc import Iterable
from itertools import islice

from ..settings import Settings
from ..store import ties
from ..store.ties import Node, Pair
from .evidence import Evidence

BINDING = 0.85  # of the higher standard of its two ends
RICH_BINDING, RICH = 0.6, 50  # the same and places, if less: the views of a richly textured thing differ more
PRINT_BINDING = 0.75
CHANCE = 30  # places by which good matches of one thing differ anyway; so among faint ones, most links bind
OUTDONE = 0.4  # of the second best support at either end: with two matches so much better, this is a look-alike
LEAST_BINDING = 2  # support
HANGING = 0.35  # of its anchor's standard
CERTAIN = 100  # support. A link with this much, that is also as good as any its ends have, counts in full
CHUNK = 2000  # prototypes whose links are in memory at once
Partners = dict[int, dict[int, float]]


def settle_ties(evidence: Evidence) -> None:
    store, changes = evidence.store, evidence.changes
    orphans = ties.ties_of(store, changes.dropped)
    ties.put_ties(store, dict.fromkeys(orphans, 0))
    for group in filter(None, changes.dropped.values()):
        changes.loosened[group] |= set()
    for own, other in orphans:
        if former := changes.dropped[own]:
            changes.loosened[former].add(other)

    dirty = (changes.relinked | changes.renewed | {other for _, other in orphans}) - changes.dropped.keys()
    regraded = set(changes.renewed)
    if evidence.settings.rules != "paper":
        moved = ties.settle_anchors(store, dirty) | changes.reshaped
        near = ties.anchored_on(store, moved)
        regraded |= ties.settle_standards(store, moved | near | ties.anchored_on(store, near))
        changes.sources |= regraded
        dirty |= moved | regraded
        neighbours = {other for some in _chunks(regraded | moved) for other in _unsettled_neighbours(evidence, some)}
        for some in _chunks(dirty | neighbours):
            rebound = _settle_bound(evidence, some)
            dirty |= rebound
            changes.rebound |= rebound
    for some in _chunks(dirty):
        _retie(evidence, some)


def _chunks(prototypes: set[int]) -> Iterable[list[int]]:
    rest = iter(sorted(prototypes))
    return iter(lambda: list(islice(rest, CHUNK)), [])


def _judged_links(
    evidence: Evidence, prototypes: list[int]
) -> tuple[dict[int, Node], list[tuple[int, int, float, bool]]]:
    """These prototypes and their neighbours, and each link from them with its support and whether it binds."""
    links, settings = ties.links(evidence.store, prototypes), evidence.settings
    nodes = ties.nodes(evidence.store, {*prototypes, *(link[1] for link in links)})
    return nodes, [
        (own, other, support, _binds(nodes[own], nodes[other], support, settings)) for own, other, support in links
    ]


def _binding(evidence: Evidence, prototypes: list[int]) -> tuple[dict[int, Node], Partners]:
    """The same nodes, and for each prototype those that it is bound to, with the best support."""
    nodes, links = _judged_links(evidence, prototypes)
    partners: Partners = defaultdict(dict)
    for own, other, support, binds in links:
        if binds:
            partners[own][other] = max(support, partners[own].get(other, 0))
    return nodes, partners


def _binds(one: Node, other: Node, support: float, settings: Settings) -> bool:
    if one.fragments < settings.min_fragments or other.fragments < settings.min_fragments:
        return False
    if one.overlay or settings.rules == "paper":
        return True
    standard = max(one.standard, other.standard)
    if one.is_print and other.is_print:  # all pages look alike, and any two share some words
        return support >= max(LEAST_BINDING, PRINT_BINDING * standard)
    return support >= max(binding_support(standard), OUTDONE * max(one.runner_up, other.runner_up))


def binding_support(standard: float) -> float:
    return max(LEAST_BINDING, min(BINDING * standard - CHANCE, RICH_BINDING * standard + RICH))


def _unsettled_neighbours(evidence: Evidence, prototypes: list[int]) -> set[int]:
    """A link that binds leaves a bound neighbour bound, and one that does not leaves a leaf a leaf."""
    nodes, links = _judged_links(evidence, prototypes)
    return {other for _, other, _, binds in links if binds != nodes[other].bound}


def _settle_bound(evidence: Evidence, prototypes: list[int]) -> set[int]:
    """Returns those for which it has changed."""
    nodes, partners = _binding(evidence, prototypes)
    bound = {
        own: len(partners[own]) >= evidence.settings.k and nodes[own].anchor in partners[own] for own in prototypes
    }
    changed = {own for own in prototypes if bound[own] != nodes[own].bound}
    ties.set_bound(evidence.store, ((bound[own], own) for own in changed))
    return changed


def _retie(evidence: Evidence, prototypes: list[int]) -> None:
    store, settings, changes = evidence.store, evidence.settings, evidence.changes
    (nodes, partners), chosen = _binding(evidence, prototypes), set(prototypes)
    paper = settings.rules == "paper"
    after: dict[Pair, int] = {}
    for own in prototypes:
        for other, support in partners[own].items():
            if paper or (nodes[own].bound and nodes[other].bound):
                is_certain = not paper and support >= max(CERTAIN, nodes[own].standard, nodes[other].standard)
                after[own, other] = settings.k if is_certain else 1
    for node in [] if paper else nodes.values():
        # The best match of a place is no accident, so it counts in full. Each has only one: it cannot join two objects.
        if (node.prototype_id in chosen or node.anchor in chosen) and _hangs(node, nodes[node.anchor], settings):
            pair = node.prototype_id, node.anchor
            after |= {ends: settings.k for ends in (pair, pair[::-1]) if ends[0] in chosen}
    before = ties.ties_of(store, prototypes)
    differences = {pair: after.get(pair, 0) for pair, _ in before.items() ^ after.items()}
    ties.put_ties(store, differences)
    changes.retied |= {end for pair, edges in differences.items() if edges > before.get(pair, 0) for end in pair}
    lost = [pair for pair, edges in differences.items() if edges < before.get(pair, 0)]
    ends = ties.members(store, "prototype_id", {end for pair in lost for end in pair}) if lost else []
    groups = {one.prototype_id: one.object_id for one in ends}
    for one, other in lost:
        if (group := groups[one]) and group == groups[other]:
            changes.loosened[group] |= {one, other}


def _hangs(node: Node, anchor: Node, settings: Settings) -> bool:
    enough = min(node.fragments, anchor.fragments) >= settings.min_fragments
    return enough and node.support >= max(LEAST_BINDING, HANGING * anchor.standard)
