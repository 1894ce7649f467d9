"""Whether a group of prototypes is an object, a part of one, a group of several, or an overlay.

Three passes, each resting only on the one before: how a group behaves, whether it is a backdrop, and what holds it.
"""

import json
import statistics
from collections.abc import Iterator
from functools import lru_cache, partial

from ..polygons import overlap
from ..store import fragments, prototypes, relations
from ..store.fragments import outline_from
from ..store.prototypes import Prototype
from .evidence import Evidence
from .reaches import SEVERAL
from .sample import Sample, Spot, Traits
from .traits import FEW, MOSTLY, OFTEN, SURE, as_backdrop, behaviour, is_free

LIKE_SIZE = 0.5  # of the larger: it may be the same thing again
RIVAL = 0.7  # of its support in the same photo; with less, the other only looks like it
CHAIN = 15  # support. With less, a chain of best matches that has no cycle is as likely chance
MANY = 8  # sightings
# Of the sightings of a faint thing, those on others. A subject, near the middle of the frame, may just stand by them.
FAINT_HELD, SUBJECT_HELD, CENTRAL = 0.2, 0.4, 0.2
BORNE = 0.3  # of its sightings, on something compact: a mark. Things that stand in a room have less
COMPACT_RIM, COMPACT_FILL, BEARER = 0.25, 0.5, 12  # of its inliers near the edge; of the frame; times the mark's area
UNEVEN = 5  # times its usual support, in its best sighting: that one is of a whole product
DIM, OFF_CENTRE = 12, 0.28  # usual support; of its inliers near the frame's edge
OUTLYING, SCRAP = 0.35, 0.2  # of its inliers near the frame's edge; of the frame
AS_WELL, NEAR_BEST = 0.75, 0.4  # of the third highest runner-up among its prototypes; of the highest


def settle_kinds(evidence: Evidence) -> None:
    store, changes = evidence.store, evidence.changes
    sample = lru_cache(512)(partial(Sample, evidence))
    dirty = prototypes.groups_in(store, changes.photos) | changes.groups
    dirty = {group for group in dirty if evidence.identity(group).prototypes}
    regarded = set()  # those that grow by other rules now
    for judge in (behaviour, as_backdrop):
        changed = []
        for group in sorted(dirty):
            before = Traits.of(evidence, group)
            if (after := judge(evidence, sample(group), before)) != before or not evidence.identity(group).traits:
                evidence.change_identity(group, traits=json.dumps(after))
                changed.append(group)
            if after.mistakable != before.mistakable:
                regarded.add(group)
        dirty |= relations.related_groups(store, changed)
    for group in sorted(dirty):
        was, (kind, parent) = evidence.identity(group), _Judge(evidence, group, sample(group)).kind_and_parent()
        if (kind, parent) != (was.kind, was.parent_id):
            evidence.change_identity(group, kind=kind, parent_id=parent)
            changes.groups.add(group)
        if kind != was.kind:
            changes.former_kinds[group] = was.kind
    recast = prototypes.photos_of(store, "object_id", regarded | changes.former_kinds.keys())
    changes.photos |= recast | set(fragments.matched_photos(store, recast))


