"""Find and outline the physical things that recur in a photo folder.

Names load on first use: sqlite-utils imports this package on every run, for the plugin.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .errors import EmptyIndex, SettingsConflict, UnknownObject, UnreadableImage, VisobjError
    from .index import Index
    from .pairs import match
    from .results import (
        Answer,
        Edit,
        Event,
        Found,
        Fragment,
        Hit,
        Progress,
        Removal,
        Report,
        Sighting,
        Status,
        VisualObject,
    )
    from .settings import Settings

__all__ = [
    "Answer",
    "Edit",
    "EmptyIndex",
    "Event",
    "Found",
    "Fragment",
    "Hit",
    "Index",
    "Progress",
    "Removal",
    "Report",
    "Settings",
    "SettingsConflict",
    "Sighting",
    "Status",
    "UnknownObject",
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
