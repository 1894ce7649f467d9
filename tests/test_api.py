import json
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from conftest import visobj
from hypothesis import given, settings
from hypothesis import strategies as st

from visobj_index import Index
from visobj_index.outlines import bounds
from visobj_index.web.app import ENDPOINTS


def test_it_answers_with_the_rows_that_the_commands_print(client, served, views):
    def printed(command, *arguments):
        return json.loads(visobj(command, served.db, *arguments, "--json").stdout)

    assert client.get("/api/objects").json() == printed("objects")
    assert client.get("/api/objects/1").json() == printed("show", 1)
    assert client.get("/api/status").json() == printed("status")
    assert client.post("/api/find", content=views[0].read_bytes()).json() == printed("find", views[0]) != []
    (found,) = client.post("/api/contains", content=views[0].read_bytes()).json()
    assert [{"path": str(views[0]), **found}] == printed("contains", views[0])


@pytest.mark.parametrize(("path", "total"), [("objects", 6), ("objects/1", 6), ("photos", 18)])
def test_the_pages_of_a_list_make_up_the_whole(client, path, total):
    rows, url = [], f"/api/{path}?limit=4"
    while url:
        response = client.get(url)
        assert len(response.json()) <= 4 and response.headers["x-total-count"] == str(total)
        rows, url = rows + response.json(), response.links.get("next", {}).get("url")
    assert rows == client.get(f"/api/{path}").json() and len(rows) == total


def test_every_edit_shows_and_is_taken_back(client):
    before = client.get("/api/objects").json()
    photos = [row["photo_id"] for row in client.get("/api/objects/1").json()]
    third = [row["photo_id"] for row in client.get("/api/objects/3").json()]
    assert client.post("/api/objects/1/name", json={"name": "Café meter"}).json()["name"] == "Café meter"
    for search in ("cafe", "METER caf", "1"):
        assert [row["object_id"] for row in client.get("/api/objects", params={"search": search}).json()] == [1]
    assert client.get("/api/objects?search=%25").json() == []
    assert client.post("/api/objects/1/split", json={"photos": photos[:2]}).json()["photos"] == 2
    assert client.get("/api/objects/1/summary").json()["photos"] == 4
    assert client.post("/api/objects/Café meter/reject", json={"photos": photos[2:3]}).json()["photos"] == 3
    assert client.post("/api/objects/1/merge", json={"others": [3]}).json()["photos"] == len({*photos[3:], *third})
    assert client.post("/api/objects/2/hide").json()["hidden"]
    assert [row["object_id"] for row in client.get("/api/objects?hidden=true").json()] == [2]
    actions = ["hide", "merge", "reject", "split", "name"]
    assert [row["action"] for row in client.get("/api/edits").json()] == actions
    assert [client.post("/api/undo").json()["action"] for _ in actions] == actions
    assert client.get("/api/objects").json() == before


def test_a_box_in_a_photo_is_found_and_enrolled_by_the_photos_id(client):
    seen = client.get("/api/objects/3").json()
    asked = {"photo": seen[0]["photo_id"], "box": ",".join(map(str, bounds(seen[0]["polygon"])))}
    assert {hit["photo_id"] for hit in client.post("/api/find", params=asked).json()} == {s["photo_id"] for s in seen}
    assert client.post("/api/enroll", params={**asked, "name": "poster"}).json()["photos"] == 6
    assert client.get("/api/objects/poster/example").headers["content-type"] == "image/jpeg"


def test_seen_with_counts_the_shared_photos(client):
    photos = {one: {row["photo_id"] for row in client.get(f"/api/objects/{one}").json()} for one in range(1, 7)}
    expected = {one: len(photos[one] & photos[1]) for one in range(2, 7) if photos[one] & photos[1]}
    assert {row["object_id"]: row["shared_photos"] for row in client.get("/api/objects/1/seen-with").json()} == expected
    for photo_id in photos[1]:
        inside = {row["object_id"] for row in client.get(f"/api/photos/{photo_id}").json()["sightings"]}
        assert inside == {one for one in photos if photo_id in photos[one]}


def test_reading_goes_on_while_an_edit_waits_for_another_writer(client, served):
    with ThreadPoolExecutor() as threads, Index(served.db) as other:
        with other._store.writing():
            edit = threads.submit(client.post, "/api/objects/1/name", json={"name": "late"})
            assert all(client.get(url).is_success for url in ("/", "/objects/1", "/api/photos/1/image?size=64"))
            assert not edit.done()
        assert edit.result().json()["name"] == "late"


@pytest.mark.parametrize(
    ("request_line", "body", "code", "message"),
    [
        ("GET /api/objects/99", "", 404, "no object 99"),
        ("GET /api/photos/99/image", "", 404, "no photo 99"),
        ("GET /api/photos/..%2F..%2Fscenes.db/image", "", 404, "nothing at this address"),
        ("GET /api/photos/scenes.db/image", "", 400, "whole number"),
        ("GET /api/objects?limit=1001", "", 400, "1 to 1,000"),
        ("GET /api/objects?kind=pet", "", 400, "kind is one of"),
        ("GET /api/photos/1/image?box=9000,0,5,5", "", 400, "outside the image"),
        ("GET /api/objects/1/link?a=1", "", 400, "b is a whole number"),
        ("GET /api/undo", "", 405, "method"),
        ("POST /api/undo", "", 400, "no edit"),
        ("POST /api/contains", "", 400, "send an image"),
        ("POST /api/contains", "/etc/hostname", 400, "not an image"),
        ("POST /api/find?photo=1&method=magic", "", 400, "no method"),
        ("POST /api/objects/1/name", "{", 400, "JSON object"),
        ("POST /api/objects/1/name", "{}", 400, "needs 'name'"),
        ("POST /api/objects/1/split", '{"photos": ["a.jpg"]}', 400, "list of ids"),
        ("POST /api/objects/1/reject", '{"photos": [1], "at": [NaN, 1]}', 400, "two numbers"),
        ("POST /api/objects/1/merge", '{"others": ["\\ud800"]}', 404, "no object"),
    ],
)
def test_mistakes_get_a_message(client, request_line, body, code, message):
    response = client.request(*request_line.split(), content=body)
    assert response.status_code == code and message in response.json()["error"]


NAMES = "a b at_a box size page limit offset kind search parent photo object name min_photos sort"
values = st.sampled_from(["1", "2", "0", "-1", "9" * 30, "1,1", "nan,1", "1,1,1e308,1e308", "0,0,1e-9,1"]) | st.text()


@settings(max_examples=250)
@given(st.sampled_from(ENDPOINTS), st.dictionaries(st.sampled_from(NAMES.split()), values, max_size=4))
def test_no_parameters_break_an_endpoint(client, endpoint, parameters):
    path = re.sub(r"{\w+}", "1", endpoint.path)
    assert client.request(endpoint.method, path, params=parameters).status_code in (200, 400, 404)


def test_every_endpoint_is_documented():
    manual = (Path(__file__).parents[1] / "docs" / "api.md").read_text()
    for endpoint in ENDPOINTS:
        assert not endpoint.path.startswith("/api/") or f"`{endpoint.method} {endpoint.path}`" in manual
