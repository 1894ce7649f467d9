"""Teaching the index a named object by example."""

import io
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from PIL import Image

from .editing import changing, checked_name
from .errors import VisobjError
from .extraction import Features, extract_keypoints
from .features.figure import count_parts, find_ground, is_plain
from .matching.model import Model, make_model
from .objects.owners import are_enough, vote_at
from .parts import Parts
from .photos.decode import ImageLike, describe, load, resized
from .queries.by_contours import search
from .recognition import recognise_example
from .settings import Settings
from .store import configuration, examples, fragments, identities, prototypes
from .store.database import Store
from .store.examples import Example, Placement
from .sync import Sync
from .workers import ahead, cores, libraries_on_one_thread, pool

MAX_EXAMPLES = 20_000  # all are held in memory
PHOTOS_TRIED = 200  # at first; the photos matched with those that show it follow
QUALITY = 95
SOME_GROUND = 0.15  # of an example. A picture that fills its frame has no outline of its own


class Taught(NamedTuple):
    features: Features
    model: Model | None


def enroll(parts: Parts, name: str, images: Sequence[ImageLike], box: Sequence[float] | None) -> int:
    store, name = parts.store, checked_name(name)
    if not images:
        raise VisobjError("enrolling needs at least one image")
    settings = configuration.stored_settings(store)
    with libraries_on_one_thread():
        prepared = dict(prepare(image, box, settings) for image in images)
        if any(taught.model for taught in prepared.values()):
            Sync(parts, settings, None, None).trace()  # or photos that lack parts would never gain its sightings
        with store.writing():
            configuration.require(store, settings)
            known = identities.named(store, name)
            for example_id in examples.examples_of(store, known):
                prepared.pop(examples.pixels_of(store, example_id), None)
            if len(examples.example_ids(store)) + len(prepared) > MAX_EXAMPLES:
                raise VisobjError(f"an index holds at most {MAX_EXAMPLES:,} examples")
            found = {pixels: _look_for(parts, *taught, settings) for pixels, taught in prepared.items()}
            if known and not prepared:
                return known
            same = known or _discovered_as(store, [pair for some in found.values() for pair in some])
            object_id = same or identities.create(store)
            with changing(parts, "enroll", object_id, name) as change:
                if same:
                    change.keep(object_id, most_pins=0)
                else:
                    change.set(object_id, kept=True)
                    identities.log(store, "appeared", object_id)
                change.set(object_id, name=name, hidden=False)
                for pixels, taught in prepared.items():
                    change.before["examples"].append(
                        example_id := examples.put_example(store, None, object_id, pixels, *taught)
                    )
                    for photo_id, placement in found[pixels]:
                        examples.put_placement(store, photo_id, example_id, placement.outline, placement.support)
                        change.photos.add(photo_id)
    store.checkpoint()
    return object_id


def renew_examples(store: Store, settings: Settings) -> None:
    """Extract their features again, from the pixels that were kept."""
    for example_id in examples.example_ids(store):
        old, pixels = examples.example(store, example_id), examples.pixels_of(store, example_id)
        with libraries_on_one_thread():
            examples.put_example(store, example_id, old.object_id, pixels, *learn(pixels, old.view.size, settings))


def prepare(image: ImageLike, box: Sequence[float] | None, settings: Settings) -> tuple[bytes, Taught]:
    """The pixels to keep, with no EXIF, and their features."""
    picture, kept = load(image, settings.side, box), io.BytesIO()
    Image.fromarray(picture.pixels).save(kept, "JPEG", quality=QUALITY)
    taught = learn(kept.getvalue(), picture.size, settings)
    if not (taught.features.has_texture(settings) or taught.model):
        raise VisobjError(f"{describe(image)} has too little texture and too few contours to be recognised again")
    return kept.getvalue(), taught


def learn(pixels: bytes, size: tuple[int, int], settings: Settings) -> Taught:
    """From the pixels that are kept. Only a plain thing that stands out from a ground gets a model."""
    picture = resized(Image.open(io.BytesIO(pixels), formats=["JPEG"]), size, settings.side)
    features = extract_keypoints(picture, settings)
    thumbnail = features.view.colours
    plain = is_plain(count_parts(thumbnail), boxed=True) and find_ground(thumbnail).mean() >= SOME_GROUND
    return Taught(features, make_model(picture.pixels) if plain or not features.has_texture(settings) else None)


def _look_for(parts: Parts, features: Features, model: Model | None, settings: Settings) -> list[tuple[int, Placement]]:
    """In the photos that step A offers, then in those matched with any that shows it, and so on."""
    example = Example(0, 0, features.view, b"")
    found: list[tuple[int, Placement]] = []
    tried = untried = set(parts.cache.retriever(settings).best(features, PHOTOS_TRIED))
    with pool(cores()) as threads:
        while untried:
            started = (
                (photo_id, threads.submit(recognise_example, example, parts.cache.view(photo_id), settings))
                for photo_id in sorted(untried)
            )
            fresh = [(photo_id, placement) for photo_id, work in ahead(started, 64) for placement in work.result()]
            untried = set(fragments.matched_photos(parts.store, {photo_id for photo_id, _ in fresh})) - tried
            found, tried = found + fresh, tried | untried
    aligned = search(parts, model, None, settings.colour)[0] if model else []
    return found + [(one.photo_id, Placement(0, one.outline, one.support)) for one in aligned if one.verified]


def _discovered_as(store: Store, found: list[tuple[int, Placement]]) -> int | None:
    """The discovered object that this is, if there is one."""
    voters = {
        (member.object_id, member.prototype_id)
        for photo_id, placement in found
        for member in prototypes.in_photo(store, photo_id)
        if member.object_id and vote_at(fragments.outline_from(member.outline), [placement]) is not None
    }
    for group, count in Counter(group for group, _ in sorted(voters)).most_common():
        known = identities.identity(store, identities.shown_as(store, group))
        if known.kind == "object" and not known.name and are_enough(store, group, count):
            return known.object_id
    return None
