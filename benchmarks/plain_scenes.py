"""Borràs and Lladós's two databases, generated: invoices with one of 4 logos, and scenes with 4 plain things.

    python benchmarks/plain_scenes.py FOLDER [SEED]
    python benchmarks/score.py --root FOLDER --method contours

Each set has one boxed query a thing, on a ground of its own. A seed fixes every pixel.
"""

import json
import math
import sys
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from visobj_index.scenes import make_scene

SIDE = 400  # px of a drawing
LOGOS, THINGS = ("peaks", "orbit", "bolt", "leaves"), ("mug", "car", "sign", "bottle")
INVOICES, SCENES = 40, 32
PAGE = (850, 1170)


def drawing(name):
    """A logo or a thing as RGBA, in a few flat colours."""
    image = Image.new("RGBA", (SIDE, SIDE))
    pen, clear = ImageDraw.Draw(image), (0, 0, 0, 0)
    if name == "peaks":
        pen.polygon([(20, 300), (150, 70), (215, 185), (265, 120), (380, 300)], "#1d3f7a")
        pen.polygon([(95, 300), (150, 200), (205, 300)], clear)
        pen.rectangle((20, 322, 380, 350), "#c9522a")
    elif name == "orbit":
        pen.arc((50, 50, 350, 350), 20, 310, "#222222", 48)
        pen.circle((200, 200), 52, "#b3202c")
        pen.polygon([(265, 165), (385, 95), (385, 200)], "#b3202c")
    elif name == "bolt":
        pen.rounded_rectangle((50, 50, 350, 350), 50, "#24304a")
        pen.polygon([(235, 75), (115, 220), (190, 220), (160, 325), (290, 175), (210, 175)], "#f2c230")
    elif name == "leaves":
        pen.pieslice((40, 40, 340, 340), 180, 270, "#2b7a3c")
        pen.pieslice((90, 70, 330, 310), 270, 360, "#1f4f30")
        pen.polygon([(40, 215), (330, 215), (215, 290), (215, 370), (170, 370), (170, 290)], "#5a3a22")
    elif name == "mug":
        pen.ellipse((215, 125, 375, 290), outline="#c8352e", width=30)
        pen.polygon([(50, 80), (280, 80), (262, 330), (68, 330)], "#c8352e")
        pen.ellipse((68, 305, 262, 355), "#c8352e")
        pen.ellipse((50, 48, 280, 112), "#eee9df")
    elif name == "car":
        pen.polygon(
            [(10, 265), (16, 205), (95, 190), (145, 125), (275, 125), (320, 190), (390, 205), (390, 265)], "#2559b8"
        )
        pen.polygon([(122, 190), (157, 142), (203, 142), (203, 190)], "#d5e6ee")
        pen.polygon([(218, 190), (218, 142), (266, 142), (297, 190)], "#d5e6ee")
        for x in (95, 305):
            pen.circle((x, 268), 38, "#18181a")
    elif name == "sign":
        pen.regular_polygon((200, 200, 185), 5, fill="#f0c020")
        pen.polygon(
            [
                (120, 290),
                (120, 165),
                (225, 165),
                (225, 120),
                (305, 188),
                (225, 255),
                (225, 210),
                (165, 210),
                (165, 290),
            ],
            "#1a1a1a",
        )
    else:
        pen.polygon(
            [(135, 390), (135, 180), (178, 115), (178, 45), (222, 45), (222, 115), (265, 180), (265, 390)], "#1f8a4c"
        )
        pen.rectangle((172, 10, 228, 48), "#e8e2d0")
        pen.polygon([(135, 250), (265, 220), (265, 310), (135, 340)], "#e8e2d0")
    return np.asarray(image, np.float32)


def lay(pixels, name, centre, scale, degrees, tilt, rng):
    """Draw a thing onto float pixels. Returns its box as two corners."""
    frame = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], np.float32) * SIDE
    turn = cv2.getRotationMatrix2D((0, 0), degrees, scale)[:, :2]
    corners = (frame - SIDE / 2 + rng.normal(0, tilt * SIDE, (4, 2))) @ turn.T + centre
    warp = cv2.getPerspectiveTransform(frame, corners.astype(np.float32))
    laid = cv2.warpPerspective(cv2.GaussianBlur(drawing(name), (0, 0), 0.5 / scale), warp, pixels.shape[1::-1])
    cover = laid[..., 3:] / 255
    pixels[:] = pixels * (1 - cover) + laid[..., :3] * rng.uniform(0.8, 1.1)
    x, y, width, height = cv2.boundingRect((cover > 0.5).astype(np.uint8))
    return [x, y, x + width, y + height]


def photographed(pixels, rng):
    """Uneven light, a colour cast, blur and noise."""
    light = cv2.resize(rng.uniform(0.75, 1.1, (3, 3)).astype(np.float32), pixels.shape[1::-1])
    pixels = cv2.GaussianBlur(pixels, (0, 0), rng.uniform(0.5, 1.1)) * light[..., None] * rng.uniform(0.93, 1.07, 3)
    return Image.fromarray((pixels + rng.normal(0, 4, (*light.shape, 1))).clip(0, 255).astype(np.uint8))


