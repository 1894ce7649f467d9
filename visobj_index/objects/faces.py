"""The front and the back of a can never match each other, and so form two groups. Scenes show that they are one thing.

Where two photos show one scene, and one group stands where the other stood, in the same colours and with a few
keypoints in common, the thing was turned. That holds only of two that are not seen side by side.
"""

from collections.abc import Iterator
from itertools import combinations

import cv2
import numpy as np

from ..compiled import Array
from ..features.contours import chromas
from ..matching.growth import robust_fit
from ..matching.homography import project
from ..polygons import area, common_area, hull, inside, share_within
from ..store import identities, meetings, prototypes
from ..store.examples import Placement
from ..store.fragments import outline_from
from ..store.meetings import Meeting
from .evidence import Evidence
from .reaches import Reach
from .sample import Traits
from .traits import SMALL

MOST_MET = 16  # things of one photo, the best supported; a shelf would give thousands of pairs
IN_A_SCENE = 0.25  # of a fragment's inliers, at most, lie on the thing
LEAST_OWN, OWN_SHARE = 5, 0.06  # of its keypoints; a scene's map finds partners for up to 0.02 by chance
SAME_PLACE = 0.4  # of the smaller outline
LIKE_SIZE = 5
SAME_COLOURS = 0.85  # Bhattacharyya's coefficient of two histograms
RED_GREEN, YELLOW_BLUE = (-0.04, 0.03, 0.1, 0.2, 0.35), (-0.15, -0.03, 0.1, 0.25, 0.4)  # between their bins


def meetings_in(evidence: Evidence, photo_id: int, reaches: list[Reach], found: list[Placement]) -> set[Meeting]:
    width, height = evidence.layout(photo_id).size
    small = [
        one
        for one in sorted(found, key=lambda one: (-one.support, one.outline.tobytes()))
        if area(one.outline) < SMALL * width * height and evidence.identity(one.object_id).kind == "object"
    ][:MOST_MET]
    apart = {
        Meeting(*_ordered(one.object_id, other.object_id), False)
        for one, other in combinations(small, 2)
        if one.object_id != other.object_id and not common_area(one.outline, other.outline)
    }
    return apart | {
        Meeting(*_ordered(reach.object_id, object_id), True)
        for reach in reaches
        if len(reach.pairs) < IN_A_SCENE * len(reach.end.pairs)
        for object_id in _standing_in_for(evidence, reach, small)
    }


def _ordered(one: int, other: int) -> tuple[int, int]:
    return min(one, other), max(one, other)


def _standing_in_for(evidence: Evidence, reach: Reach, small: list[Placement]) -> Iterator[int]:
    near = [one for one in small if one.object_id != reach.object_id and common_area(one.outline, reach.spanned)]
    if not near or not _is_partly_matched(evidence, reach):
        return
    here, there = evidence.view(reach.end.region.photo_id), evidence.view(reach.end.region.other_photo)
    # The scene's own map would miss a thing that stands in front of it.
    model = robust_fit(there.keypoints.regions, here.keypoints.regions, np.ascontiguousarray(reach.pairs[:, ::-1]))
    source = there.in_working(outline_from(reach.source.outline))
    carried = hull(project(model, source))
    for one in near:
        outline = here.in_working(one.outline)
        is_like = area(outline) / LIKE_SIZE < area(carried) < LIKE_SIZE * area(outline)
        if is_like and share_within(carried, outline) > SAME_PLACE:
            before, after = (
                _colours(view.colours, place * view.colours.shape[1] / view.keypoints.size[0])
                for view, place in ((there, source), (here, outline))
            )
            if before @ after > SAME_COLOURS:
                yield one.object_id


def _is_partly_matched(evidence: Evidence, reach: Reach) -> bool:
    """Only keypoints that are known to go with the thing count. The others may be the scene, seen past its edge."""
    own = np.concatenate([end.pairs[:, 0] for end in evidence.voters(reach.source.prototype_id)])
    there = evidence.view(reach.source.photo_id)
    held = inside(there.in_working(outline_from(reach.source.outline)), there.keypoints.regions[:, :2].copy())
    return bool(np.isin(reach.pairs[:, 1], own).sum() >= max(LEAST_OWN, OWN_SHARE * held.sum()))


def _colours(thumbnail: Array, outline: Array) -> Array:
    """The root of a histogram of the chromas within an outline."""
    mask = cv2.fillConvexPoly(np.zeros(thumbnail.shape[:2], np.uint8), outline.astype(np.int32), (1,))
    (red_green, yellow_blue), bins = chromas(*thumbnail[mask > 0].astype(float).T), len(YELLOW_BLUE) + 1
    cells = np.digitize(red_green, RED_GREEN) * bins + np.digitize(yellow_blue, YELLOW_BLUE)
    return np.sqrt(np.bincount(cells, minlength=bins * (len(RED_GREEN) + 1)) / max(len(cells), 1))


def settle_faces(evidence: Evidence) -> set[int]:
    """Returns the objects whose sightings are to be shared out anew."""
    store = evidence.store
    pairs = set(meetings.turning_pairs(store))
    ages = {one: age for one in {end for pair in pairs for end in pair} if (age := _seniority(evidence, one))}
    families = {one: [one] for one in ages}
    oldest_first = sorted((sorted(map(ages.__getitem__, pair)), *pair) for pair in pairs if ages.keys() >= {*pair})
    for _, one, other in oldest_first:
        joined = sorted({*families[one], *families[other]}, key=ages.__getitem__)
        strangers = (pair for pair in combinations(joined, 2) if _ordered(*pair) not in pairs)
        both_kept = evidence.identity(joined[1]).kept  # what the user keeps apart stays apart
        if not both_kept and not any(meetings.are_seen_apart(store, *pair) for pair in strangers):
            families |= dict.fromkeys(joined, joined)
    before, after = meetings.faces(store), {one: family[0] for one, family in families.items() if one != family[0]}
    changed = before.items() ^ after.items()
    for face in sorted({face for face, _ in changed}):
        evidence.change_identity(face, face_of=after.get(face))
    return {end for pair in changed for end in pair}


def _seniority(evidence: Evidence, object_id: int) -> tuple[bool, int, int] | None:
    """The least is the one that users see. None if it is no thing that is moved about, or if others look like it."""
    known = evidence.identity(object_id)
    groups = identities.groups_of(evidence.store, object_id) if known.kept else [object_id]
    oldest = [one for group in groups for one in prototypes.oldest_and_newest(evidence.store, group, 1)]
    traits = [Traits.of(evidence, one.object_id) for one in oldest]
    if not any(one.moves for one in traits) or any(one.mistakable for one in traits):
        return None
    return not known.kept, *min((one.photo_id, one.lead) for one in oldest)
