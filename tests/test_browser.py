"""The gallery in headless Chromium, against the real server."""

import io
import os
import re
import shutil

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect
from serving import CHROMIUM, chromium, serving

from visobj_index import Index, Progress, activity
from visobj_index.outlines import bounds, centre

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")
expect.set_options(timeout=45_000)  # a first search may have to compile its kernels
CARDS = "#results .cards li"
MARKUP = '<img src=x onerror="alert(1)">'
UNLABELLED = """[...document.querySelectorAll("a, button, input:not([type=hidden])")]
    .filter(one => !(one.textContent.trim() || one.ariaLabel || one.labels?.length)).map(one => one.outerHTML)"""
HAND_OVER = """([kind, bytes]) => {
    const data = new DataTransfer();
    data.items.add(new File([new Uint8Array(bytes)], "a.jpg", { type: "image/jpeg" }));
    const options = { bubbles: true, dataTransfer: data, clipboardData: data };
    document.body.dispatchEvent(new (kind === "drop" ? DragEvent : ClipboardEvent)(kind, options));
}"""


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser, served, client):
    """No script may fail, break the content policy or ask another host."""
    page, trouble = browser.new_page(base_url=served.url, viewport={"width": 1280, "height": 900}), []
    page.on("pageerror", trouble.append)
    page.on("console", lambda message: "Content Security Policy" in message.text and trouble.append(message.text))
    page.on("request", lambda sent: sent.url.startswith(("http://127.0.0.1:", "file:")) or trouble.append(sent.url))
    yield page
    page.context.close()
    assert not trouble


def on_screen(page, x, y):
    stage = page.locator(".stage")
    place, scale = stage.bounding_box(), stage.bounding_box()["width"] / int(stage.get_attribute("data-width"))
    return place["x"] + x * scale, place["y"] + y * scale


def drag_around(page, polygon):
    x, y, width, height = bounds(polygon)
    page.mouse.move(*on_screen(page, x, y))
    page.mouse.down()
    page.mouse.move(*on_screen(page, x + width, y + height), steps=3)
    page.mouse.up()


def told(page, text):
    expect(page.locator("#toast")).to_contain_text(text)


def test_browsing_from_the_grid_to_an_object_a_photo_and_another_object(page, client):
    best = client.get("/api/objects").json()[0]["object_id"]
    page.goto("/")
    expect(page.locator(CARDS)).to_have_count(6)
    page.wait_for_function("() => [...document.images].every(image => image.naturalWidth)")
    page.locator(CARDS).first.click()
    expect(page.get_by_role("heading", level=1)).to_have_text(f"Object {best}")
    expect(page.locator("aside")).to_contain_text("Seen with")
    page.locator(CARDS).first.click()
    page.wait_for_url("**/photos/*")
    sightings = client.get("/api" + re.search(r"/photos/\d+", page.url)[0]).json()["sightings"]
    other = next(one for one in sightings if one["object_id"] != best)
    page.mouse.click(*on_screen(page, *centre(other["polygon"])))
    expect(page.get_by_role("heading", level=1)).to_have_text(f"Object {other['object_id']}")
    page.get_by_role("button", name="Find more").click()
    expect(page.locator("#hits")).to_contain_text("No other photo shows this")


def test_no_button_can_be_pressed_before_it_works(page):
    def slowly(route):
        page.wait_for_timeout(1000)
        route.continue_()

    page.route("**/hits.js", slowly)
    page.goto("/objects/1", wait_until="commit")
    page.get_by_role("button", name="Find more").click()
    page.wait_for_load_state()
    assert page.locator("#hits").is_visible()


def test_a_dragged_box_is_searched_for_and_enrolled(page, client):
    first, *others = client.get("/api/objects/2").json()
    page.goto(f"/photos/{first['photo_id']}")
    drag_around(page, first["polygon"])
    expect(page.locator("#hits h2")).to_have_text("Found in 5 other photos")
    links = {link.get_attribute("href") for link in page.locator("#hits a").all()}
    assert links == {f"/photos/{one['photo_id']}" for one in others}
    page.get_by_label("Teach it as an object").fill("gas meter")
    page.keyboard.press("Enter")
    told(page, "which is in 6 photos")
    expect(page.locator("#contents")).to_contain_text("gas meter")
    page.get_by_role("button", name="Draw a box").click()
    page.get_by_label("Width").fill("2")
    page.keyboard.press("Enter")
    expect(page.locator("#hits")).to_contain_text("Too little texture")


@pytest.mark.parametrize("way", ["choose", "drop", "paste"])
def test_an_image_shows_what_it_contains_and_where_else_that_is(page, client, views, way):
    (found,) = client.post("/api/contains", content=views[0].read_bytes()).json()
    page.goto("/search" if way == "choose" else "/")
    if way == "choose":
        page.get_by_label("Choose an image").set_input_files(__file__)
        told(page, "not an image")
        page.get_by_label("Choose an image").set_input_files(views[0])
    else:
        page.evaluate(HAND_OVER, [way, list(views[0].read_bytes())])
    expect(page.locator("#contents .caption")).to_have_text(f"Object {found['object_id']}")
    expect(page.locator("#hits li")).to_have_count(6)
    with page.expect_response("**/search/hits?box=*"):
        drag_around(page, found["polygon"])
    expect(page.locator("#hits li")).to_have_count(6)


