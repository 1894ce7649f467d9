"""How a group of prototypes behaves among those around it, and whether that makes it a backdrop."""

import math
from functools import partial

from ..polygons import share_within
from ..store.fragments import outline_from
from ..store.prototypes import Prototype
from .evidence import Evidence
from .sample import HALF_SAMPLE, Sample, Spot, Traits

SURE = 25  # support
FEW = 3  # sightings that are no accident
NEARLY_ALL = 0.8  # of its inliers
MARKED = 0.25  # of its sightings
SOMETIMES, OFTEN, MOSTLY = 0.1, 0.35, 0.6  # shares of a group's sightings
SMALL, WIDE, SCENE = 0.15, 0.42, 0.55  # shares of the frame
# Shares of inliers near the frame's edge. Half of those of a scene lie there, and few of a subject's.
SCENE_RIM, AT_THE_RIM, NEARER_THE_MIDDLE = 0.3, 0.35, 0.1


def behaviour(_evidence: Evidence, sample: Sample, traits: Traits) -> Traits:
    free, held = sample.count(is_free), sample.count(lambda spot: spot.holders)
    known = sample.count(lambda spot: is_free(spot) or spot.holders)
    moves = free >= min(FEW, max(1, held)) and free >= SOMETIMES * known
    clear = max(SURE, max(sample.support) / 2)  # a faint view may be alone only because its surroundings are faint too
    return traits._replace(
        moves=moves,
        roams=moves or sample.mean(lambda spot: not spot.holders) >= SOMETIMES,
        alone=min(FEW, sample.count(lambda spot: spot.prototype.support >= clear and _is_alone(spot))),
        wide=sample.mean(lambda spot: spot.prototype.fill) > WIDE,
        weight=round(2 * math.log2(sum(sample.support))),
        spread=round(2 * math.log2(len({spot.prototype.photo_id for spot in sample.spots}))),
    )


def is_free(spot: Spot) -> bool:
    """A backdrop matches all around it, but not where it stands."""
    return any(relation.holes and far.support > SURE and not far.overlay for relation, far in spot.larger)


def _is_alone(spot: Spot) -> bool:
    """With nothing larger around it, and with room for that in the frame."""
    around = any((one.within and not one.holes) or one.motion > 0 or one.on_a_page for one, _ in spot.larger)
    return spot.prototype.fill < WIDE and not around


def as_backdrop(evidence: Evidence, sample: Sample, traits: Traits) -> Traits:
    if sample.spots[0].prototype.overlay:
        return traits._replace(backdrop=False, mistakable=False)
    is_cut = sample.mean(lambda spot: spot.prototype.rim) >= AT_THE_RIM and (
        sample.mean(lambda spot: spot.prototype.fill) > SMALL or sample.count(lambda spot: spot.holders) > 0
    )
    # Few of the things in a room are recognised in any one photo, so less is asked of what fills the frame.
    holds = sample.mean(partial(_holds_others, evidence)) >= (0.3 if traits.wide else 0.5)
    backdrop = holds or (is_cut and sample.mean(_is_behind) >= 0.3)
    oldest = sample.spots[:HALF_SAMPLE]  # they seldom change, and a change has all its photos derived again
    marked = sum(_bears_a_mark(evidence, spot, traits) for spot in oldest)
    return traits._replace(backdrop=backdrop, mistakable=not backdrop and marked >= MARKED * len(oldest))


def _bears_a_mark(evidence: Evidence, spot: Spot, traits: Traits) -> bool:
    """Whether something is fixed on it that far more photos show."""
    return any(
        one.is_held
        and not far.overlay
        and far.support < spot.prototype.support
        and Traits.of(evidence, far.object_id).spread > traits.spread + 1
        for one, far in spot.smaller
    )


def _is_behind(spot: Spot) -> bool:
    """Something nearer the middle of the frame moves against it."""
    return any(
        one.motion < 0 and far.support > SURE and far.rim < spot.prototype.rim - NEARER_THE_MIDDLE and not far.overlay
        for one, far in spot.larger + spot.smaller
    )


def _holds_others(evidence: Evidence, spot: Spot) -> bool:
    """Whether things come and go on it, it is a scene around something, or it is mostly things also seen apart."""
    own = spot.prototype
    inner = [(one, far, Traits.of(evidence, far.object_id)) for one, far in spot.smaller if not far.overlay]
    if any(traits.roams and far.rim < AT_THE_RIM and one.holes >= max(1, one.fixed) for one, far, traits in inner):
        return True
    inner = [(one, far, traits) for one, far, traits in inner if one.is_held and far.fill < MOSTLY * own.fill]
    if (own.rim > SCENE_RIM or own.fill > SCENE) and any(traits.moves or traits.alone >= FEW for *_, traits in inner):
        return True
    apart: list[Prototype] = []
    covered = 0.0
    for relation, far, traits in sorted(inner, key=lambda one: -one[0].share):
        if traits.alone and all(_are_distinct(far, other) for other in apart):
            apart.append(far)
            covered += relation.share
    return len(apart) > 1 and covered > NEARLY_ALL


def _are_distinct(one: Prototype, other: Prototype) -> bool:
    outlines = outline_from(one.outline), outline_from(other.outline)
    return share_within(*outlines) < 0.5
