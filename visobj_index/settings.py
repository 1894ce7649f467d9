"""Everything that decides what an index holds. It is stored in the database, so that an index is never mixed."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields, replace
from typing import Any

from .errors import VisobjError

MATCHERS = ("auto", "geometric", "topological")
METHODS = (*MATCHERS, "contours")  # of a query
CHOICES: dict[str, tuple[object, ...]] = {
    "detector": ("hessian", "harris"),
    "matcher": MATCHERS,
    "seeds": ("local", "triangles"),
    "colour": (True, False),
    "rules": ("hierarchy", "paper"),
}
RANGES = {
    "side": (256, 2048),
    "regions": (100, 16_000),
    "m": (1, 100_000),
    "m_share": (0, 1),
    "r": (1, 1000),
    "min_inliers": (4, 10_000),
    "area_ratio": (0, 1),
    "intersection_ratio": (0, 1),
    "min_fragments": (1, 100),
    "k": (1, 100),
    "min_photos": (2, 100_000),
    "min_score": (0, 1),
}


@dataclass(frozen=True)
class Settings:
    """The letters are those of Paradowski and Śluzek. docs/settings.md gives the reason for each default."""

    detector: str = "hessian"
    side: int = 1024  # a 4:3 photo is scaled to this width, and others to the same area
    regions: int = 2500

    m: int = 24  # candidates matched with each new photo, at most
    m_share: float = 0.0  # above 0, m is this share of the photos known, ranked by Eq. 3 alone
    r: int = 60  # keypoints in a neighbourhood (Eq. 1)

    matcher: str = "geometric"
    seeds: str = "local"
    colour: bool = True  # whether the same design in other colours is another thing
    min_inliers: int = 10

    rules: str = "hierarchy"  # or the paper's alone: no witnesses, kinds or growth, and every fragment an edge
    area_ratio: float = 0.25  # Eq. 4
    intersection_ratio: float = 0.55
    min_fragments: int = 1  # in a prototype

    k: int = 2  # three photos that all match form a triangle, which is 2-edge-connected
    min_photos: int = 3
    min_score: float = 0.25  # of an object's best sighting

    def __post_init__(self) -> None:
        for field in fields(self):
            name, value = field.name, getattr(self, field.name)
            if name in CHOICES:
                if value not in CHOICES[name]:
                    raise VisobjError(
                        f"{name} must be {' or '.join(str(choice).lower() for choice in CHOICES[name])}, not {value!r}"
                    )
                continue
            (low, high), whole = RANGES[name], field.type is int
            if type(value) not in ((int,) if whole else (int, float)) or not low <= value <= high:
                kind = "a whole number" if whole else "a number"
                raise VisobjError(f"{name} must be {kind} from {low} to {high}, not {value!r}")

    def changed(self, preset: str | None = None, changes: Mapping[str, Any] | None = None) -> Settings:
        """These settings, or a preset's if one is named, with some values replaced."""
        if preset is not None and preset not in PRESETS:
            raise VisobjError(f"there is no preset {preset!r}; choose {' or '.join(PRESETS)}")
        for name in changes or {}:
            if name not in asdict(self):
                raise VisobjError(f"there is no setting {name!r}; the settings are {', '.join(asdict(self))}")
        return replace(PRESETS[preset] if preset else self, **(changes or {}))

    def for_queries(self, method: str = "auto") -> Settings:
        """A query matches few photos, so it can afford both matchers whatever ingest uses."""
        if method not in METHODS:
            raise VisobjError(f"there is no method {method!r}; choose from {', '.join(METHODS)}")
        return replace(self, matcher=method if method in MATCHERS else "auto")


PRESETS = {
    "default": Settings(),
    "paper": Settings(
        detector="harris",
        seeds="triangles",
        colour=False,
        m_share=0.25,
        r=60,
        rules="paper",
        area_ratio=0.75,
        intersection_ratio=0.75,
        min_fragments=2,
        k=3,
        min_score=0,
    ),
}