class _Judge:
    """The last pass, for one group. Each generator names the groups that stand in some relation to it at a spot."""

    def __init__(self, evidence: Evidence, group: int, sample: Sample) -> None:
        self._evidence, self._group, self._sample, self._own = evidence, group, sample, Traits.of(evidence, group)

    def kind_and_parent(self) -> tuple[str, int | None]:
        sample, own = self._sample, self._own
        if sample.spots[0].prototype.overlay and (same := sample.usual(_turning_twins))[0] >= MOSTLY:
            return "part", same[1]
        if sample.spots[0].prototype.overlay or sample.mean(_is_on_overlay) >= OFTEN:
            return "overlay", None
        if own.backdrop:
            return "group", None
        if whole := self._whole():
            return "part", whole
        if self._is_a_mark():
            return "part", sample.usual(lambda spot: (far.object_id for far in self._bearers(spot) if far.object_id))[1]
        share, scene = sample.usual(self._scenes)
        if (share >= MOSTLY and not own.moves and not own.alone) or self._is_scenery():
            return "part", scene
        if self._is_a_design():
            return "part", None
        share, backdrop = sample.usual(self._backdrops)
        return "object", backdrop if share >= OFTEN else None

    def _whole(self) -> int | None:
        """The thing that it is a part of, or one of several."""
        sample = self._sample
        is_faint = len(sample.spots) > MANY and statistics.median(sample.support) < SURE
        rules = [(self._rarer_print, OFTEN), (self._betters, OFTEN)]
        if is_faint or self._own.alone < 2:  # a logo that is also seen alone is a thing
            is_central = sample.mean(lambda spot: spot.prototype.rim) < CENTRAL
            least = OFTEN if not is_faint else SUBJECT_HELD if is_central else FAINT_HELD
            rules.append((lambda spot: iter([*self._hosts(spot), *self._betters(spot)]), least))
        if self._own.alone < 2:
            rules.append((self._neighbours, MOSTLY))
        found = ((sample.usual(named), least) for named, least in rules)
        return next((group for (share, group), least in found if share >= least), None)

    def _is_a_mark(self) -> bool:
        """It is often fixed on compact things, though those may recur too seldom to be groups."""
        sample, usual = self._sample, statistics.median(self._sample.support)
        stands_alone = self._own.alone >= 2 and usual >= max(SURE, max(sample.support) / UNEVEN)
        return (
            len(sample.spots) > MANY
            and not stands_alone
            and sample.mean(lambda spot: any(self._bearers(spot))) >= BORNE
        )

    def _is_a_design(self) -> bool:
        """Its places match several other things about as well as each other, so they too only look alike.

        Among hundreds of meters of one make, some that are seen just once or twice are bound to match each other best.
        """
        members = [spot.prototype for spot in self._sample.spots]
        runners_up = sorted((one.runner_up for one in members), reverse=True)
        if min(len(members), self._evidence.settings.min_photos) < FEW or runners_up[0] >= 2 * SURE:
            return False
        least = max(AS_WELL * runners_up[FEW - 1], NEAR_BEST * runners_up[0])
        matched = prototypes.groups_voting(self._evidence.store, (one.prototype_id for one in members), least)
        return len(matched - {self._group}) >= SEVERAL

    def _bearers(self, spot: Spot) -> Iterator[Prototype]:
        own = spot.prototype
        for _, far in spot.holders:
            is_compact = far.rim < COMPACT_RIM and far.fill < min(COMPACT_FILL, BEARER * own.fill)
            if is_compact and far.support > own.support and not self._traits(far).backdrop:
                yield far

    def _traits(self, far: Prototype) -> Traits:
        return Traits.of(self._evidence, far.object_id)

    def _rarer_print(self, spot: Spot) -> Iterator[int]:
        """What else is on its page, and on far fewer others. Stock phrases go with every shop's letterhead."""
        for relation, far in spot.larger + spot.smaller:
            is_print = relation.small_is_print if far.prototype_id == relation.large else relation.large_is_print
            is_rarer = self._traits(far).spread < self._own.spread - 1
            if is_print and far.object_id and is_rarer and far.support > max(SURE, OFTEN * spot.prototype.support):
                yield far.object_id

    def _hosts(self, spot: Spot) -> Iterator[int]:
        """The much larger things that it is fixed on. What moves about is no part of a room, nor of a piece of one."""
        for _, far in spot.holders:
            host = self._traits(far)
            may_hold = not host.backdrop and (not self._own.moves or ((host.alone or host.moves) and not host.wide))
            if far.object_id and may_hold and spot.prototype.fill < LIKE_SIZE * far.fill:
                yield far.object_id

    def _betters(self, spot: Spot) -> Iterator[int]:
        """The better supported groups at the same place: other faces of the thing, or look-alikes of it."""
        for relation, far in spot.larger + spot.smaller:
            smaller, larger = sorted((far.fill, spot.prototype.fill))
            if relation.is_held and smaller >= LIKE_SIZE * larger and not self._traits(far).backdrop:
                yield from self._if_better(spot, far)

    def _neighbours(self, spot: Spot) -> Iterator[int]:
        """The better supported groups that it moves with. Things never seen apart are one."""
        for relation, far in spot.larger + spot.smaller:
            if relation.motion > 0:
                yield from self._if_better(spot, far)

    def _if_better(self, spot: Spot, far: Prototype) -> Iterator[int]:
        is_better = (self._traits(far).weight, far.support) > (self._own.weight, spot.prototype.support)
        if far.object_id and not far.overlay and is_better and far.support > RIVAL * spot.prototype.support:
            yield far.object_id

    def _scenes(self, spot: Spot) -> Iterator[int]:
        """Whatever holds it and is more than just it with a margin, unless it clearly moves there."""
        is_sure = spot.prototype.support > 2 * SURE
        holders = ((one, far) for one, far in spot.holders if not (is_sure and one.motion < 0))
        return (far.object_id for relation, far in holders if far.object_id and relation.share < 0.5)

    def _backdrops(self, spot: Spot) -> Iterator[int]:
        return (
            far.object_id for one, far in spot.larger if one.within and far.object_id and self._traits(far).backdrop
        )

    def _is_scenery(self) -> bool:
        """A faint or outlying scrap of larger matches, though those recur too seldom to be a group."""
        sample = self._sample
        held = sample.count(lambda spot: spot.holders)
        if max(sample.support) < CHAIN and sample.count(lambda spot: spot.prototype.bound) < FEW:
            return True
        rim = sample.mean(lambda spot: spot.prototype.rim)
        if held and statistics.median(sample.support) < DIM and rim > OFF_CENTRE:
            return True
        in_company = held or (sample.count(lambda spot: spot.larger) and not self._own.alone)
        if not in_company or (self._own.moves and sample.count(is_free) >= FEW):
            return False
        if max(sample.support) < SURE and held >= max(FEW, OFTEN * len(sample.spots)):
            return True
        return rim > OUTLYING and sample.mean(lambda spot: spot.prototype.fill) < SCRAP


def _turning_twins(spot: Spot) -> Iterator[int]:
    """Among many photos of a thing, a few show it at the same place by chance. Others show it turned."""
    for _, far in spot.larger + spot.smaller:
        is_same = overlap(outline_from(far.outline), outline_from(spot.prototype.outline)) > LIKE_SIZE
        if far.object_id and not far.overlay and not far.upright and is_same:
            yield far.object_id


def _is_on_overlay(spot: Spot) -> bool:
    """The digits of a date stamp match each other at other places too."""
    within = any(relation.within and far.overlay for relation, far in spot.larger)
    return spot.prototype.upright and (within or any(one.share > 0.5 and far.overlay for one, far in spot.smaller))
