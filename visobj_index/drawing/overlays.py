"""Whole images, with outlines, names or correspondences drawn on them."""

import math
from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw

from ..errors import VisobjError
from ..photos.decode import ImageLike, load
from ..results import Found, Fragment, title_of
from ..roots import PathLike
from .canvas import COLOURS, GAP, PAPER, SIDE, SUPERSAMPLING, evenly, font_for, outline, save, writable

LINES = 40  # correspondences drawn for one fragment
MAX_IMAGES = 24


def draw_match(a: ImageLike, b: ImageLike, fragments: Sequence[Fragment], path: PathLike) -> None:
    """Side by side, with each fragment in a colour of its own."""
    target, (left, left_scale), (right, right_scale) = writable(path), _enlarged(a), _enlarged(b)
    canvas = _together([[left, right]])
    draw, shift = ImageDraw.Draw(canvas, "RGBA"), np.array([left.width + SUPERSAMPLING * GAP, 0])
    for number, fragment in enumerate(fragments):
        colour = COLOURS[number % len(COLOURS)]
        for line in evenly(
            np.c_[fragment.points_a * left_scale, fragment.points_b * right_scale + shift].tolist(), LINES
        ):
            draw.line(line, (*colour, 150), SUPERSAMPLING)
            for end in (line[:2], line[2:]):
                draw.circle(end, 3 * SUPERSAMPLING, colour, PAPER)
        outline(draw, (np.array(fragment.polygon_a) * left_scale).tolist(), colour)
        outline(draw, (np.array(fragment.polygon_b) * right_scale + shift).tolist(), colour)
    save(canvas.reduce(SUPERSAMPLING), target)


def draw_found(answers: Sequence[tuple[ImageLike, Sequence[Found]]], path: PathLike) -> None:
    """Each image with what `contains` found in it, two to a row."""
    target = writable(path)
    if len(answers) > MAX_IMAGES:
        raise VisobjError(f"at most {MAX_IMAGES} images fit in one drawing")
    images = [_labelled(image, found) for image, found in answers]
    save(_together([images[start : start + 2] for start in range(0, len(images), 2)]).reduce(SUPERSAMPLING), target)


def _labelled(source: ImageLike, found: Sequence[Found]) -> Image.Image:
    image, scale = _enlarged(source)
    draw = ImageDraw.Draw(image)
    colours: dict[int, tuple[int, ...]] = {}
    for one in found:
        colours.setdefault(one.object_id, COLOURS[len(colours) % len(COLOURS)])
        outline(draw, (np.array(one.polygon) * scale).tolist(), colours[one.object_id])
    for one in reversed(found):  # after all the outlines, and the best on top
        text, points, pad = title_of(one.object_id, one.name), np.array(one.polygon) * scale, 5 * SUPERSAMPLING
        font = font_for(text, 18 * SUPERSAMPLING)
        half, height = draw.textlength(text, font) / 2 + pad, 18 * SUPERSAMPLING + 2 * pad
        x = max(half, min((points[:, 0].min() + points[:, 0].max()) / 2, image.width - half))
        y = max(height / 2, points[:, 1].min())
        draw.rounded_rectangle(
            (x - half, y - height / 2, x + half, y + height / 2), pad, colours[one.object_id], PAPER, 2
        )
        draw.text((x, y), text, PAPER, font, "mm")
    return image


def _enlarged(image: ImageLike) -> tuple[Image.Image, float]:
    """At the size that we draw at, and its scale from the photo."""
    picture, height = load(image, SIDE), SUPERSAMPLING * SIDE * 3 // 4
    scale = min(height / picture.size[1], 3 * height / picture.size[0])
    size = math.ceil(picture.size[0] * scale), math.ceil(picture.size[1] * scale)
    return Image.fromarray(picture.pixels).resize(size), scale


def _together(rows: list[list[Image.Image]]) -> Image.Image:
    gap = SUPERSAMPLING * GAP
    heights = [max(image.height for image in row) + gap for row in rows]
    width = max(sum(image.width + gap for image in row) for row in rows)
    canvas = Image.new("RGB", (width - gap, sum(heights) - gap), PAPER)
    for number, row in enumerate(rows):
        for column, image in enumerate(row):
            canvas.paste(image, (sum(before.width + gap for before in row[:column]), sum(heights[:number])))
    return canvas
