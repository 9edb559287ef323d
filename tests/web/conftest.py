import socket
from contextlib import ExitStack

import pytest
from argon2 import PasswordHasher
from argon2.profiles import CHEAPEST

from kiosk_admin.logins import passwords
from kiosk_admin.logins.store import Logins
from kiosk_admin.site.store import create_site
from kiosk_admin.web.app import Office
from kiosk_admin.web.server import running
from tests.support.pages import logged_in


class Clock:
    now = 1_900_000_000.0

    def __call__(self):
        return self.now


@pytest.fixture(autouse=True)
def quick_hashes(request, monkeypatch):
    if not request.node.get_closest_marker("slow"):
        monkeypatch.setattr(passwords, "_HASHER", PasswordHasher.from_parameters(CHEAPEST))


@pytest.fixture
def site(tmp_path):
    with create_site(tmp_path / "site", "Europe/Berlin") as site:
        yield site


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def serve(site):
    """Start a server, and return its address. By default no change gets a progress page."""
    with ExitStack() as stack:

        def serve(logins=None, patience_seconds=120):
            listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
            office = Office(logins or Logins(site.folder), patience_seconds=patience_seconds)
            stack.enter_context(running(office, listener))
            return f"http://127.0.0.1:{listener.getsockname()[1]}/"

        yield serve


@pytest.fixture
def url(serve):
    return serve()


@pytest.fixture
def admin(url, site):
    return logged_in(url, site.folder, "alex", "administrator")


@pytest.fixture
def receptionist(url, site):
    return logged_in(url, site.folder, "rita", "receptionist")
