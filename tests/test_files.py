"""Files as people have them."""

import io
import os
import shutil
import struct
import subprocess
import sys
import zlib

import cv2
import numpy as np
import pytest
from conftest import DATASETS, members, needs_datasets, query, states
from PIL import ExifTags, Image
from shapely import Polygon

from visobj_index import UnreadableImage, match
from visobj_index.photos import formats
from visobj_index.photos.decode import decode

# What to do to an upright picture so that a viewer, told this orientation, shows it upright.
STORED = {
    2: "FLIP_LEFT_RIGHT",
    3: "ROTATE_180",
    4: "FLIP_TOP_BOTTOM",
    5: "TRANSPOSE",
    6: "ROTATE_90",
    7: "TRANSVERSE",
    8: "ROTATE_270",
}


@pytest.fixture(scope="module")
def clean(views):
    return Image.open(views[0]).convert("RGB")


def saved(image, kind, **options):
    image.save(buffer := io.BytesIO(), kind, **options)
    return buffer.getvalue()


def turned(image, kind, orientation):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    return saved(
        image.transpose(Image.Transpose[STORED[orientation]]), kind, exif=exif, quality=None if kind == "TIFF" else 90
    )


def deep(image, suffix, channels):
    """Twelve bits in the middle of sixteen."""
    values = np.asarray(image)[..., ::-1] if channels == 3 else np.asarray(image.convert("L"))
    return cv2.imencode(suffix, values.astype(np.uint16) * 3 + 9000)[1].tobytes()


def heic(image):
    pytest.importorskip("pillow_heif").from_pillow(image).save(buffer := io.BytesIO(), quality=80)
    return buffer.getvalue()


def likeness(data, clean):
    picture = decode(data, 1024)
    assert picture.size == clean.size
    greys = (cv2.cvtColor(one.pixels, cv2.COLOR_RGB2GRAY).ravel() for one in (picture, decode(clean, 1024)))
    assert np.ptp(picture.pixels) > 200
    return np.corrcoef(*greys)[0, 1]


FORMS = {
    "progressive": lambda image: saved(image, "JPEG", progressive=True),
    "cmyk": lambda image: saved(image.convert("CMYK"), "JPEG"),
    "mpo": lambda image: saved(image, "MPO", save_all=True, append_images=[image.rotate(90)]),
    "motion photo": lambda image: saved(image, "JPEG") + b"\0\0\0\x18ftypmp42" + bytes(5000),
    "damaged exif": lambda image: saved(image, "JPEG", exif=b"Exif\0\0not a tiff header"),
    "palette": lambda image: saved(image.quantize(), "PNG"),
    "animation": lambda image: saved(image, "GIF", save_all=True, append_images=[image.rotate(90)]),
    "float": lambda image: saved(Image.fromarray(np.asarray(image.convert("L"), np.float32) / 255), "TIFF"),
    "heic": heic,
    **{
        kind: lambda image, kind=kind: saved(image, kind) for kind in ("PNG", "WEBP", "AVIF", "TIFF", "BMP", "JPEG2000")
    },
    **{f"16-bit {s} {n}": lambda image, s=s, n=n: deep(image, s, n) for s in (".png", ".tif") for n in (1, 3)},
}


@pytest.mark.parametrize("form", FORMS)
def test_every_format_gives_the_clean_picture(clean, form):
    assert likeness(FORMS[form](clean), clean) > 0.97


@pytest.mark.parametrize("orientation", STORED)
@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "AVIF", "TIFF"])
def test_every_orientation_comes_out_upright(clean, kind, orientation):
    data = turned(clean, kind, orientation)
    assert likeness(data, clean) > 0.97
    assert likeness(Image.open(io.BytesIO(data)), clean) > 0.97


def test_the_outline_of_a_turned_large_photo_is_in_its_upright_pixels(clean, views):
    (small,), (large,) = match(clean, views[1]), match(turned(clean.resize((4320, 3240)), "JPEG", 6), views[1])
    one, other = Polygon(np.array(small.polygon_a) * 6), Polygon(large.polygon_a)
    assert one.intersection(other).area > 0.7 * one.union(other).area


