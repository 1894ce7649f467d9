"""Which links are edges of the graph. The paper takes every fragment; that joins all the products of a brand.

A link binds two prototypes if it is about as good as the matches that each is known to have. A prototype with too few
such links hangs on its anchor, the one that it matches best. It is then a leaf, and no path runs through it.
"""

from collections.abc import Iterable
from itertools import batched

from ..settings import Settings
from ..store import ties
from ..store.ties import Node, Pair
from .evidence import VOTERS, Evidence

BINDING = 0.85  # of the higher standard of its two ends
RICH_BINDING, RICH = 0.6, 50  # the same and places, if less: the views of a richly textured thing differ more
PRINT_BINDING = 0.75
CHANCE = 30  # places by which good matches of one thing differ anyway; so among faint ones, most links bind
OUTDONE = 0.4  # of the second best support at either end: with two matches so much better, this is a look-alike
LEAST_BINDING = 2  # support
HANGING = 0.35  # of its anchor's standard
FAINT, DWARFED = 6, 0.08  # support; of the best at either end. Any two books of a series may match like that
DESIGN = 40  # support that things of one design reach with each other, in other colours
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
    regraded, links = set(changes.renewed), _Links(evidence)
    if evidence.settings.rules != "paper":
        moved = ties.settle_anchors(store, dirty) | changes.reshaped
        near = ties.anchored_on(store, moved)
        regraded |= ties.settle_standards(store, moved | near | ties.anchored_on(store, near))
        changes.sources |= regraded
        dirty |= moved | regraded
        neighbours = {other for some in _chunks(regraded | moved) for other in _unsettled_neighbours(links, some)}
        for some in _chunks(dirty | neighbours):
            rebound = _settle_bound(evidence, links, some)
            dirty |= rebound
            changes.rebound |= rebound
    for some in _chunks(dirty):
        _retie(evidence, links, some)


def _chunks(prototypes: set[int]) -> Iterable[list[int]]:
    return map(list, batched(sorted(prototypes), CHUNK, strict=False))


class _Links:
    """The links of prototypes, each read and judged once. Use it only when the standards are settled."""

    def __init__(self, evidence: Evidence) -> None:
        self._store, self._settings = evidence.store, evidence.settings
        self.nodes: dict[int, Node] = {}  # those last asked about, and their neighbours
        self.binding: Partners = {}  # for each, those that it is bound to, with the best support
        self.loose: dict[int, set[int]] = {}  # and those that it has a link with that does not bind

    def read(self, prototypes: list[int]) -> None:
        if len(self.binding) > CHUNK:
            self.nodes, self.binding, self.loose = {}, {}, {}
        unread = [one for one in prototypes if one not in self.binding]
        links = ties.links(self._store, unread)
        self.nodes |= ties.nodes(self._store, {*unread, *(link[1] for link in links)} - self.nodes.keys())
        for one in unread:
            self.binding[one], self.loose[one] = {}, set()
        for own, other, support, unlike in links:
            if not _binds(self.nodes[own], self.nodes[other], support, unlike, self._settings):
                self.loose[own].add(other)
            elif support > self.binding[own].get(other, -1):
                self.binding[own][other] = support


def _binds(one: Node, other: Node, support: float, unlike: bool, settings: Settings) -> bool:
    if one.fragments < settings.min_fragments or other.fragments < settings.min_fragments:
        return False
    if one.overlay or settings.rules == "paper":
        return True
    if _is_chance(support, one, other) or (unlike and is_design(support, min(one.fragments, other.fragments))):
        return False
    standard = max(one.standard, other.standard)
    if one.is_print and other.is_print:  # all pages look alike, and any two share some words
        return support >= max(LEAST_BINDING, PRINT_BINDING * standard)
    return support >= OUTDONE * max(one.runner_up, other.runner_up) and support >= binding_support(standard)


def _is_chance(support: float, one: Node, other: Node) -> bool:
    """A thing that only two photos show has no standard but its chance matches, so those would always meet it."""
    return support < min(FAINT, DWARFED * max(one.support, other.support))


def is_design(support: float, fragments: int) -> bool:
    """Of a match in other colours. Where few photos match, it is a poor view. Where many do, it is one of a make."""
    return support < DESIGN and fragments >= VOTERS


def binding_support(standard: float) -> float:
    return max(LEAST_BINDING, min(BINDING * standard - CHANCE, RICH_BINDING * standard + RICH))


def _unsettled_neighbours(links: _Links, prototypes: list[int]) -> set[int]:
    """A link that binds leaves a bound neighbour bound, and one that does not leaves a leaf a leaf."""
    links.read(prototypes)
    leaves = {other for own in prototypes for other in links.binding[own] if not links.nodes[other].bound}
    return leaves | {other for own in prototypes for other in links.loose[own] if links.nodes[other].bound}


def _settle_bound(evidence: Evidence, links: _Links, prototypes: list[int]) -> set[int]:
    """Returns those for which it has changed."""
    links.read(prototypes)
    nodes, partners, changed = links.nodes, links.binding, set()
    for own in prototypes:
        bound = len(partners[own]) >= evidence.settings.k and nodes[own].anchor in partners[own]
        if bound != nodes[own].bound:
            nodes[own] = nodes[own]._replace(bound=bound)
            changed.add(own)
    ties.set_bound(evidence.store, ((nodes[own].bound, own) for own in changed))
    return changed


def _retie(evidence: Evidence, links: _Links, prototypes: list[int]) -> None:
    store, settings, changes = evidence.store, evidence.settings, evidence.changes
    links.read(prototypes)
    nodes, partners, chosen = links.nodes, links.binding, set(prototypes)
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
    least = max(LEAST_BINDING, HANGING * anchor.standard)
    doubtful = _is_chance(node.support, node, anchor) or (node.unlike and is_design(node.support, node.fragments))
    return enough and node.support >= least and not doubtful
