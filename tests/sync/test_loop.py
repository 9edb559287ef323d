"""The sync loop with real daemons. The first test goes through a real sshd."""

import getpass
import os
import signal
import subprocess
import sys
from contextlib import ExitStack

import pytest

from kiosk.bundle.clock_check import confirmed_by_push
from kiosk.bundle.installed import load_installed
from kiosk_admin.doors.registry import find_door
from kiosk_admin.operations.fleet.status import door_statuses, is_syncing
from kiosk_admin.site.changes import lacking, last_changes
from kiosk_admin.site.people import get_person
from kiosk_admin.site.store import open_site
from kiosk_admin.sync.loop import syncing
from tests.bundle.check_ins import run
from tests.support.programs import admin, json_lines, wait_for
from tests.support.servers import sshd
from tests.sync.conftest import RemoteDoor

pytestmark = pytest.mark.slow


def status_of(site, name):
    return next(door for door in door_statuses(site) if door.name == name)


def faults_of(site, name):
    return {
        each.part: each.cause for each in status_of(site, name).concerns if each.level == "fault"
    }


def collected(site, name, column):
    query = f"SELECT {column} FROM door_events WHERE door_id = ? ORDER BY rowid"
    return site.column(query, find_door(site, name).id)


def wait_until_current(site, doors):
    """By the bundle in use, since a daemon does not say when it has loaded withdrawals alone."""

    def is_current(name):
        in_use = doors[name].status().bundle_number
        shown = status_of(site, name)
        return shown.lock and not shown.lacks and not lacking(last_changes(site), in_use, None)

    wait_for(lambda: all(map(is_current, doors)), 60)


def test_doors_keep_up_unaided_and_obey_the_office(tmp_path, site, monkeypatch):
    with ExitStack() as stack:
        (tmp_path / "sshd").mkdir()
        address, ssh = stack.enter_context(sshd(tmp_path / "sshd"))
        monkeypatch.setenv("KIOSK_SSH", ssh)
        east, west = (RemoteDoor(tmp_path / n, site, n, address) for n in ("east", "west"))
        doors = {"east": stack.enter_context(east), "west": stack.enter_context(west)}
        stack.enter_context(syncing(site.folder, print))
        wait_until_current(site, doors)
        assert confirmed_by_push(east.config.state_dir)

        assert east.answer_to_card("Ada") == ("granted", "card")
        wait_for(lambda: get_person(site, "Ada").id in collected(site, "east", "person_id"))

        (west.folder / "cut").touch()
        os.kill(west.link_pid(), signal.SIGKILL)
        wait_for(lambda: "No route to host" in faults_of(site, "west").get("contact", ""))
        run(site, "suspend Ada")
        admin(site.folder, "push", "east")  # at the same time as the loop's own
        wait_until_current(site, {"east": east})
        assert east.answer_to_card("Ada") == ("denied", "suspended")
        assert west.answer_to_card("Ada") == ("granted", "card")
        shown = json_lines(admin(site.folder, "status", "--json", exit_code=1))
        assert [(door["health"] == "silent", door["lacks"]) for door in shown] == [
            (False, []),
            (True, ["a suspension"]),
        ]
        assert "west: FAILED" in admin(site.folder, "lockdown", "--all", exit_code=1).stdout
        wait_for(lambda: status_of(site, "east").lock == "lockdown")

        (west.folder / "cut").unlink()
        wait_until_current(site, doors)
        assert west.answer_to_card("Ada") == ("denied", "suspended")
        assert not west.status().lockdown  # an order is not kept for later
        logged = [event.id for event in west.events()]
        wait_for(lambda: collected(site, "west", "event_id") == logged)

        assert "in lockdown" in admin(site.folder, "unlock", "east", exit_code=1).stdout
        run(site, "lockdown east --end\nunlock east --for 25s")
        wait_for(lambda: status_of(site, "east").unlocked_until)
        run(site, "unlock east --end")
        assert not east.status().unlocked
        actions = east.events("action")
        assert [event.reason for event in actions] == [
            *("lockdown", "unlock", "end_lockdown", "unlock", "end_unlock")
        ]
        assert all(event.user.endswith(f" via office: {getpass.getuser()}") for event in actions)

        west.stop()
        wait_for(lambda: "daemon" in faults_of(site, "west"))


def test_a_restored_site_grants_nothing_again_by_itself(tmp_path, site):
    passphrase = f"--passphrase-file {tmp_path / 'passphrase'}"
    (tmp_path / "passphrase").write_text("a passphrase for a test")
    with RemoteDoor(tmp_path / "front", site, "front") as door:
        run(site, f"set Ben --valid-until 2099-01-01\nbackup --out {tmp_path}/backup {passphrase}")
        run(site, "set Ben --valid-until 2001-01-01\npush")
        held = load_installed(door.config.state_dir).number
        admin(tmp_path / "restored", "restore", tmp_path / "backup", *passphrase.split())
        with open_site(tmp_path / "restored") as restored, syncing(restored.folder, print):
            wait_for(lambda: "restore" in faults_of(restored, "front").get("changes", ""))
            run(restored, "suspend Ada")
            ada = get_person(restored, "Ada").id
            wait_for(lambda: load_installed(door.config.state_dir).rules.people[ada].suspended)
            assert load_installed(door.config.state_dir).number == held

            run(restored, "push --grant-again")
            wait_for(lambda: "changes" not in faults_of(restored, "front"))
            assert load_installed(door.config.state_dir).number > held


def test_a_second_loop_waits_and_takes_over_from_one_that_is_killed(tmp_path, site):
    door, news = RemoteDoor(tmp_path / "front", site, "front"), []
    run(site, "push")
    command = [sys.executable, "-m", "kiosk_admin", "--site", site.folder, "sync"]
    with subprocess.Popen(command) as first:
        try:
            wait_for(lambda: "daemon" in faults_of(site, "front"))
            session = door.link_pid()
            with syncing(site.folder, news.append):
                wait_for(lambda: news)
                assert "Another sync is running" in news[0]
                assert door.commands().count("office-link") == 1
                first.kill()
                wait_for(lambda: door.commands().count("office-link") == 2)
                wait_for(lambda: not is_running(session))
        finally:
            first.kill()
    assert not is_syncing(site)
    assert door.commands().count("install") == 1  # neither had anything to send


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True).stdout
    return state.strip()[:1] not in (b"", b"Z")
