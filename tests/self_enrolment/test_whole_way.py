"""From the invitation to the admission, with the real daemon and recogniser and drawn people."""

import os
import shlex
import signal
import sys
from contextlib import ExitStack, closing, contextmanager
from functools import cache
from itertools import chain

import pytest

from kiosk.bundle.state import pair
from kiosk_admin.demo.door import provision
from kiosk_admin.demo.synthetic import write_video
from kiosk_admin.demo.synthetic.enrolling import doorway_frames, enrolling_frames
from kiosk_admin.doors.keys import pairing_for
from kiosk_admin.doors.registry import add_door
from kiosk_admin.operations.invitations import list_invitations
from kiosk_admin.site.self_enrolment.invitations import DEFAULT_CONSENT_TEXT
from kiosk_admin.site.self_enrolment.queue import crops_of, list_waiting
from tests.support.bundles import files_holding
from tests.support.door import EVERY_PIN, RunningDoor, write_config
from tests.support.pipeline import walk_up
from tests.support.programs import json_lines, kiosk, wait_for
from tests.support.servers import sshd

pytestmark = pytest.mark.slow

SEEDS = {"Ada": 1, "Ben": 2, "Cleo": 3}
CARD = 12 << 16 | 34
JPEG = b"\xff\xd8\xff\xe0\x00\x10JFIF"
TABLES = {
    "board": EVERY_PIN,
    "door": {"unlock_seconds": 0.2},
    "recognition": {"simulated_reflection": 0.2},
}
enrolling = cache(lambda name: tuple(enrolling_frames(SEEDS[name])))


def door_playing(folder, *films):
    clip = write_video(folder / "doorway.mp4", chain(*films))
    return RunningDoor(write_config(folder / "door", clip, **TABLES))


@contextmanager
def screen_of(door):
    """Yields a function that waits until the screen shows a signal."""
    wait_for(door.config.socket_path("display").exists)
    with closing(door.client.displays()) as displays:
        yield lambda wanted: next(each for each in displays if each.signal == wanted)


@pytest.fixture(params=["ssh", "stick"])
def exchange(request, site, run, tmp_path, tmp_path_factory, monkeypatch):
    """Brings the door's check-in to the office, and a bundle to the door."""
    config, stick = write_config(tmp_path / "door"), tmp_path / "stick"

    def by_stick():
        stick.write_text(kiosk(config, "check-in").stdout)
        run(f"door check-in {stick}")
        assert not files_holding(JPEG, config.parent) and "/9j/4AAQ" not in stick.read_text()
        run(f"build --out {stick}")
        kiosk(config, "install", stick)

    with ExitStack() as stack:
        address = None
        if request.param == "ssh":
            address, ssh = stack.enter_context(sshd(tmp_path_factory.mktemp("sshd")))
            monkeypatch.setenv("KIOSK_SSH", ssh)
        command = shlex.join([sys.executable, "-m", "kiosk", "--config", str(config)])
        add_door(site, "front", address, command)
        pair(config.parent / "state", pairing_for(site, "front"))
        yield (lambda: run("push")) if address else by_stick


@pytest.mark.real_time
def test_people_enrol_by_card_typed_code_and_qr_code_and_get_in_once_approved(
    site, run, exchange, tmp_path
):
    for line in ("add Ada", "card add Ada 12:34", "invite Ada Ben Cleo"):
        run(line)
    codes = {each.name: each.code for each in list_invitations(site)}
    exchange()
    door = door_playing(
        tmp_path,
        *(doorway_frames(1.5), enrolling("Ada"), doorway_frames(2)),
        *(enrolling("Ben"), doorway_frames(5)),
        *(doorway_frames(1, codes["Cleo"]), doorway_frames(0.5), enrolling("Cleo")),
        *(doorway_frames(1.5, codes["Cleo"]), doorway_frames(0.5)),
    )
    with door, screen_of(door) as shown:
        shown("ready")
        for name, prove in (
            ("Ada", lambda: door.wires.present_card(CARD)),
            ("Ben", lambda: door.wires.type_keys(f"{codes['Ben']}#")),
            ("Cleo", lambda: None),
        ):
            prove()
            offer = shown("enrol_offer")
            assert (offer.person, offer.consent_text) == (name, DEFAULT_CONSENT_TEXT)
            shown("enrol_confirm")
            prove()
            shown("enrolled")
        assert door.process.wait(30) == 0
    assert [(e.kind, e.person) for e in door.events("granted", "denied", "enrolment")] == [
        ("granted", "Ada"),
        ("granted", "Ada"),
        *(("enrolment", name) for name in SEEDS),
    ]
    assert len(list((door.config.state_dir / "enrolments").iterdir())) == len(SEEDS)
    assert not files_holding(JPEG, door.folder)

    exchange()
    assert not list(door.config.state_dir.rglob("*.sealed*"))
    assert not site.value("SELECT count(*) FROM hands")
    waiting = {each.name: each for each in list_waiting(site)}
    assert {(name, each.source) for name, each in waiting.items()} == {
        (name, "door front") for name in SEEDS
    }
    assert crops_of(site, waiting["Ada"].id)[0].image.startswith(JPEG)
    run("approve --all")
    exchange()

    door = door_playing(tmp_path, *(walk_up(seed, 0, 4.6) for seed in SEEDS.values()))
    kiosk(door.config_path, "run")
    logged = json_lines(kiosk(door.config_path, "events", "--json"))
    assert [e["person"] for e in logged if e["reason"] == "hand" and e["kind"] == "granted"] == [
        *SEEDS
    ]
    assert "denied" not in [e["kind"] for e in logged]


@pytest.mark.parametrize("step", ["enrol_offer", "enrol_again", "enrol_confirm", "enrolled"])
@pytest.mark.real_time
def test_a_kill_at_any_step_leaves_nobody_enrolled_and_nothing_readable(site, run, tmp_path, step):
    for line in ("add Ada", "card add Ada 12:34", "invite Ada"):
        run(line)
    door = door_playing(tmp_path, doorway_frames(1), enrolling("Ada"), doorway_frames(3))
    provision(site, door.config.state_dir)
    with door, screen_of(door) as shown:
        shown("ready")
        door.wires.present_card(CARD)
        if step == "enrolled":
            shown("enrol_confirm")
            door.wires.present_card(CARD)
        shown(step)
        os.kill(door.status().recogniser_pid, signal.SIGKILL)
        door.kill()
    assert not files_holding(JPEG, door.folder)
    (tmp_path / "stick").write_text(kiosk(door.config_path, "check-in").stdout)
    run(f"door check-in {tmp_path / 'stick'}")
    assert len(list_waiting(site)) == (step == "enrolled")
    assert len(list_invitations(site)) == (step != "enrolled")
    assert not site.value("SELECT count(*) FROM hands")
