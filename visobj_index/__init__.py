"""Find and outline the physical things that recur in a photo folder.

Names load on first use: sqlite-utils imports this package on every run, for the plugin.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .errors import EmptyIndex, SettingsConflict, UnknownObject, UnknownPhoto, UnreadableImage, VisobjError
    from .index import Index
    from .pairs import match
    from .results import (
        Answer,
        Companion,
        Edit,
        Event,
        Exported,
        Found,
        Fragment,
        Hit,
        Link,
        Page,
        Photo,
        Progress,
        Removal,
        Report,
        Sighting,
        Status,
        Step,
        VisualObject,
    )
    from .settings import Settings

__all__ = [
    "Answer",
    "Companion",
    "Edit",
    "EmptyIndex",
    "Event",
    "Exported",
    "Found",
    "Fragment",
    "Hit",
    "Index",
    "Link",
    "Page",
    "Photo",
    "Progress",
    "Removal",
    "Report",
    "Settings",
    "SettingsConflict",
    "Sighting",
    "Status",
    "Step",
    "UnknownObject",
    "UnknownPhoto",
    "UnreadableImage",
    "VisobjError",
    "VisualObject",
    "match",
]


def __getattr__(name: str) -> Any:
    for module in ("errors", "results", "settings", "index", "pairs") if name in __all__ else ():  # the lightest first
        if name in vars(loaded := import_module(f".{module}", __name__)):
            return vars(loaded)[name]
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
