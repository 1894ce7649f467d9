"""Find and outline the physical things that recur in a photo folder.

Names load on first use: sqlite-utils imports this package on every run, for the plugin.
"""

lazy from .errors import EmptyIndex, SettingsConflict, UnknownObject, UnknownPhoto, UnreadableImage, VisobjError
lazy from .index import Index
lazy from .pairs import match
lazy from .results import (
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
lazy from .settings import Settings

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
