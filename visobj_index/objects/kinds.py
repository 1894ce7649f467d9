"""Whether a group of prototypes is an object, a part of one, a group of several, or an overlay.

Three passes, each resting only on the one before: how a group behaves, whether it is a backdrop, and what holds it.
"""

import json
import math
import statistics
from collections.abc import Callable, Iterator
from functools import lru_cache, partial

from ..polygons import share_within
from ..store import fragments, prototypes, relations
from ..store.fragments import outline_from
from ..store.prototypes import Prototype
from .evidence import Evidence
from .sample import Sample, Spot, Traits

SURE = 25  # support
FEW = 3  # sightings that are no accident
SOMETIMES, OFTEN, MOSTLY = 0.15, 0.35, 0.6  # shares of a group's sightings
WIDE = 0.42  # of the frame
SMALL, SCENE = 0.15, 0.55
AT_THE_RIM = 0.35  # of its inliers; half of those of a scene that fills the frame lie there, and few of a subject's
SCENE_RIM = 0.3
LIKE_SIZE = 0.5  # of the larger: it may be the same thing again


def settle_kinds(evidence: Evidence) -> None:
    store, changes = evidence.store, evidence.changes
    sample = lru_cache(512)(partial(Sample, evidence))
    dirty = prototypes.groups_in(store, changes.surveyed | changes.regrouped) | changes.groups
    dirty = {group for group in dirty if evidence.identity(group).prototypes}
    passes: list[Callable[[Evidence, Sample, Traits], Traits]] = [_behaviour, _backdrop]
    for judge in passes:
        changed = []
        for group in sorted(dirty):
            before = Traits.of(evidence, group)
            if (after := judge(evidence, sample(group), before)) != before or not evidence.identity(group).traits:
                evidence.change_identity(group, traits=json.dumps(after))
                changed.append(group)
        dirty |= relations.related_groups(store, changed)
    for group in sorted(dirty):
        was, (kind, parent) = evidence.identity(group), _kind(evidence, sample(group), Traits.of(evidence, group))
        if (kind, parent) != (was.kind, was.parent_id):
            evidence.change_identity(group, kind=kind, parent_id=parent)
            changes.groups.add(group)
        if kind != was.kind:
            changes.former_kinds[group] = was.kind
    recast = prototypes.photos_of(store, "object_id", changes.former_kinds)
    changes.photos |= recast | set(fragments.matched_photos(store, recast))


def _is_free(spot: Spot) -> bool:
    """A backdrop matches all around it, but not where it stands."""
    return any(relation.holes and far.support > SURE and not far.overlay for relation, far in spot.larger)


def _is_alone(spot: Spot, least: float) -> bool:
    """Matched well, with nothing larger around it, and with room for that in the frame."""
    around = any((relation.within and not relation.holes) or relation.motion > 0 for relation, _ in spot.larger)
    return spot.prototype.support >= least and spot.prototype.fill < WIDE and not around


def _behaviour(_evidence: Evidence, sample: Sample, traits: Traits) -> Traits:
    free, held = sample.count(_is_free), sample.count(lambda spot: spot.holders)
    known = sample.count(lambda spot: _is_free(spot) or spot.holders)
    moves = free >= min(FEW, max(1, held)) and free >= SOMETIMES * known
    least = max(SURE, statistics.median(sample.support) / 2)
    return traits._replace(
        moves=moves,
        roams=moves or sample.mean(lambda spot: not spot.holders) >= SOMETIMES,
        alone=min(FEW, sample.count(lambda spot: _is_alone(spot, least))),
        wide=sample.mean(lambda spot: spot.prototype.fill) > WIDE,
        weight=round(2 * math.log2(sum(sample.support))),
    )


def _backdrop(evidence: Evidence, sample: Sample, traits: Traits) -> Traits:
    if sample.spots[0].prototype.overlay:
        return traits._replace(backdrop=False)
    is_cut = sample.mean(lambda spot: spot.prototype.rim) >= AT_THE_RIM and (
        sample.mean(lambda spot: spot.prototype.fill) > SMALL or sample.count(lambda spot: spot.holders)
    )
    behind = is_cut and sample.mean(_is_behind) >= SCENE_RIM
    return traits._replace(
        backdrop=bool(behind) or sample.mean(partial(_holds_others, evidence)) >= (SCENE_RIM if traits.wide else 0.5)
    )


def _is_behind(spot: Spot) -> bool:
    """Something nearer the middle of the frame moves against it."""
    return any(
        relation.motion < 0 and far.support > SURE and far.rim < spot.prototype.rim - 0.1 and not far.overlay
        for relation, far in spot.larger + spot.smaller
    )