@pytest.mark.parametrize("mode", ["RGBA", "LA", "P", "16-bit"])
def test_transparency_is_laid_on_white(mode):
    image = Image.new("RGBA", (64, 64), (0, 0, 0, 0))
    image.paste((10, 10, 10, 255), (0, 0, 32, 64))
    if mode == "16-bit":
        data = cv2.imencode(".png", np.asarray(image).astype(np.uint16) * 257)[1].tobytes()
    else:
        data = saved(image.convert(mode), "PNG")
    assert decode(data, 1024).pixels[20, -5].tolist() == [255] * 3


def test_taken_at_is_the_exif_time_or_else_the_files(index, db, clean, tmp_path):
    for name, text in (("dated", "2019:05:04 10:11:12"), ("unset", "0000:00:00 00:00:00")):
        exif = Image.Exif()
        exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = text
        clean.save(tmp_path / f"{name}.jpg", exif=exif)
        os.utime(tmp_path / f"{name}.jpg", (1e9, 1e9))
    index.add(tmp_path)
    dated, unset = query(db, "select taken_at from visobj_photos order by path")
    assert dated == ("2019-05-04T10:11:12",) and unset[0].startswith("2001-09-0")


def test_any_case_a_wrong_suffix_and_a_name_that_is_not_utf8(index, folder, db):
    (folder / "0.jpg").rename(folder / "LOUD.JPG")
    (folder / "1.jpg").rename(folder / "really-a-jpeg.dng")
    (folder / "2.jpg").rename(folder / "web.jfif")
    (folder / "3.jpg").rename(odd := folder / os.fsdecode(b"caf\xe9.jpg"))
    index.add(folder)
    assert str(odd) in [seen.path for seen in index.sightings(1)]
    assert sorted(states(db)) == ["LOUD.JPG", "caf\\xe9.jpg", "really-a-jpeg.dng", "web.jfif"]
    assert index.add().unchanged == 4


