import io
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image

from visobj_index import Index, Progress, UnknownPhoto, UnreadableImage, activity, thumbnails
from visobj_index.outlines import around, bounds


def pixels(data):
    return np.asarray(Image.open(io.BytesIO(data)), float)


def cached(db):
    return list(Path(f"{db}.visobj/thumbnails").glob("*"))


def test_a_picture_is_upright_and_has_no_metadata(index, tmp_path, views):
    upright, exif = Image.open(views[0]), Image.Exif()
    exif[ExifTags.Base.Orientation], exif[ExifTags.Base.Artist] = 6, "private"
    exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSLatitude] = (51.0, 30.0, 0.0)
    upright.rotate(90, expand=True).save(tmp_path / "a.jpg", exif=exif, comment="private", xmp=b"private", quality=95)
    index.add(tmp_path / "a.jpg")
    crop = index.picture(1, (100, 50, 300, 200))
    gaps = [abs(pixels(crop) - np.asarray(upright)[y : y + 200, 100:400]).mean() for y in (49, 50, 51)]
    assert gaps[1] == min(gaps) < 6  # what two rounds of JPEG leave
    assert pixels(index.picture(1, size=360)).shape == (270, 360, 3)
    for data in (crop, index.picture(1)):
        assert b"private" not in data and b"Exif" not in data


def test_another_file_at_a_photos_path_is_never_shown(index, folder, views):
    index.add(folder)
    photo = next(one for one in index.photos() if one.path.endswith("0.jpg"))
    os.utime(photo.path, (0, 0))
    assert index.original(photo.photo_id) == photo.path
    shutil.copy(views[9], photo.path)
    with pytest.raises(UnreadableImage, match="changed"):
        index.original(photo.photo_id)
    shown = Image.open(io.BytesIO(index.picture(photo.photo_id))).resize(photo.size)
    gaps = [abs(np.asarray(shown, float) - np.asarray(Image.open(view))).mean() for view in (views[0], views[9])]
    assert gaps[0] < gaps[1] / 2


@pytest.mark.parametrize("forget", [lambda index: index.remove(missing=True), Index.rebuild])
def test_the_crops_of_a_forgotten_photo_go(index, db, folder, forget):
    index.add(folder)
    gone, kept = index.photos(limit=2)
    secret, other = index.picture(gone.photo_id), index.picture(kept.photo_id)
    assert {path.read_bytes() for path in cached(db)} == {secret, other}
    os.unlink(gone.path)
    index.add()
    with pytest.raises(UnknownPhoto):
        index.picture(gone.photo_id)
    forget(index)
    assert [path.read_bytes() for path in cached(db)] == [other]


def test_the_cache_is_bounded_and_keeps_what_is_in_use(index, db, folder, monkeypatch):
    monkeypatch.setattr(thumbnails, "MAX_BYTES", 400_000)
    index.add(folder / "0.jpg")
    index.picture(1, size=50)
    (favourite,) = cached(db)
    for x in range(100):
        index.picture(1, (x, 0, 200, 200))
        assert sum(path.stat().st_size for path in cached(db)) <= 400_000 and favourite.exists()
        index.picture(1, size=50)
    assert 10 < len(cached(db)) < 60
    whole = favourite.read_bytes()
    favourite.write_bytes(whole[:100])
    assert index.picture(1, size=50) == whole


def test_another_index_sees_the_progress_of_an_ingest(index, db, folder, monkeypatch):
    with Index(db) as other:
        seen, before = [], other.revision()
        index.add(folder, progress=lambda _: seen.append(other.progress()))
        assert seen[0] == Progress(0, 4) and other.progress() is None and other.revision() != before
        with activity.publishing(index._parts.workspace, None) as publish:
            publish(Progress(1, 9))
            monkeypatch.setattr(activity, "STALE_SECONDS", -1)  # as if the process had been killed
            assert other.progress() is None


def test_a_watchers_progress_ends_when_a_file_was_only_renamed(index, folder, views):
    index.add(folder)
    (folder / "0.jpg").rename(folder / "renamed.jpg")
    shutil.copy(views[4], folder)
    events = index.watch(folder)
    next(event for event in events if event.event == "ready")
    assert index.progress() is None
    events.close()


@given(st.data(), st.integers(1, 5000), st.integers(1, 5000), st.booleans())
def test_a_crop_lies_in_the_photo_and_holds_the_outline(data, width, height, square):
    corners = st.tuples(st.floats(0, width - 1), st.floats(0, height - 1))
    polygon = data.draw(st.lists(corners, min_size=1, max_size=6))
    frame, box = around(polygon, (width, height), 0.1, square), bounds(polygon)
    for axis, room in enumerate((width, height)):
        assert 0 <= frame[axis] < frame[axis] + frame[axis + 2] <= room
        assert frame[axis] - 1 <= box[axis] and box[axis] + box[axis + 2] <= frame[axis] + frame[axis + 2] + 1
