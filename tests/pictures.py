"""Generated photos of the situations that real folders hold."""

from datetime import datetime, timedelta

import cv2
import numpy as np
from PIL import ExifTags, Image, ImageDraw, ImageFont

from visobj_index.scenes import _shapes, _table, _word, make_thing

SIZE = (800, 600)


def table(seed, size=SIZE):
    return _table(np.random.default_rng([7, seed]), size)


def put(image, thing, at, height, turn=0):
    """`thing` is a number or a picture, and `at` its middle."""
    thing = (make_thing(thing) if isinstance(thing, int) else thing).convert("RGBA")
    thing = thing.resize((round(thing.width * height / thing.height), round(height)), Image.Resampling.LANCZOS)
    thing = thing.rotate(turn, Image.Resampling.BICUBIC, expand=True)
    image = image.copy()
    image.paste(thing, (round(at[0] - thing.width / 2), round(at[1] - thing.height / 2)), thing)
    return image


def somewhere(seed, thing, height=260):
    """On a table that is in no other photo."""
    rng = np.random.default_rng([8, seed])
    at = rng.uniform((250, 220), (550, 380))
    return put(table(seed), thing, at, height * rng.uniform(0.85, 1.15), rng.uniform(-35, 35))


def viewed(image, seed, shake):
    """From another standpoint: each corner moves in by up to `shake` of the frame."""
    rng, corners = np.random.default_rng([9, seed]), np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
    inner = (corners + (1 - 2 * corners) * rng.uniform(0, shake, (4, 2))) * image.size
    warp = cv2.getPerspectiveTransform(inner.astype("f4"), (corners * image.size).astype("f4"))
    pixels = cv2.warpPerspective(np.asarray(image), warp, image.size) * rng.uniform(0.9, 1.05)
    return Image.fromarray((pixels + rng.normal(0, 2, pixels.shape)).clip(0, 255).astype(np.uint8))


def stamped(image, text, at, size, anchor, opacity=255):
    image, font = image.copy(), ImageFont.load_default(size)
    draw = ImageDraw.Draw(image, "RGBA")
    draw.text(
        np.multiply(at, image.size),
        text,
        (255, 255, 255, opacity),
        font,
        anchor,
        stroke_width=2,
        stroke_fill=(0, 0, 0, opacity),
    )
    return image


def mark(seed):
    rng = np.random.default_rng([10, seed])
    image = _shapes(rng, (230, 130), 110, 26)
    ImageDraw.Draw(image).text(
        (115, 65), _word(rng, 3).upper(), "white", ImageFont.load_default(44), "mm", stroke_width=3, stroke_fill="black"
    )
    return image


def carton(number, brand):
    image = _shapes(np.random.default_rng([11, number]), (290, 420), 260, 55)
    image.paste(mark(brand), (30, 20))
    return image


def receipt(shop, number, stock=4):
    """A scan. All shops print the same phrases in the same typeface."""
    own, rng = np.random.default_rng([12, shop]), np.random.default_rng([13, shop, number])
    image = Image.new("RGB", (520, 900), (246, 245, 240))
    draw, font = ImageDraw.Draw(image), ImageFont.load_default(22)
    image.paste(_shapes(own, (110, 110), 60, 26).convert("L"), (40, 40))
    draw.text((170, 50), _word(own, 4).upper(), "black", ImageFont.load_default(46), stroke_width=1)
    for row in range(2):
        draw.text(
            (170, 108 + 26 * row), f"{own.integers(999)} {_word(own, 3).title()} {_word(own, 2).title()}", "black", font
        )
    items = [
        f"{_word(rng, 3).upper()} {_word(rng, 2)}   {rng.integers(40)}.{rng.integers(10, 99)}"
        for _ in range(rng.integers(5, 12))
    ]
    phrases = [
        "SUBTOTAL",
        "SALES TAX 8.25%",
        "TOTAL AMOUNT DUE",
        "PAID BY CREDIT CARD",
        "",
        "THANK YOU FOR SHOPPING WITH US",
        "PLEASE KEEP YOUR RECEIPT",
        "RETURNS WITHIN 30 DAYS",
    ]
    for row, line in enumerate([*items, "", *phrases[:stock]]):
        draw.text((40, 210 + 31 * row), line, "black", font)
    return image.rotate(
        rng.uniform(-1.5, 1.5),
        Image.Resampling.BICUBIC,
        translate=tuple(rng.uniform(-8, 8, 2)),
        fillcolor=(246, 245, 240),
    )


def building(number):
    """Every building has the same windows."""
    rng = np.random.default_rng([14, number])
    image = _shapes(rng, (560, 460), 150, 9, Image.new("RGB", (560, 460), tuple(rng.integers(150, 190, 3))))
    window = _shapes(np.random.default_rng(15), (44, 58), 8, 16).convert("L")
    ImageDraw.Draw(window).rectangle((0, 0, 43, 57), outline=250, width=4)
    ImageDraw.Draw(window).line((22, 0, 22, 57), 20, 3)
    for row in range(4):
        for column in range(7):
            image.paste(window, (34 + 75 * column, 50 + 78 * row))
    image.paste(_shapes(rng, (560, 36), 70, 14), (0, 0))
    image.paste(_shapes(rng, (560, 95), 130, 26), (0, 365))
    return image


def save(folder, images, seconds=None, name="photo"):
    """With `seconds`, they get EXIF times that far apart. Returns the names of the files."""
    folder.mkdir(exist_ok=True)
    names = []
    for number, image in enumerate(images):
        exif = Image.Exif()
        if seconds is not None:
            time = datetime(2020, 1, 1) + timedelta(seconds=seconds * number)
            exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = time.strftime("%Y:%m:%d %H:%M:%S")
        names.append(f"{name}-{number:02}.jpg")
        image.save(folder / names[-1], quality=88, exif=exif)
    return names
