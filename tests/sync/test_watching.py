"""Health, alerts and retries. The doors here are shell commands that print a report."""

import json
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, HTTPServer

import click
import pytest
from click.testing import CliRunner

from kiosk.bundle.check_in import Concern, LiveReport
from kiosk.bundle.records import encode_record
from kiosk.errors import KioskError
from kiosk_admin.cli.main import app
from kiosk_admin.demo.live_doors import LOCAL_SHELL
from kiosk_admin.doors.keys import pairing_for
from kiosk_admin.doors.registry import add_door
from kiosk_admin.operations.fleet.locks import order_doors
from kiosk_admin.operations.fleet.push import Result
from kiosk_admin.operations.fleet.status import ask_doors, door_statuses
from kiosk_admin.operations.fleet.webhook import Alert, send_alert, set_webhook
from kiosk_admin.operations.logs.events import EventFilter, all_events
from kiosk_admin.site.changes import last_changes
from kiosk_admin.site.store import create_site
from kiosk_admin.sync import sending
from kiosk_admin.sync.loop import Loop, syncing
from kiosk_admin.sync.sending import Tries
from tests.bundle.check_ins import run
from tests.support.programs import wait_for

DEAD_CAMERA = Concern("camera", "it is <unplugged>", "plug it in")


@pytest.fixture
def site(tmp_path, monkeypatch):
    monkeypatch.setenv("KIOSK_SSH", LOCAL_SHELL)
    with create_site(tmp_path / "site") as site:
        yield site


@pytest.fixture
def say(tmp_path, site):
    """Adds a door that has every change, and gives a way to make it report."""
    lines = tmp_path / "lines"
    script = f"case $1 in --once) exec tail -1 {lines};; *) exec tail -fn1 {lines};; esac"
    (tmp_path / "kiosk").write_text(f"shift\n{script}\n")
    add_door(site, "front", "here", f"sh {tmp_path / 'kiosk'}")
    site.set_setting("bundle_number", 7)
    site.db.execute("UPDATE doors SET bundle_number = 7")
    usual = {
        "site_id": site.id,
        "door_name": "front",
        "key_id": pairing_for(site, "front").key_id,
        "installed": 7,
        "clock_ahead_seconds": None,
        "configuration": {},
        "lock": "locked",
    }

    def say(**fields):
        with lines.open("ab") as file:
            file.write(encode_record(LiveReport(**usual | fields)))

    return say


@pytest.fixture
def hook():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.bodies.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(server.status)
            self.send_header("Location", "/elsewhere")
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.bodies, server.status = [], 204
        server.url = f"http://127.0.0.1:{server.server_port}/hook"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def exit_code_of_status(site):
    words = ["--site", str(site.folder), "status"]
    return CliRunner().invoke(app, words, catch_exceptions=False).exit_code


def test_status_is_content_with_no_doors_or_one_that_takes_a_stick(site):
    assert exit_code_of_status(site) == 0
    add_door(site, "shed")
    assert exit_code_of_status(site) == 0


@pytest.mark.parametrize(
    ("fields", "health", "exit_code"),
    [
        ({}, "ok", 0),
        ({"concerns": [Concern("clock", "untrusted", "", "warning")]}, "warning", 0),
        ({"concerns": [DEAD_CAMERA]}, "fault", 1),
        ({"door_name": "back"}, "fault", 1),
        ({"site_id": "another"}, "fault", 1),
        ({"installed": -1}, "silent", 1),
        ({"unlocked_until": "9999-12-31T23:59:00-12:00"}, "fault", 1),
    ],
)
def test_status_asks_the_doors_when_no_sync_runs(site, say, fields, health, exit_code):
    say(**fields)
    assert exit_code_of_status(site) == exit_code
    assert door_statuses(site)[0].health == health


def test_trouble_keeps_its_first_time_while_its_cause_changes(site, say):
    say(concerns=[DEAD_CAMERA])
    ask_doors(site)
    site.db.execute("UPDATE doors SET health = json_set(health, '$.trouble_since', 1e9)")
    say(installed=-1)
    ask_doors(site)
    assert door_statuses(site)[0].overdue


def test_old_good_news_counts_as_silence(site, say):
    say()
    ask_doors(site)
    site.db.execute("UPDATE doors SET heard_at = heard_at - 301")
    assert [(door.health, door.overdue) for door in door_statuses(site)] == [("silent", True)]


def test_consent_that_runs_out_is_a_change_for_the_doors_once(site):
    run(site, "add Ada")
    site.db.execute("UPDATE people SET consent_until = '2001-01-02'")
    for number, checked in ((1, "2001-01-02"), (2, "2001-01-03")):
        site.set_setting("bundle_number", number)
        site.set_setting("consent_checked", checked)
        with closing(Loop(site.folder, print)) as loop:
            loop.step()
        assert last_changes(site)["hands"] == 1


