"""Generated photos with known truth, for the demo, the tests and the benchmarks. A seed fixes every pixel."""

import colorsys
import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator, default_rng
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

SIZE = (1024, 768)
CONSONANTS, VOWELS = list("bcdfghjklmnprstvwxz"), list("aeiouy")
Colour = tuple[int, ...]


class Scene(NamedTuple):
    image: Image.Image
    things: list[tuple[int, NDArray[np.float32]]]  # each thing's number and its four corners


def make_thing(number: int) -> Image.Image:
    """A book, a meter, a poster or a label. No two numbers give the same."""
    return (_book, _meter, _poster, _book, _poster, _label)[number % 6](default_rng([1, number]))


def make_scene(seed: int, things: Sequence[int], size: tuple[int, int] = SIZE) -> Scene:
    """Up to six things, turned and tilted, on a table whose clutter is in no other scene."""
    rng = default_rng([2, seed])
    pixels, placed = np.asarray(_table(rng, size), np.float32), []
    cell = np.array(size) / (3, 2)
    for number, spot in zip(things, rng.permutation(6)):
        thing = np.asarray(make_thing(number), np.float32)
        frame = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], np.float32) * thing.shape[1::-1]
        turn = cv2.getRotationMatrix2D((0, 0), rng.uniform(-50, 50), rng.uniform(0.62, 0.85) * cell[1] / len(thing))
        corners = (frame - frame.mean(axis=0) + rng.normal(0, 12, (4, 2))) @ turn[:, :2].T
        corners += (np.array([spot % 3, spot // 3]) + rng.uniform(0.45, 0.55, 2)) * cell
        warp = cv2.getPerspectiveTransform(frame.astype(np.float32), corners.astype(np.float32))
        cover = cv2.warpPerspective(np.ones(thing.shape[:2], np.float32), warp, size)
        shadow = cv2.blur(np.roll(cover, (8, 6), (0, 1)), (17, 17))
        lit = cv2.warpPerspective(cv2.GaussianBlur(thing, (3, 3), 0.6) * rng.uniform(0.8, 1.05), warp, size)
        pixels = pixels * ((1 - 0.5 * shadow) * (1 - cover))[..., None] + lit
        placed.append((number, corners.astype(np.float32)))
    light = cv2.resize(rng.uniform(0.8, 1.1, (2, 3)).astype(np.float32), size)
    pixels = pixels * light[..., None] + 2 * rng.standard_normal((*light.shape, 1), np.float32)
    return Scene(Image.fromarray(pixels.clip(0, 255).astype(np.uint8)), placed)


def write_scenes(folder: Path, count: int = 18, things: int = 6) -> dict[Path, Scene]:
    """Save scenes with two things each. Files that are there already are left alone."""
    folder.mkdir(parents=True, exist_ok=True)
    scenes = {}
    for number in range(count):
        path = folder / f"scene-{number + 1:02}.jpg"
        first = number % things
        scenes[path] = make_scene(number, [first, (first + 1 + number // things % (things - 1)) % things])
        if not path.exists():
            scenes[path].image.save(path, quality=90)
    return scenes


def _colour(rng: Generator, lightness: float, saturation: float = 0.65) -> Colour:
    return tuple(round(255 * value) for value in colorsys.hls_to_rgb(rng.random(), lightness, saturation))


def _text(draw: ImageDraw.ImageDraw, place: tuple[float, float], text: str, size: int, colour: Colour) -> None:
    draw.text(place, text, colour, ImageFont.load_default(size), "mm", stroke_width=size // 36)


def _word(rng: Generator, syllables: int) -> str:
    return "".join(rng.choice(letters) for _ in range(syllables) for letters in (CONSONANTS, VOWELS))


def _shapes(
    rng: Generator, size: tuple[int, int], count: int, radius: float, onto: Image.Image | None = None
) -> Image.Image:
    """Overlapping discs, polygons and strokes, the large ones first."""
    image = onto or Image.new("RGB", size, _colour(rng, 0.5))
    draw = ImageDraw.Draw(image)
    for reach in sorted(radius * rng.uniform(0.2, 1, count) ** 2 + 4, reverse=True):
        centre, colour = rng.random(2) * size, _colour(rng, rng.uniform(0.15, 0.85), 0.2 if onto else 0.65)
        angles = np.sort(rng.uniform(0, 2 * math.pi, rng.integers(3, 6)))
        points = (centre + 1.4 * reach * np.c_[np.cos(angles), np.sin(angles)]).ravel().tolist()
        if (kind := rng.integers(4)) == 0:
            draw.circle(centre.tolist(), reach / 2, colour)
        elif kind == 1:
            draw.line(points, colour, int(rng.integers(2, 6)))
        else:
            draw.polygon(points, colour)
    return image


def _book(rng: Generator) -> Image.Image:
    image = Image.new("RGB", (290, 400), _colour(rng, 0.25))
    image.paste(_shapes(rng, (260, 250), 170, 55), (15, 90))
    draw = ImageDraw.Draw(image)
    _text(draw, (145, 45), _word(rng, 3).upper(), 44, _colour(rng, 0.88))
    _text(draw, (145, 370), " ".join(_word(rng, 2) for _ in range(3)).title(), 24, _colour(rng, 0.8))
    return image


def _meter(rng: Generator) -> Image.Image:
    image, ink = Image.new("RGB", (380, 380), _colour(rng, 0.86, 0.3)), _colour(rng, 0.15)
    draw = ImageDraw.Draw(image)
    draw.rectangle((0, 0, 379, 379), outline=ink, width=8)
    _text(draw, (190, 40), _word(rng, 4).upper(), 40, ink)
    draw.rectangle((30, 76, 350, 136), ink)
    _text(draw, (190, 106), " ".join(map(str, rng.integers(10, size=7))), 48, (245, 245, 235))
    image.paste(_shapes(rng, (150, 150), 90, 30), (205, 155))
    draw.circle((108, 230), 76, "white", ink, 4)
    for angle in rng.uniform(0, 2 * math.pi, 22):
        ray = np.array([math.cos(angle), math.sin(angle)])
        draw.line([*((108, 230) + rng.uniform(35, 60) * ray), *((108, 230) + 72 * ray)], ink, int(rng.integers(2, 6)))
    draw.line((108, 230, *(rng.uniform(-45, 45, 2) + np.array([108, 230]))), (200, 30, 30), 6)
    _text(draw, (190, 342), f"{_word(rng, 3).title()} {rng.integers(10**6, 10**7)}", 32, ink)
    return image


def _poster(rng: Generator) -> Image.Image:
    image = _shapes(rng, (310, 400), 260, 70)
    draw = ImageDraw.Draw(image)
    top = int(rng.integers(60, 280))
    draw.rectangle((0, top, 310, top + 64), _colour(rng, 0.93))
    _text(draw, (155, top + 32), _word(rng, 3).upper(), 46, _colour(rng, 0.2))
    return image


def _label(rng: Generator) -> Image.Image:
    image = _shapes(rng, (390, 300), 240, 50)
    draw = ImageDraw.Draw(image)
    draw.ellipse((95, 95, 295, 205), _colour(rng, 0.2), _colour(rng, 0.85), 6)
    _text(draw, (195, 148), _word(rng, 3).title(), 46, _colour(rng, 0.9))
    return image


def _table(rng: Generator, size: tuple[int, int]) -> Image.Image:
    grain = sum(
        cv2.resize(rng.normal(0, 7, (rows, rows // 8 + 2)), size, interpolation=cv2.INTER_CUBIC)
        for rows in (6, 40, 200)
    )
    wood = np.asarray(grain)[..., None] + _colour(rng, rng.uniform(0.4, 0.7), 0.18)
    return _shapes(rng, size, 260, 60, Image.fromarray(wood.clip(0, 255).astype(np.uint8)))