def test_bad_files_fail_alone_and_are_tried_again_when_they_change(index, folder, views):
    whole = views[4].read_bytes()
    for name, data in (("empty.jpg", b""), ("half.jpg", whole[: len(whole) // 2]), ("text.png", b"<html>")):
        (folder / name).write_bytes(data)
    report = index.add(folder)
    assert report.added == 4
    for problem, reason in zip(report.failed, ("empty", "truncated", "not an image"), strict=True):
        assert reason in problem.error
    assert (index.add().unchanged, index.add().still_failed) == (4, 3)
    (folder / "half.jpg").write_bytes(whole)
    assert index.add().added == 1
    assert "half.jpg" in members(index)[1] and len(index.status().failed) == 2


def test_clutter_of_other_programs_loops_and_pipes_are_skipped(index, folder, views, db):
    for place in ("@eaDir", "#recycle", ".git", "Catalog Previews.lrdata/A", "cache", "private/deep"):
        (folder / place).mkdir(parents=True)
        shutil.copy(views[4], folder / place)
    for name in (
        "._0.jpg",
        ".syncthing.4.jpg.tmp",
        "~syncthing~4.jpg",
        "4.jpg.part",
        "cache/CACHEDIR.TAG",
        "4-small.jpg",
    ):
        shutil.copy(views[4], folder / name)
    (folder / "loop").symlink_to(folder)
    (folder / "up").symlink_to(folder.parent)
    (folder / "self.jpg").symlink_to("self.jpg")
    (folder / "dead.jpg").symlink_to("nowhere")
    os.mkfifo(folder / "pipe.jpg")
    report = index.add(folder, exclude=["private", "*-small.jpg"])
    assert (report.failed, report.offline) == ([], [])
    index.add()
    assert sorted(states(db)) == ["0.jpg", "1.jpg", "2.jpg", "3.jpg"]
    index.add(exclude=["3.*"])
    assert members(index) == {1: ["0.jpg", "1.jpg", "2.jpg"]}
    index.add(exclude=["!3.*", "!private"])
    assert (index.objects()[0].photos, index.status().excludes) == (5, [f"*-small.jpg in {folder}/"])


def test_a_linked_folder_is_followed_and_is_offline_when_its_disk_is(index, folder, tmp_path):
    (root := tmp_path / "root").mkdir()
    (root / "disk").symlink_to(folder)
    assert index.add(root).added == 4
    folder.rename(tmp_path / "unplugged")
    assert [problem.path for problem in index.add().offline] == [str(root / "disk")]
    assert index.objects()[0].photos == 4


def test_a_file_that_needs_an_extra_waits_for_it(index, folder, clean, monkeypatch):
    (folder / "phone.HEIC").write_bytes(heic(clean.rotate(9)))
    (folder / "camera.nef").write_bytes(b"II*\0")
    with monkeypatch.context() as patch:
        patch.setitem(formats.EXTRAS, "heic", "not_installed")
        patch.setitem(formats.EXTRAS, "raw", "not_installed")
        raw, phone = index.add(folder).failed
        assert 'pip install ".[raw]"' in raw.error and 'pip install ".[heic]"' in phone.error
        assert index.add().still_failed == 2
    assert index.add().added == 1
    assert "phone.HEIC" in members(index)[1]


def dng(image, preview, orientation):
    """A small valid DNG: a JPEG preview in the first directory, and the mosaic in a second."""

    def directory(tags):
        entries = (struct.pack("<HHII", tag, kind, count, value) for tag, (kind, count, value) in sorted(tags.items()))
        return (struct.pack("<H", len(tags)) + b"".join(entries) + bytes(4)).ljust(256, b"\0")

    def picture(subfile, size, bits, compression, colours, samples, start, length):
        shorts = {258: bits, 259: compression, 262: colours, 274: orientation, 277: samples}
        longs = {254: subfile, 256: size[0], 257: size[1], 273: start, 278: size[1], 279: length}
        return {tag: (3, 1, value) for tag, value in shorts.items()} | {
            tag: (4, 1, value) for tag, value in longs.items()
        }

    mosaic, jpeg = (np.asarray(image.convert("L")).astype("<u2") * 200).tobytes(), saved(preview, "JPEG")
    first = picture(1, preview.size, 8, 7, 6, 3, 520 + len(mosaic), len(jpeg)) | {
        330: (4, 1, 264),
        50706: (1, 4, 0x0401),
    }
    second = picture(0, image.size, 16, 1, 32803, 1, 520, len(mosaic)) | {
        33421: (3, 2, 0x20002),
        33422: (1, 4, 0x02010100),
    }
    return b"II*\0\x08\0\0\0" + directory(first) + directory(second) + mosaic + jpeg


@pytest.mark.parametrize("preview", [(900, 1200), (120, 160)])
def test_a_raw_file_is_read_from_its_preview_or_developed(clean, tmp_path, preview):
    pytest.importorskip("rawpy")
    large = clean.resize((1440, 1080))
    stored = large.transpose(Image.Transpose.ROTATE_90)
    (tmp_path / "camera.DNG").write_bytes(dng(stored, stored.resize(preview), 6))
    assert likeness(tmp_path / "camera.DNG", large) > 0.93


def png_header(width, height):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    return (
        b"\x89PNG\r\n\x1a\n"
        + chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0))
        + chunk(b"IDAT", b"")
    )


def test_past_the_limit_a_photo_is_refused_before_it_is_decoded():
    guard = Image.MAX_IMAGE_PIXELS
    with pytest.raises(UnreadableImage, match="limit of 500 megapixels"):
        decode(png_header(30_000, 20_000), 1024)
    assert guard == Image.MAX_IMAGE_PIXELS


@pytest.mark.parametrize("size", [(16_320, 12_240), (40_000, 2000)])
def test_huge_photos_take_little_memory(clean, tmp_path, size):
    clean.convert("L").resize(size, Image.Resampling.NEAREST).save(tmp_path / "huge.jpg")
    script = (
        "import sys; from visobj_index.photos.decode import decode; print(*decode(sys.argv[1], 1024).size)\n"
        "print([line.split()[1] for line in open('/proc/self/status') if 'VmHWM' in line][0])"
    )
    *found, kilobytes = map(
        int, subprocess.check_output([sys.executable, "-W", "error", "-c", script, tmp_path / "huge.jpg"]).split()
    )
    assert tuple(found) == size and kilobytes < 200_000


@needs_datasets
def test_the_awkward_samples(index):
    awkward = DATASETS / "awkward"
    report = index.add(awkward)
    assert (report.failed, report.added) == ([], 24)
    for names, upright in (
        ([f"orientation/Portrait_{number}.jpg" for number in range(2, 9)], "orientation/Portrait_1.jpg"),
        ([f"avif/kimono.{turn}.avif" for turn in ("rotate90", "mirror-horizontal")], "avif/kimono.jpg"),
    ):
        for name in names:
            best = match(awkward / name, awkward / upright)[0]
            assert np.median(abs(best.points_a - best.points_b)) < 2
