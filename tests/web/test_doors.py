import re
import signal
import subprocess
import sys

import pytest

from kiosk_admin.doors.registry import add_door
from kiosk_admin.doors.ssh import SSH_VARIABLE
from kiosk_admin.operations.fleet.status import ask_doors
from tests.support.pages import Browser


@pytest.fixture
def dead_door(site, monkeypatch):
    monkeypatch.setenv(SSH_VARIABLE, "false")
    add_door(site, "<i>front</i>", "simulated")
    ask_doors(site)


def test_a_silent_door_is_shown_and_a_lockdown_that_missed_it_is_no_success(admin, dead_door):
    page = admin.get("/doors")
    assert "<i>front</i> Not answering" in page.text
    page = admin.submit(page, "/doors/order/lockdown")
    assert page.status == 422
    assert "<i>front</i> did not obey" in page.text
    assert "Locked down" not in page.text


def test_a_receptionist_sees_the_doors_and_is_offered_no_orders(receptionist, dead_door):
    page = receptionist.get("/doors")
    assert "Not answering" in page.text
    assert list(page.forms) == ["/logout"]


@pytest.mark.slow
def test_serve_prints_a_first_link_that_works_and_stops_cleanly(site):
    command = [sys.executable, "-m", "kiosk_admin", "--site", site.folder, "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            printed = server.stdout.readline() + server.stdout.readline()
            url, link = re.search(r"(http://127.0.0.1:\d+)(/welcome/\S+)", printed).groups()
            assert "first administrator" in Browser(f"{url}/").get(link).text
        finally:
            server.send_signal(signal.SIGTERM)
            server.communicate()
    assert server.returncode == 0