def invoice(name, rng):
    """A skewed page of text and rules. Its logo is of any size, and a stamp may lie across it."""
    page = Image.new("RGB", PAGE, tuple(rng.integers(232, 250, 3).tolist()))
    pen, font = ImageDraw.Draw(page), ImageFont.load_default(int(rng.integers(14, 19)))
    left, top, step = rng.random() < 0.5, int(rng.integers(380, 460)), int(rng.integers(30, 44))
    pen.text((480 if left else 70, 70), f"INVOICE {rng.integers(10**5)}", "#222", ImageFont.load_default(38))
    for y in [*range(140, 280, 26), *range(top + 8, 1000, step)]:
        words = ("".join(rng.choice(list("aeioubcdlmnprst"), rng.integers(3, 9))) for _ in range(4))
        pen.text((480 if left and y < top else 70, y), " ".join(words).capitalize(), "#333", font)
        if y > top:
            pen.text((690, y), f"{rng.uniform(1, 900):.2f}", "#333", font)
            pen.rectangle((60, y - 8, 670, y - 8 + step), outline="#555")
            pen.rectangle((670, y - 8, 790, y - 8 + step), outline="#555")
    pixels, skew = np.asarray(page, np.float32), rng.uniform(-6, 6) + 180 * (rng.random() < 0.2)
    turn = cv2.getRotationMatrix2D((PAGE[0] / 2, PAGE[1] / 2), skew, 1)
    pixels = cv2.warpAffine(pixels, turn, PAGE, borderValue=(225, 225, 225))
    centre = turn @ (rng.uniform(170, 260) + (0 if left else 420), rng.uniform(150, 220), 1)
    corners = lay(pixels, name, centre, rng.uniform(0.25, 0.55), skew, 0, rng)
    if rng.random() < 0.4:
        stamp = (tuple(centre + rng.uniform(-70, 70, 2)), (190, 90), rng.uniform(0, 180))
        cv2.ellipse(pixels, stamp, (90, 70, 160), 4, cv2.LINE_AA)
    return photographed(pixels, rng), {name: corners}


def scene(names, rng):
    """Things at any angle among clutter, tilted a little. Half of them have a card over one edge."""
    clutter = make_scene(int(rng.integers(2**31)), rng.integers(1000, size=3).tolist()).image
    pixels, boxes = np.array(clutter, np.float32), {}
    for name, column in zip(names, rng.permutation(2)):
        centre, scale = np.array([290 + 440 * column, 384]) + rng.uniform(-1, 1, 2) * (50, 170), rng.uniform(0.45, 1)
        boxes[name] = lay(pixels, name, centre, scale, rng.uniform(0, 360), 0.035, rng)
        if rng.random() < 0.5:
            angle = rng.uniform(0, 2 * math.pi)
            at = centre + 150 * scale * np.array([math.cos(angle), math.sin(angle)])
            card = cv2.boxPoints((tuple(at), (130 * scale, 190 * scale), math.degrees(angle)))
            cv2.fillConvexPoly(pixels, card.astype(np.int32), rng.uniform(40, 220, 3).tolist())
    return photographed(pixels, rng), boxes


def example(name, rng):
    """The thing alone, with a loose box as x, y, width and height."""
    pixels = np.full((600, 800, 3), 240 if name in LOGOS else rng.uniform(120, 170), np.float32)
    left, top, right, bottom = lay(pixels, name, (400, 300), 0.9, 0, 0, rng)
    return photographed(pixels, rng), [left - 20, top - 20, right - left + 40, bottom - top + 40]


def write_set(folder, names, photos, rng):
    truth = {"tasks": ["find"], "boxed": True, "photos": {}, "queries": {}}
    for part in ("photos", "queries"):
        (folder / part).mkdir(parents=True, exist_ok=True)
    for number, (image, boxes) in enumerate(photos):
        image.save(folder / "photos" / f"{number:02}.jpg", quality=80)
        truth["photos"][f"{number:02}.jpg"] = {"things": [{"label": n, "corners": box} for n, box in boxes.items()]}
    for name in names:
        image, box = example(name, rng)
        image.save(folder / "queries" / f"{name}.jpg", quality=90)
        truth["queries"][f"{name}.jpg"] = {"box": box, "things": [{"label": name}]}
    (folder / "truth.json").write_text(json.dumps(truth))


def write_sets(folder, seed=0):
    rng = np.random.default_rng(seed)
    write_set(folder / "invoices", LOGOS, [invoice(LOGOS[n % 4], rng) for n in range(INVOICES)], rng)
    shown = [dict.fromkeys([THINGS[n % 4], THINGS[(n + n // 4) % 4]]) for n in range(SCENES)]
    write_set(folder / "scenes", THINGS, [scene(names, rng) for names in shown], rng)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    write_sets(Path(sys.argv[1]), *map(int, sys.argv[2:3]))