def test_the_webhook_hears_once_of_long_trouble_and_once_of_its_end(site, say, hook):
    now, news = [2e9], []

    def step_until(loop, condition):
        wait_for(lambda: loop.step() or condition())
        for _ in range(5):
            loop.step()

    def is_alerted():
        return site.value("SELECT health ->> 'alerted' FROM doors")

    set_webhook(site, hook.url)
    say(concerns=[DEAD_CAMERA])
    with closing(Loop(site.folder, news.append, lambda: now[0])) as loop:
        step_until(loop, lambda: door_statuses(site)[0].health == "fault")
        now[0] += 299
        step_until(loop, lambda: True)
        assert hook.bodies == []
        now[0], hook.status = now[0] + 1, 500
        step_until(loop, lambda: "status 500" in news[-1])
        now[0], hook.status = now[0] + 60, 204
        step_until(loop, is_alerted)
    with closing(Loop(site.folder, news.append, lambda: now[0])) as loop:  # as after a restart
        news.clear()
        step_until(loop, lambda: news)
        say()
        step_until(loop, lambda: not is_alerted())
    assert [body["event"] for body in hook.bodies] == ["trouble", "trouble", "recovered"]
    assert hook.bodies[1]["faults"] == ["camera: it is <unplugged>"]
    assert hook.bodies[1]["text"] == "Door front needs attention: camera: it is &lt;unplugged&gt;"


def test_sync_goes_on_when_its_output_is_closed(site, say):
    def tell(text):
        told.append(text)
        raise BrokenPipeError

    told = []
    say()
    with syncing(site.folder, tell):
        wait_for(lambda: told)
        say(concerns=[DEAD_CAMERA])
        wait_for(lambda: door_statuses(site)[0].health == "fault", 10)


def test_an_event_belongs_to_the_door_that_sent_it_whatever_it_says(site, say):
    event = {"id": 1, "time": "2031-05-30T09:00:00Z", "kind": "opened", "door": ["back"]}
    say(log_id="log", events=[event])
    ask_doors(site)
    assert [each.door for each in all_events(site, EventFilter())] == ["front"]


def test_a_redirect_is_not_taken_for_a_delivery(hook):
    hook.status = 302
    with pytest.raises(KioskError, match="status 302"):
        send_alert(hook.url, Alert(event="test"))


@pytest.mark.parametrize("url", ["", "example.invalid", "ftp://a.invalid", "http://a.invalid:x"])
def test_a_webhook_must_be_a_web_address(site, url):
    with pytest.raises(KioskError, match="not a web address"):
        set_webhook(site, url)


def test_a_door_that_floods_the_office_is_hung_up_on(site):
    add_door(site, "front", "here", "cat /dev/zero #")
    with closing(Loop(site.folder, print)) as loop:
        wait_for(lambda: loop.step() or door_statuses(site)[0].health == "silent")
    assert "line of over 4 MB" in door_statuses(site)[0].concerns[0].cause


def test_an_order_names_its_doors_and_passes_a_name_as_text(site):
    add_door(site, "front", "here", "printf '[%s]'")
    with pytest.raises(click.BadParameter, match="--all"):
        run(site, "unlock")
    (outcome,) = order_doors(site, None, "unlock", "O'Neil; $HOME", 90)
    assert outcome.text == "[unlock][--via=office: O'Neil; $HOME][--for=90s]"
    with pytest.raises(KioskError, match="24 hours"):
        order_doors(site, None, "unlock", "Ada", -5)


def test_a_refused_change_is_retried_ever_more_slowly_and_a_new_one_at_once():
    tries, began = Tries(longest_wait=30), []
    for now in range(1, 120):
        tries.finished()
        if tries.is_due(True, reason := "old" if now < 100 else "new", now):
            tries.begin(reason).set_result("refused")
            began.append(now)
    assert began == [1, 7, 18, 39, 70, 100, 106, 117]


def test_sync_tells_of_a_pushs_warning_when_it_is_new(site, monkeypatch):
    news = []
    sender = sending.Sender(site.folder, news.append, 0)
    for warnings in ["no name"], ["no name", "slow clock"], [], ["no name"]:
        result = Result(door="front", bundle=7, warnings=warnings)
        monkeypatch.setattr(sending, "push", lambda *_, result=result, **__: [result])
        assert list(sender._push_results(site, [])) == [("front", None)]
    told = [text.removeprefix("front: warning: ") for text in news if "warning" in text]
    assert told == ["no name", "slow clock", "no name"]
