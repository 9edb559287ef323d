import json
import socket
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from kiosk.screen.server import MOST_VIEWERS
from tests.support.door import ScriptedDoor, rules_with
from tests.support.programs import kiosk, wait_for
from tests.support.screen import serving


@pytest.fixture(scope="module")
def door(tmp_path_factory):
    with ScriptedDoor(tmp_path_factory.mktemp("screen"), rules_with()) as door:
        yield door


@pytest.fixture(scope="module")
def port(door):
    with serving(door.config_path) as (url, _):
        assert urlsplit(url).hostname == "127.0.0.1"
        yield urlsplit(url).port


def ask(port, path="/", method="GET", **headers):
    connection = HTTPConnection("127.0.0.1", port, timeout=30)
    connection.request(method, path, headers=headers | {"Connection": "close"})
    return connection.getresponse()


@pytest.mark.parametrize("path", ["/", "/stream", "/screen.js"])
@pytest.mark.parametrize("host", ["door.example", "localhost.example", "127.0.0.1.example:80", ""])
def test_a_foreign_host_header_is_refused(port, path, host):
    assert ask(port, path, Host=host).status == 403


@pytest.mark.parametrize("host", ["localhost:9000", "127.0.0.1", "[::1]:80"])
def test_loopback_names_are_served_on_any_port_for_the_sake_of_tunnels(port, host):
    response = ask(port, Host=host)
    assert response.status == 200
    assert "default-src 'self'" in response.headers["Content-Security-Policy"]


@pytest.mark.parametrize("method", ["POST", "PUT", "DELETE"])
def test_the_page_is_read_only(port, method):
    assert {ask(port, path, method).status for path in ("/", "/stream", "/unlock")} == {405}


def test_only_the_pages_own_files_are_served(port):
    assert {ask(port, path).status for path in ("/../server.py", "/%2e%2e/server.py")} <= {403, 404}


def test_another_site_may_not_open_the_stream(port):
    assert ask(port, "/stream", **{"Sec-Fetch-Site": "cross-site"}).status == 403


def test_the_stream_carries_no_figures_and_no_reason(door, port):
    with ask(port, "/stream") as stream:
        views = (json.loads(line[5:]) for line in stream if line.startswith(b"data:"))
        next(view for view in views if view.get("mood") == "ready")
        door.show_hand(None, score=0.1234, reason="lamp not reflected", detail="rise 0.5")
        assert next(view for view in views if view["mood"] == "refused") == {
            "mood": "refused",
            "sign": "cross",
            "say": "not_recognised",
            "headline": "Not recognised",
            "note": "Take your hand away, and try again",
            "consent": "",
        }


def test_the_number_of_pages_is_limited_and_a_closed_one_frees_its_place(port):
    streams = [
        wait_for(lambda: (r := ask(port, "/stream")).status == 200 and r)
        for _ in range(MOST_VIEWERS)
    ]
    assert ask(port, "/stream").status == 503
    for stream in streams:
        stream.close()
    wait_for(lambda: ask(port, "/stream").status == 200)


def test_a_port_in_use_is_named(door):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        done = kiosk(door.config_path, "screen", "--port", port, exit_code=1)
    assert f"cannot listen on port {port}" in done.stderr
