"""Which known objects are in an image."""

from ..extraction import extract_keypoints
from ..features.contours import find_contours
from ..features.scene import Scene
from ..matching.verification import score
from ..objects.owners import is_among, without_rivals
from ..parts import Parts
from ..photos.decode import ImageLike, load
from ..polygons import to_list
from ..recognition import recognise, recognise_example, recognise_model
from ..results import Answer, Found
from ..store import configuration, identities, listing, places
from ..store.examples import Placement
from ..workers import cores, libraries_on_one_thread, pool
from .rejections import rejected_in

OFFERED = 64  # photos from step A
MATCHED = 16  # of those, the first that hold a sighting
COPIES = 4  # the first offered; a copy of the image is among them


def contains(parts: Parts, image: ImageLike) -> Answer[Found]:
    store, cache = parts.store, parts.cache
    with store.reading(), libraries_on_one_thread(), pool(cores()) as threads:
        settings = configuration.usable_settings(store)
        listing.require_content(store)
        picture, enrolled = load(image, settings.side), cache.enrolled(settings)
        tracing = threads.submit(find_contours, picture.pixels) if enrolled.plain else None
        features = extract_keypoints(picture, settings, cores())
        view, scene = features.view, tracing and Scene(picture.size, tracing.result(), features.view.thumbnail)
        by_example = [threads.submit(recognise_example, one, view, settings) for one in enrolled.candidates(features)]
        if scene:
            by_example += [
                threads.submit(recognise_model, one, scene, settings) for one in enrolled.plain_candidates(scene)
            ]
        offered = cache.retriever(settings).spread(features, OFFERED)
        useful, by_photo = places.photos_with_places(store, offered), []
        for photo_id in [photo_id for photo_id in offered if photo_id in useful][:MATCHED]:
            known = cache.view(photo_id)
            outlines = [(one.object_id, known.in_working(one.outline)) for one in places.objects_in(store, photo_id)]
            by_photo.append(threads.submit(recognise, known, outlines, view, settings.for_queries(), as_photo=True))
        # What the user taught comes before what was discovered at the same place.
        direct, indirect = (
            _best_first([one for work in some for one in work.result()]) for some in (by_example, by_photo)
        )
        direct = [one._replace(object_id=identities.successor(store, one.object_id)) for one in direct]
        rejected = [one for photo_id in offered[:COPIES] for one in rejected_in(parts, photo_id, view, settings)]
        found = [
            Found(one.object_id, identity.name, to_list(one.outline), score(one.support))
            for one in _best_first(
                without_rivals(one for one in direct + indirect if not is_among(rejected, one.object_id, one.outline))
            )
            if not (identity := identities.identity(store, one.object_id)).hidden
        ]
    return Answer(found, too_little_texture=not found and not features.has_texture(settings))


def _best_first(found: list[Placement]) -> list[Placement]:
    return sorted(found, key=lambda one: -one.support)
