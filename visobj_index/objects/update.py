"""Keeping all that is derived in step with the fragments. Each step looks only at what the ones before it changed."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from ..compiled import Array
from ..parts import Parts
from ..polygons import overlap
from ..settings import Settings
from ..store import derived, fragments, identities, photos, places, prototypes
from ..store.database import Store
from .evidence import Evidence
from .formation import form_objects
from .identity import assign_ids
from .kinds import settle_kinds
from .natures import judge_fragments
from .owners import settle_owners
from .passages import settle_passages
from .pinning import inherit_pins, pass_pins_on
from .prototypes import regroup
from .relations import settle_relations
from .reporting import settle_sightings
from .ties import settle_ties
from .witnesses import settle_witnesses

Former = dict[bytes, list[tuple[int, Array]]]  # objects and outlines, by the photo's digest
SAME_PLACE = 0.2  # intersection over union; other features outline the same thing quite differently


def evidence_of(parts: Parts, settings: Settings) -> Evidence:
    parts.cache.refresh()
    return Evidence(parts.store, parts.cache.view, parts.cache.layout, settings)


def update_witnesses(evidence: Evidence, changed: Collection[int]) -> set[int]:
    """Returns those photos, and the others that now stand otherwise in a witness."""
    for photo_id in changed:
        judge_fragments(evidence, photo_id)
    return {*changed, *settle_witnesses(evidence.store, changed)}


def update_objects(evidence: Evidence, changed: Collection[int]) -> None:
    """Follow the arrival, loss or return of some photos."""
    store, changes = evidence.store, evidence.changes
    gone = {photo_id for photo_id in changed if not photos.is_present(store, photo_id)}
    changes.photos |= (turned := update_witnesses(evidence, changed))
    changes.bereft |= gone
    if identities.any_kept(store):
        pass_pins_on(evidence, gone)
        for photo_id in sorted(set(changed) - gone):
            inherit_pins(evidence, photo_id)
    for photo_id in sorted({*turned, *fragments.matched_photos(store, turned)}):
        _survey(evidence, photo_id)
    _form(evidence)


def update_sightings(evidence: Evidence, touched: Iterable[int]) -> None:
    """Follow an edit or an enrolment that bears on some photos."""
    evidence.changes.photos |= set(touched)
    evidence.changes.groups |= prototypes.groups_in(evidence.store, evidence.changes.photos)
    settle_owners(evidence)
    settle_sightings(evidence)


def remember_objects(store: Store) -> Former:
    former: Former = defaultdict(list)
    for digest, object_id, outline in places.discovered(store):
        former[digest].append((object_id, outline))
    return former


def form_afresh(evidence: Evidence, former: Former) -> None:
    """Derive everything from the fragments again. An object that lies where one lay before gets that one's id."""
    store, changes = evidence.store, evidence.changes
    known = photos.digests(store)
    changes.summaries |= places.objects_seen(store)
    changes.photos |= derived.clear(store) | update_witnesses(evidence, known)
    for photo_id, digest in known.items():
        _survey(evidence, photo_id)
        for one in prototypes.in_photo(store, photo_id) if digest in former else []:
            outline = fragments.outline_from(one.outline)
            share, object_id = max((overlap(outline, before), old) for old, before in former[digest])
            if share > SAME_PLACE:
                prototypes.set_former_object(store, one.prototype_id, object_id)
    _form(evidence)
    store.set_meta("underived", False)


def _survey(evidence: Evidence, photo_id: int) -> None:
    """Relations rest on this photo's prototypes alone, so they are settled while its fragments are at hand."""
    regroup(evidence, photo_id)
    if photo_id in evidence.changes.surveyed and evidence.settings.rules != "paper":
        settle_relations(evidence, photo_id)


def _form(evidence: Evidence) -> None:
    changes, hierarchy = evidence.changes, evidence.settings.rules != "paper"
    if hierarchy:
        settle_passages(evidence)
    settle_ties(evidence)
    assign_ids(evidence, *form_objects(evidence))
    changes.photos |= (
        changes.surveyed | changes.regrouped | prototypes.photos_of(evidence.store, "prototype_id", changes.rebound)
    )
    if hierarchy:
        settle_kinds(evidence)
    else:
        for group in changes.groups:  # an id may come back from a rebuild with other rules
            evidence.change_identity(group, kind="object", parent_id=None)
    if identities.any_kept(evidence.store):
        settle_owners(evidence)
    settle_sightings(evidence)
