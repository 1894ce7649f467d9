import os
import signal
import socket
from urllib.parse import urlsplit

import httpx
import pytest
from conftest import until, visobj
from serving import serving

from visobj_index import VisobjError
from visobj_index.web.routing import MAX_UPLOAD
from visobj_index.web.server import listen


def test_by_default_it_listens_on_loopback_and_answers_only_to_its_own_names(client, served):
    assert served.url.startswith("http://127.0.0.1:") and "token" not in served.url
    for host in ("localhost", "LOCALHOST:80", "[::1]:8470"):
        assert client.get("/", headers={"host": host}).status_code == 200
    for host in ("photos.example", "localhost.photos.example:80", "localhost:80@photos.example", ""):
        for path in ("/", "/api/objects", "/api/photos/1/image"):
            assert client.get(path, headers={"host": host}).status_code == 400


def test_other_sites_cannot_write_or_embed(client, served):
    others = [{"origin": origin} for origin in ("http://photos.example", "null", "http://127.0.0.1:1")]
    for headers in [*others, {"sec-fetch-site": "cross-site"}, {"sec-fetch-site": "same-site"}]:
        assert client.post("/api/objects/1/hide", headers=headers).status_code == 403
    assert client.get("/api/edits").json() == []
    assert client.post("/api/objects/1/hide", headers={"origin": served.url.rstrip("/")}).status_code == 200
    headers = client.get("/api/photos/1/image").headers
    assert (headers["cross-origin-resource-policy"], headers["cache-control"]) == ("same-origin", "no-store")
    assert "access-control-allow-origin" not in headers


def test_beyond_loopback_it_makes_a_token_and_needs_it(served):
    with serving("serve", served.db, "--host", "0.0.0.0") as server:
        address = urlsplit(server.url)
        token = address.query.removeprefix("token=")
        assert len(token) >= 32
        with httpx.Client(base_url=f"http://127.0.0.1:{address.port}", trust_env=False, timeout=60) as client:
            for path in ("/", "/api/objects", "/api/photos/1/image", "/?token=é", f"/?token={token[:-1]}"):
                assert client.get(path).status_code == 401
            assert client.post("/api/objects/1/hide").status_code == 401
            assert client.get("/api/objects", headers={"authorization": f"Bearer {token}"}).status_code == 200
            assert client.get(f"/%2Fphotos.example?token={token}").headers["location"] == "/photos.example"
            welcome = client.get(f"/?kind=part&token={token}")
            assert welcome.headers["location"] == "/?kind=part" and "HttpOnly" in welcome.headers["set-cookie"]
            assert client.get("/api/objects").status_code == 200
            assert client.post("/api/undo", headers={"origin": "http://photos.example"}).status_code == 403
    assert server.returncode == 0 and "not encrypted" in server.said


def test_a_weak_token_and_a_port_in_use_are_refused(served, db, folder):
    with pytest.raises(VisobjError, match="16 to 256"):
        listen("127.0.0.1", 0, "secret")
    port = urlsplit(served.url).port
    assert "already in use" in visobj("watch", db, folder, "--serve", "--port", port, code=1).stderr
    assert not db.exists()


def test_an_upload_past_the_limit_is_refused_and_none_is_kept(client, served, views):
    with socket.create_connection(("127.0.0.1", urlsplit(served.url).port)) as connection:  # at once, with no body sent
        connection.sendall(
            b"POST /api/find HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n" % (MAX_UPLOAD + 1)
        )
        assert connection.recv(99).startswith(b"HTTP/1.1 413")
    endless = client.post("/api/find", content=(bytes(2**20) for _ in range(65)))
    assert endless.status_code == 413 and "64 MB" in endless.json()["error"]

    def stored():
        return {path: path.stat().st_size for path in served.db.parent.rglob("*") if path.is_file()}

    client.post("/api/find?photo=1")
    before = stored()
    for path in ("/api/contains", "/api/find", "/search/contains", "/search/hits"):
        assert client.post(path, content=views[0].read_bytes()).status_code == 200
    assert stored() == before


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_the_server_of_a_watcher_ends_with_it(db, tmp_path, stop):
    with serving("watch", db, tmp_path, "--serve", start_new_session=True) as watcher:
        assert "No photos yet" in httpx.get(watcher.url, trust_env=False, timeout=60).text
        (os.killpg if stop == signal.SIGINT else os.kill)(watcher.pid, stop)  # Ctrl-C goes to the whole group
        assert watcher.wait(30) == (0 if stop == signal.SIGINT else -stop)

        def is_free():
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", urlsplit(watcher.url).port))

        until(is_free)