def test_naming_searching_merging_and_undo_by_mouse(page, client):
    page.goto("/objects/1")
    page.get_by_role("button", name="Add a name").click()
    page.get_by_role("textbox", name="Name").fill(MARKUP)
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("heading", level=1)).to_have_text(MARKUP)
    page.get_by_role("button", name="Merge with").click()
    page.locator("#picking").get_by_role("link", name="Object 4").click()
    expect(page.locator(CARDS)).to_have_count(12)
    page.locator("#toast").get_by_role("button", name="Undo").click()
    expect(page.locator(CARDS)).to_have_count(6)

    page.goto("/")
    page.get_by_label("Select Object 2").check()
    page.get_by_label("Search by name").fill("ONERROR")
    expect(page.locator(f"{CARDS} .caption")).to_have_text([MARKUP])
    page.locator(CARDS).click()
    page.locator("#selection").get_by_role("button", name="Merge").click()
    told(page, f"Merged 2 objects into {MARKUP}")
    assert len(client.get("/api/objects").json()) == 5 and not page.locator("img[src=x]").count()
    page.locator("header").get_by_role("button", name="Undo").click()
    told(page, "Took back the merge")
    assert len(client.get("/api/objects").json()) == 6


def test_every_edit_by_keyboard_alone(page, client):
    def press(keys):
        for key in keys.split():
            page.keyboard.press(key)

    page.goto("/")
    press("ArrowRight n a Enter")
    told(page, "Named “a”")
    press("ArrowRight n a Enter")
    expect(page.locator("#confirming")).to_be_visible()
    press("Enter")
    told(page, "Merged 2 objects into a")
    press("u")
    told(page, "Took back the merge")
    press("Space ArrowRight Space m")
    told(page, "Merged")
    press("h")
    told(page, "Hid")
    expect(page.locator(CARDS)).to_have_count(4)
    press("Control+z")
    expect(page.locator(CARDS)).to_have_count(5)

    page.goto("/objects/a")
    press("ArrowRight r")
    told(page, "Rejected 1 sighting")
    press("Space ArrowRight Space s")
    told(page, "Split off 2 sightings")
    expect(page.locator(CARDS)).to_have_count(3)
    assert [row["action"] for row in client.get("/api/edits").json()] == ["split", "reject", "merge", "name"]


def test_the_flip_lays_one_sighting_over_the_other(page):
    def middle():
        page.evaluate("Promise.all([...document.querySelectorAll('.flip img')].map(image => image.decode()))")
        shot = Image.open(io.BytesIO(page.locator(".flip").screenshot())).convert("L").resize((90, 90))
        return np.asarray(shot, float)[30:60, 30:60].ravel()

    page.goto("/objects/3")
    for number in (0, 1):
        page.locator(f"{CARDS} input").nth(number).check()
    page.get_by_role("button", name="Why linked?").click()
    expect(page.locator(".pair g")).to_have_count(30)
    second = middle()
    page.keyboard.press("f")
    assert 0.9 < np.corrcoef(second, middle())[0, 1] < 0.99999


def test_every_page_fits_a_phone_labels_its_controls_and_has_a_dark_look(page, client):
    a, b, *_ = (row["photo_id"] for row in client.get("/api/objects/1").json())
    client.post("/api/objects/1/name", json={"name": "w" * 200})
    page.set_viewport_size({"width": 360, "height": 700})
    page.emulate_media(color_scheme="dark")
    for path in f"/ /objects/1 /objects/1/link?a={a}&b={b} /photos /photos/{a} /search /status /?kind=part /x".split():
        assert page.goto(path).status == (404 if path == "/x" else 200)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, path
        assert page.evaluate(UNLABELLED) == []
        ids = page.evaluate("[...document.querySelectorAll('[id]')].map(one => one.id)")
        assert len(ids) == len(set(ids)), path
        assert max(map(int, re.findall(r"\d+", page.evaluate("getComputedStyle(document.body).backgroundColor")))) < 40


def test_progress_objects_and_failures_appear_without_a_reload(page, db, folder, tmp_path):
    (inbox := tmp_path / "inbox").mkdir()
    with serving("watch", db, inbox, "--serve") as watcher, Index(db) as other:
        page.goto(watcher.url)
        expect(page.locator("main")).to_contain_text("No photos yet")
        with activity.publishing(other._parts.workspace, None) as publish:  # a real one would be over too soon to see
            publish(Progress(16, 1200))
            expect(page.locator("#progress")).to_contain_text("Indexing 16 of 1,200 files")
        (folder / os.fsdecode(MARKUP.encode() + b"\xe9.jpg")).write_text("no picture")
        shutil.copytree(folder, inbox / "new")
        expect(page.locator(CARDS)).to_contain_text(["4 photos"])
        expect(page.locator("#progress")).to_be_hidden()
        page.get_by_role("link", name="Status").click()
        expect(page.locator(".trouble")).to_contain_text(MARKUP + r"\xe9.jpgnot an image")
        expect(page.locator(".lines").first).to_contain_text(str(inbox))


def test_the_report_opens_from_the_disk(page, indexed, tmp_path):
    with Index(indexed) as index:
        index.export("html", tmp_path / "report")
    page.goto((tmp_path / "report" / "index.html").as_uri())
    page.locator(".cards li").first.click()
    expect(page.get_by_role("heading", level=2)).to_contain_text("Sightings 6")
    page.wait_for_function("() => [...document.images].every(image => image.naturalWidth)")
