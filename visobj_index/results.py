"""What the library returns. Coordinates are x, y in pixels of the full-size upright photo."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

lazy from numpy.typing import NDArray

Polygon = list[list[float]]
type Points = NDArray[Any]  # a dataclass evaluates its annotations, and this keeps it from loading numpy
KINDS = ("object", "part", "group", "overlay")
EXPORTS = ("coco", "csv", "graphml", "crops", "html")


def title_of(object_id: int, name: str | None, kind: str = "object") -> str:
    """What people see an object as, named or not."""
    return name or f"{kind.title()} {object_id}"


@dataclass(frozen=True)
class VisualObject:
    object_id: int
    name: str | None
    kind: str
    parent_id: int | None
    photos: int
    first_seen: str | None
    last_seen: str | None
    occasions: int  # days on which it was seen; a witness with no EXIF time is a day of its own
    merit: float  # how telling it is, for sorting
    cover_photo_id: int | None
    cover_polygon: Polygon | None
    hidden: bool

    @property
    def title(self) -> str:
        return title_of(self.object_id, self.name, self.kind)


@dataclass(frozen=True)
class Sighting:
    """One object at one place in one photo."""

    object_id: int
    name: str | None
    kind: str
    photo_id: int
    path: str
    taken_at: str
    polygon: Polygon
    score: float


@dataclass(frozen=True)
class Photo:
    photo_id: int
    path: str  # the first, if it lies at several
    width: int
    height: int
    taken_at: str

    @property
    def size(self) -> tuple[int, int]:
        return self.width, self.height


@dataclass(frozen=True)
class Companion:
    """An object that is seen with another."""

    object_id: int
    name: str | None
    shared_photos: int


@dataclass(frozen=True)
class Step:
    """One stored fragment between two sightings, with those of its correspondences that lie in both."""

    photo_a: int
    photo_b: int
    polygon_a: Polygon
    polygon_b: Polygon
    points_a: list[list[float]]
    points_b: list[list[float]]
    homography: list[list[float]]  # 3 x 3, from photo a to photo b
    score: float
    kind: str  # match, larger, copy or burst


@dataclass(frozen=True)
class Link:
    """Why two sightings are one object. docs/api.md lists the reasons."""

    object_id: int
    reason: str
    photo_a: int
    photo_b: int
    polygon_a: Polygon
    polygon_b: Polygon
    steps: list[Step]


@dataclass(frozen=True)
class Edit:
    """One of the user's corrections, or an enrolment."""

    edit_id: int
    at: str
    action: str
    object_id: int
    detail: str  # the name, or the ids of the other objects or of the photos


@dataclass(frozen=True, eq=False)
class Fragment:
    """A region of one image matched to a region of another. Row n of each array of points is one correspondence."""

    polygon_a: Polygon
    polygon_b: Polygon
    points_a: Points
    points_b: Points
    score: float


@dataclass(frozen=True)
class Problem:
    """A file that could not be read, or a folder that could not be looked into."""

    path: str
    error: str


@dataclass
class Report:
    """What one `add` or `rebuild` did, counted in files."""

    added: int = 0  # new photos
    recognised: int = 0  # moved, copied or put back
    unchanged: int = 0
    missing: int = 0  # or newly excluded; in a rebuild, the photos without a file that were forgotten
    still_failed: int = 0  # as before, and not tried again
    failed: list[Problem] = field(default_factory=list)
    offline: list[Problem] = field(default_factory=list)


@dataclass(frozen=True)
class Exported:
    objects: int
    sightings: int  # in a graph, the prototypes
    unreadable: list[Problem] = field(default_factory=list)  # photos of which no crop could be made


@dataclass(frozen=True)
class Progress:
    done: int  # files
    total: int
    notice: str | None = None  # something to tell the user once


@dataclass(frozen=True)
class Status:
    photos: int
    files: int
    missing: int
    fragments: int
    prototypes: int
    objects: int
    versions: dict[str, int]
    settings: dict[str, Any]
    folders: list[str]
    excludes: list[str]  # each with its folder
    offline: list[Problem]
    failed: list[Problem]


@dataclass(frozen=True)
class Removal:
    files: int
    photos: int  # fewer than the files, if copies remain
    still_there: int  # files that lie in a known folder, where the next scan will find them again


@dataclass(frozen=True)
class Event:
    """Something that the watcher saw. docs/watching.md lists the events."""

    at: str
    event: str
    object_id: int | None = None
    photo_id: int | None = None
    other_object_id: int | None = None
    path: str | None = None
    error: str | None = None


@dataclass(frozen=True)
class Found:
    """A known object in an image."""

    object_id: int
    name: str | None
    polygon: Polygon
    score: float


@dataclass(frozen=True)
class Hit:
    """A place in a photo that shows the query. A look-alike has a score of 0, and no polygon unless by contours."""

    photo_id: int
    path: str
    taken_at: str
    polygon: Polygon | None
    score: float
    verified: bool
    mirrored: bool = False


class Page[Row](list[Row]):
    """A list that also says how many rows there are in all, before any limit and offset."""

    def __init__(self, rows: Iterable[Row] = (), total: int = 0) -> None:
        super().__init__(rows)
        self.total = total


class Answer[Row](list[Row]):
    """A list that also says whether finding nothing means anything."""

    def __init__(self, rows: Iterable[Row], too_little_texture: bool) -> None:
        super().__init__(rows)
        self.too_little_texture = too_little_texture
