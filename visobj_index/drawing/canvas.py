"""What all our pictures share: colours, outlines, text, and a way of saving that never harms a photo."""

from collections.abc import Sequence
from pathlib import Path

from PIL import ExifTags, Image, ImageDraw, ImageFont

from ..errors import UnreadableImage, VisobjError
from ..photos.decode import decode
from ..photos.formats import SOFTWARE
from ..results import Polygon
from ..roots import PathLike

SIDE = 1024  # of the images that are drawn on
GAP = 8
SUPERSAMPLING = 2  # Pillow draws lines without smoothing
PAPER, INK = (24, 26, 30), (235, 235, 235)
COLOURS = ((255, 214, 10), (64, 224, 255), (255, 105, 180), (130, 255, 110), (255, 150, 60), (190, 160, 255))
SUFFIXES = (".jpg", ".jpeg", ".png", ".webp")
FONTS = ("DejaVuSans.ttf", "Arial Unicode.ttf", "segoeui.ttf")  # of Linux, macOS and Windows; Pillow's own is ASCII


def evenly[Item](items: Sequence[Item], count: int) -> Sequence[Item]:
    return items if len(items) <= count else [items[n * len(items) // count] for n in range(count)]


def font_for(text: str, size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    for name in () if text.isascii() else FONTS:
        try:
            return ImageFont.truetype(name, size)
        except OSError:
            continue
    return ImageFont.load_default(size)


def outline(draw: ImageDraw.ImageDraw, polygon: Polygon, colour: tuple[int, ...]) -> None:
    """With a dark edge, so that it shows on any background."""
    for shade, width in ((PAPER, 4.5), (colour, 2.5)):
        draw.line([(x, y) for x, y in polygon + polygon[:2]], shade, round(width * SUPERSAMPLING), "curve")


def writable(path: PathLike) -> Path:
    target = Path(path).expanduser()
    if target.suffix.lower() not in SUFFIXES:
        raise VisobjError(f"cannot draw to {target}: its name must end in {', '.join(SUFFIXES)}")
    if target.exists() and target.stat().st_size and not _is_ours(target):
        raise VisobjError(f"{target} exists and was not drawn by visobj, so it is not overwritten")
    return target


def save(image: Image.Image, target: Path) -> None:
    exif = Image.Exif()
    exif[ExifTags.Base.Software] = SOFTWARE
    try:
        image.save(target, exif=exif, quality=88)
    except OSError as error:
        raise VisobjError(f"cannot write {target}: {error.strerror or error}") from error


def _is_ours(path: Path) -> bool:
    try:
        return decode(path, 256).drawn_by_us
    except UnreadableImage:
        return False
