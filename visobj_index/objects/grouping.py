"""Step C: which fragments of one photo cover the same thing. Each group is named by its lead, the best supported."""

import math
from collections import defaultdict

import cv2
import numpy as np

from ..compiled import Array, brief, helper
from ..polygons import area, common_area, count_inside
from ..settings import Settings
from ..store import fragments
from ..store.prototypes import Prototype
from .evidence import End, Evidence, meet

DENSE = 0.8  # of the lead's inliers within its outline
ALL_OF_IT = 0.75  # of the lead's inliers
CELL = 2.5  # times the usual gap between inliers
WRAP = 128  # cells, after which the grid repeats. A fragment of 2,500 inliers is 20 across
LEAST_MISSED = 20  # inliers
Leads = dict[End, int]  # for each end that was looked at, the fragment that leads its group


def same_thing(one: Array, other: Array, settings: Settings) -> bool:
    """Eq. 4: the outlines are of like size, and most of the smaller lies in the larger."""
    smaller, larger = sorted((area(one), area(other)))
    return smaller > settings.area_ratio * larger and common_area(one, other) > settings.intersection_ratio * smaller


def by_components(evidence: Evidence, photo_id: int, loose: list[End], lapsed: list[End]) -> Leads:
    """The paper's rule: the connected components under Eq. 4. Those that only gain are not taken apart."""
    reduced, gone = {end.region.prototype_id for end in lapsed}, {end.rank for end in lapsed}
    whole: dict[int | None, list[End]] = defaultdict(list)
    for end in map(evidence.end, fragments.assigned(evidence.store, photo_id, math.inf)):
        if end.rank not in gone:
            (loose if end.region.prototype_id in reduced else whole[end.region.prototype_id]).append(end)
    groups = list(whole.values())
    for end in loose:
        joined, apart = [end], []
        for members in groups:
            if any(same_thing(end.outline, member.outline, evidence.settings) for member in members):
                joined += members
            else:
                apart.append(members)
        groups = [*apart, joined]
    leads = [min(end.rank for end in members)[1] for members in groups]
    return {end: lead for lead, members in zip(leads, groups) for end in members}


def by_leads(evidence: Evidence, photo_id: int, before: list[Prototype], loose: list[End], lapsed: list[End]) -> Leads:
    """From the best supported down, a fragment joins the lead that it is most like, or becomes one.

    Components would chain a brand mark to its carton, and that to the shelf. Here nothing chains, and a change
    moves only what has less support than a lead that came or went.
    """
    gone = {end.rank for end in lapsed}
    leads = [evidence.end(fragments.region(evidence.store, photo_id, one.lead)) for one in before]
    cut = min((lead.rank for lead in leads if lead.rank in gone), default=(math.inf, 0))
    found: Leads = {}
    for end in sorted(loose, key=lambda end: end.rank):
        if end.rank > cut or not (lead := _likest(evidence, end, leads)):
            cut = min(cut, end.rank)
            break
        found[end] = lead.region.fragment_id
    leads = [lead for lead in leads if lead.rank < cut]
    others = map(evidence.end, fragments.assigned(evidence.store, photo_id, -cut[0]))
    for end in sorted((*loose, *others), key=lambda end: end.rank):
        if end.rank >= cut and end.rank not in gone:
            if not (lead := _likest(evidence, end, leads)):
                leads.append(lead := end)
            found[end] = lead.region.fragment_id
    return found


def _likest(evidence: Evidence, end: End, leads: list[End]) -> End | None:
    """Eq. 4 on inliers, not areas: the outline of a backdrop surrounds things that it does not match."""
    settings = evidence.settings
    best, most = None, settings.intersection_ratio
    for lead in leads:
        if (
            lead.rank < end.rank
            and min(lead.area, end.area) > settings.area_ratio * max(lead.area, end.area)
            and (lead.region.nature == "overlay") == (end.region.nature == "overlay")
            and meet(lead.box, end.box)
            and (share := end.share_in(lead.outline)) > most
            and (share := min(share, lead.share_in(end.outline))) > most
            and not _is_a_piece(evidence, end, lead)
        ):
            best, most = lead, share
    return best


def _is_a_piece(evidence: Evidence, end: End, lead: End) -> bool:
    """Whether it shows just one thing of a pair, or the same mark on another product.

    A poor view matches thinly all over. This one matches some of the lead densely and the rest not at all, though its
    photo has room for the rest or shows it elsewhere.
    """
    if (
        end.region.nature != "alike"
        or len(lead.points) * (1 - ALL_OF_IT) < LEAST_MISSED
        or len(end.points) < DENSE * ALL_OF_IT**2 * len(lead.points)
    ):
        return False
    rest = _in_other_cells(lead.points, end.points, CELL * math.sqrt(end.area / len(end.points)))
    enough = (1 - ALL_OF_IT) * len(lead.points)
    if len(end.points) < DENSE * (len(lead.points) - len(rest)) or len(rest) < enough:
        return False
    there = cv2.perspectiveTransform(rest[None], end.map)[0]
    if np.count_nonzero(((there >= 0) & (there < end.other_size)).all(axis=1)) > enough:
        return True
    siblings = fragments.sibling_outlines(evidence.store, end.region)
    return any(count_inside(fragments.outline_from(data), rest) > enough for data in siblings)


@brief
def _in_other_cells(points: Array, others: Array, size: float) -> Array:
    """The points whose cells, in a grid of that size, hold none of the others."""
    taken, rest, count = np.zeros(WRAP**2, np.bool_), np.empty_like(points), 0
    for n in range(len(others)):
        taken[_cell(others, n, size)] = True
    for n in range(len(points)):
        rest[count, 0], rest[count, 1] = points[n, 0], points[n, 1]
        count += not taken[_cell(points, n, size)]
    return rest[:count]


@helper
def _cell(points: Array, n: int, size: float) -> int:
    return int(points[n, 1] / size) % WRAP * WRAP + int(points[n, 0] / size) % WRAP
