"""Keeping the prototypes of one photo in step with its fragments."""

import json
from collections import Counter, defaultdict

from ..polygons import area, consensus
from ..store import fragments, prototypes
from ..store.fragments import outline_bytes
from ..store.prototypes import Prototype, Shape
from .evidence import VOTERS, End, Evidence
from .grouping import by_components, by_leads
from .natures import is_upright
from .ties import LEAST_BINDING

REACHING = 0.3  # the outline goes as far out as this share of the voters do, so a stray inlier of one moves nothing
PEER = 0.5  # of the lead's support: a voter with less may show a look-alike, and has no say in the outline
RIM = 0.15  # of the frame, on each side


def peers(voters: list[End]) -> list[End]:
    return [end for end in voters if end.support >= PEER * voters[0].support]


def regroup(evidence: Evidence, photo_id: int) -> None:
    store, changes = evidence.store, evidence.changes
    loose, lapsed = (
        list(map(evidence.end, read(store, photo_id))) for read in (fragments.unassigned, fragments.lapsed)
    )
    if not loose and not lapsed:
        return
    before = prototypes.in_photo(store, photo_id)
    if evidence.settings.rules == "paper":
        leads = by_components(evidence, photo_id, loose, lapsed)
    else:
        leads = by_leads(evidence, photo_id, before, loose, lapsed)
    groups: dict[int, list[End]] = defaultdict(list)
    for end, lead in leads.items():
        groups[lead].append(end)
    deposed = {end.region.fragment_id for end in (*leads, *lapsed)} - groups.keys()
    vacant = {one.prototype_id: one for one in before if one.lead in deposed}
    ids = {one.lead: one.prototype_id for one in before if one.lead not in deposed}
    for lead in sorted(groups.keys() - ids.keys(), key=lambda lead: (-len(groups[lead]), lead)):
        ids[lead] = _heir(groups[lead], vacant) or prototypes.create(store, photo_id)

    moves = {end: ids[lead] for end, lead in leads.items() if end.region.prototype_id != ids[lead]}
    if lapsed:
        prototypes.note_former_objects(store, {end.region.prototype_id or 0 for end in lapsed})
    targets: dict[End, int | None] = {**moves, **dict.fromkeys(lapsed)}
    fragments.assign(store, ((target, photo_id, end.region.fragment_id) for end, target in targets.items()))
    touched = {*moves.values(), *(end.region.prototype_id for end in targets if end.region.prototype_id)}
    changes.relinked |= touched
    for end in targets:
        if end.region.prototype_id and (far := fragments.far_end(store, end.region)[0]):
            changes.relinked.add(far)
            changes.photos.add(end.region.other_photo)
    old = {one.prototype_id: one for one in before}
    for prototype_id in touched - vacant.keys():
        _reshape(evidence, photo_id, prototype_id, old.get(prototype_id))
    if vacant:
        prototypes.drop(store, vacant)
        changes.dropped |= {one.prototype_id: one.object_id for one in vacant.values()}
        changes.surveyed.add(photo_id)
        changes.led_anew.add(photo_id)
        changes.withdrawn |= {(photo_id, one.object_id) for one in vacant.values() if one.object_id}


def _heir(members: list[End], vacant: dict[int, Prototype]) -> int | None:
    """The id lives on in the group that takes most of a prototype's fragments, so that its object need not change."""
    shares = Counter(end.region.prototype_id for end in members if end.region.prototype_id in vacant)
    heir = max(shares, key=lambda old: (bool(vacant[old or 0].object_id), shares[old]), default=None)
    return heir and vacant.pop(heir).prototype_id


def _reshape(evidence: Evidence, photo_id: int, prototype_id: int, old: Prototype | None) -> None:
    store, changes, least = evidence.store, evidence.changes, evidence.settings.min_fragments
    voters, count = evidence.voters(prototype_id, anew=True), fragments.count_in(store, prototype_id)
    prototypes.put_size(store, prototype_id, count)
    if not old or old.lead != voters[0].region.fragment_id or (old.fragments >= least) != (count >= least):
        changes.renewed.add(prototype_id)
        if max(voters[0].support, old.support if old else 0) >= LEAST_BINDING:
            changes.led_anew.add(photo_id)
    if not old or old.voters != _names(voters):
        prototypes.put_shape(store, prototype_id, _shape(evidence, photo_id, voters, old))
        changes.reshaped.add(prototype_id)
        changes.surveyed.add(photo_id)
    if old and old.object_id:
        if voters[0].support < old.support:  # the group may be too faint now
            changes.loosened[old.object_id] |= set()
        if count == 1:
            changes.withdrawn.add((photo_id, old.object_id))


def _names(voters: list[End]) -> str:
    return json.dumps([end.region.fragment_id for end in voters], separators=(",", ":"))


def _shape(evidence: Evidence, photo_id: int, voters: list[End], old: Prototype | None) -> Shape:
    lead, (width, height) = voters[0], evidence.layout(photo_id).size
    outline = consensus(
        [end.outline for end in (voters if evidence.settings.rules == "paper" else peers(voters))], REACHING
    )
    if old and old.lead == lead.region.fragment_id:  # then the thumbnail need not be read again
        is_print = old.is_print
    else:
        is_print = evidence.paper(photo_id).is_print(lead.points)
    return Shape(
        outline=outline_bytes(outline),
        support=lead.support,
        lead=lead.region.fragment_id,
        lead_outline=lead.region.outline,
        lead_area=lead.area,
        runner_up=voters[1].support if len(voters) > 1 else 0,
        floor=voters[-1].support if len(voters) == VOTERS else 0,
        voters=_names(voters),
        rim=float((abs(lead.points / (width, height) - 0.5).max(axis=1) > 0.5 - RIM).mean()),
        fill=area(outline) / width / height,
        overlay=lead.region.nature == "overlay",
        unlike=lead.region.nature == "unlike",
        is_print=is_print,
        upright=is_upright(lead.motion[2]),
    )