def _holds_others(evidence: Evidence, spot: Spot) -> bool:
    """Whether things come and go on it, or it is mostly things that are also seen apart."""
    own = spot.prototype
    inner = [(one, far, Traits.of(evidence, far.object_id)) for one, far in spot.smaller if not far.overlay]
    if any(traits.roams and far.rim < AT_THE_RIM and one.holes >= max(1, one.fixed) for one, far, traits in inner):
        return True
    inner = [one for one in inner if one[0].is_held and one[1].fill < MOSTLY * own.fill]
    if (own.rim > SCENE_RIM or own.fill > SCENE) and any(traits.moves or traits.alone >= FEW for _, _, traits in inner):
        return True
    apart: list[Prototype] = []
    covered = 0.0
    for relation, far, traits in sorted(inner, key=lambda one: -one[0].share):
        outline = outline_from(far.outline)
        if traits.alone and all(
            one.object_id != far.object_id and share_within(outline, outline_from(one.outline)) < 0.5 for one in apart
        ):
            apart.append(far)
            covered += relation.share
    return len(apart) > 1 and covered > 0.5


def _kind(evidence: Evidence, sample: Sample, traits: Traits) -> tuple[str, int | None]:
    """And its parent."""
    if sample.spots[0].prototype.overlay or sample.mean(_is_on_overlay) >= OFTEN:
        return "overlay", None
    if traits.backdrop:
        return "group", None
    share, host = sample.usual(partial(_hosts, evidence, traits))
    same_share, same = sample.usual(partial(_betters, evidence, traits))
    if same_share >= OFTEN:
        return "part", same
    if (
        sample.usual(lambda spot: (*_hosts(evidence, traits, spot), *_betters(evidence, traits, spot)))[0] >= OFTEN
        and traits.alone < 2
    ):
        return "part", host if share > same_share else same
    share, scene = sample.usual(
        lambda spot: (far.object_id for one, far in spot.holders if far.object_id and one.share < 0.5)
    )
    if not traits.moves and not traits.alone:
        if share >= MOSTLY:
            return "part", scene
        share, neighbour = sample.usual(partial(_neighbours, evidence, traits))
        if share >= MOSTLY:
            return "part", neighbour
    if not (traits.moves and sample.count(_is_free) >= FEW) and _is_scenery(sample):
        return "part", scene
    share, backdrop = sample.usual(
        lambda spot: (
            far.object_id
            for one, far in spot.larger
            if one.within and far.object_id and Traits.of(evidence, far.object_id).backdrop
        )
    )
    return "object", backdrop if share >= OFTEN else None


def _is_on_overlay(spot: Spot) -> bool:
    """The digits of a date stamp match each other at other places too."""
    on = any(relation.within and far.overlay for relation, far in spot.larger)
    return spot.prototype.upright and (on or any(one.share > 0.5 and far.overlay for one, far in spot.smaller))


def _hosts(evidence: Evidence, traits: Traits, spot: Spot) -> Iterator[int]:
    """The much larger things that it is fixed on. What moves about is no part of a room, nor of a piece of one."""
    for _, far in spot.holders:
        host = Traits.of(evidence, far.object_id)
        may_hold = not host.backdrop and (not traits.moves or (host.roams and not host.wide))
        if far.object_id and may_hold and spot.prototype.fill < LIKE_SIZE * far.fill:
            yield far.object_id


def _betters(evidence: Evidence, traits: Traits, spot: Spot) -> Iterator[int]:
    """The better supported groups at the same place: other faces of the thing, or look-alikes of it."""
    for relation, far in spot.larger + spot.smaller:
        smaller, larger = sorted((far.fill, spot.prototype.fill))
        if relation.is_held and smaller >= LIKE_SIZE * larger and not Traits.of(evidence, far.object_id).backdrop:
            yield from _if_better(evidence, traits, spot, far)


def _neighbours(evidence: Evidence, traits: Traits, spot: Spot) -> Iterator[int]:
    """The better supported groups that it moves with. Things never seen apart are one."""
    for relation, far in spot.larger + spot.smaller:
        if relation.motion > 0:
            yield from _if_better(evidence, traits, spot, far)


def _if_better(evidence: Evidence, traits: Traits, spot: Spot, far: Prototype) -> Iterator[int]:
    weight = Traits.of(evidence, far.object_id).weight
    if far.object_id and not far.overlay and (weight, far.support) > (traits.weight, spot.prototype.support):
        yield far.object_id


def _is_scenery(sample: Sample) -> bool:
    """A faint or outlying scrap of larger matches, though those recur too seldom to be a group."""
    held = sample.count(lambda spot: spot.holders)
    if max(sample.support) < SURE and held >= max(FEW, SCENE_RIM * len(sample.spots)):
        return True
    outlying = sample.mean(lambda spot: spot.prototype.rim) > OFTEN
    return bool(held) and outlying and sample.mean(lambda spot: spot.prototype.fill) < 0.2
