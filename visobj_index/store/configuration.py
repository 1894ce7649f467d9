"""The settings and versions that an index was built with."""

import secrets
from dataclasses import asdict

from .. import versions
from ..errors import SettingsConflict
from ..settings import Settings
from .database import Store

VERSIONS = {"features_version": versions.FEATURES, "vocabulary_version": versions.VOCABULARY}


def stored_settings(store: Store) -> Settings:
    return Settings(**store.meta("settings") or {})


def start_generation(store: Store, settings: Settings) -> None:
    """Record what the photos from now on are indexed with. What was cached of earlier ones is void."""
    for key, value in {**VERSIONS, "settings": asdict(settings), "generation": secrets.token_hex(8)}.items():
        store.set_meta(key, value)


def generation(store: Store) -> str | None:
    return store.meta("generation")


def usable_settings(store: Store) -> Settings:
    """The stored settings, if this release can make features like the stored ones."""
    require(store, settings := stored_settings(store))
    return settings


def require(store: Store, settings: Settings) -> None:
    """Refuse to put features beside others that were made another way."""
    stored = asdict(stored_settings(store))
    differences = [
        f"{key}={stored[key]}, not {value}" for key, value in asdict(settings).items() if stored[key] != value
    ]
    if differences:
        raise SettingsConflict(
            f"this index was built with {'; '.join(differences)}. To change its settings, give them to `visobj rebuild`"
        )
    if any(store.meta(key) != version for key, version in VERSIONS.items()):
        raise SettingsConflict("this index holds the features of another release; run `visobj rebuild` to renew them")
