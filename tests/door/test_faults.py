"""Each fault is logged once, leaves the way out working, and ends when its cause does."""

import os
import resource
import signal
import sqlite3
import subprocess
import time
from contextlib import closing, suppress
from datetime import UTC, datetime
from pathlib import Path

import pytest

from kiosk.control import Block, Lockdown, Unlock
from kiosk.diagnostics.check_in import gather_check_in
from kiosk.diagnostics.events.lookups import read_summary
from kiosk.door.clock import kernel_is_synchronised
from kiosk.errors import KioskError
from kiosk.events.log import EventLog, log_path
from kiosk.events.record import Event, EventQuery
from kiosk.ipc.messages import Trouble, encode_line
from tests.support.door import (
    ADA_CARD,
    CAROL,
    CAROL_PIN,
    SALT,
    ScriptedDoor,
    rules_with,
    write_config,
)
from tests.support.programs import kiosk, missing, require, wait_for

TROUBLE = ("fault", "recovered")


def assert_the_way_out_works(door):
    moves = door.relay_moves()
    door.wires.set_input("exit_button", True)
    wait_for(lambda: door.relay_moves() == [*moves, True, False])
    door.wires.set_input("exit_button", False)
    door.wires.set_input("fire", True)
    wait_for(lambda: door.wires.output("relay"))
    door.wires.set_input("fire", False)
    wait_for(lambda: not door.wires.output("relay"))


def assert_came_and_went_once(door, part):
    wait_for(lambda: not door.faults())
    assert door.wait_for_events(2, *TROUBLE) == [("fault", part), ("recovered", part)]
    granted = len(door.events("granted"))
    door.show_hand("ada")
    door.wait_for_events(granted + 1, "granted")


def test_with_no_bundle_the_door_is_out_of_order_until_one_comes(new_door):
    door = new_door(None).start()
    assert door.status().display.signal == "out_of_order"
    door.show_hand("ada")
    door.wait_for_events(1, "denied")
    assert_the_way_out_works(door)
    door.install(rules_with())
    assert_came_and_went_once(door, "bundle")


def test_a_damaged_bundle_admits_nobody_though_both_processes_report_it_once(door):
    whole = door.rules_path.read_bytes()
    door.rules_path.write_bytes(whole.replace(b"Bob", b"Rob"))
    door.say(Trouble("bundle", "damaged"))
    wait_for(lambda: "checksum" in door.faults().get("bundle", ""))
    door.show_hand("ada")
    door.wires.present_card(ADA_CARD)
    door.wait_for_events(2, "denied")
    assert door.relay_moves() == []
    assert_the_way_out_works(door)
    door.rules_path.write_bytes(whole)
    door.say(Trouble("bundle", None))
    assert_came_and_went_once(door, "bundle")


@pytest.mark.parametrize("damage", ["overrides", "overrides/v2-from-the-future"])
def test_state_that_cannot_be_understood_is_a_lockdown(new_door, damage):
    door = new_door()
    (path := door.config.state_dir / damage).parent.mkdir(exist_ok=True)
    path.write_bytes(b"\0" * 20)
    assert door.start().status().lockdown
    with pytest.raises(KioskError, match="so the door is in lockdown"):
        door.client.act(Lockdown(False))
    assert "could not be stored" in door.client.act(Block("Bob"))
    assert_the_way_out_works(door)
    path.unlink()
    assert_came_and_went_once(door, "state")
    assert door.status().blocked == ("Bob",)


@pytest.mark.slow
def test_an_absent_camera_is_tried_in_new_processes_while_cards_work(new_door):
    door = new_door()
    (door.folder / "last_words").write_bytes(encode_line(Trouble("camera", "no such camera")))
    door.start()
    wait_for(lambda: door.status().recogniser_restarts >= 3)
    assert door.faults() == {"camera": "no such camera"}
    assert door.status().display.signal == "out_of_order"
    assert_the_way_out_works(door)
    door.wires.present_card(ADA_CARD)
    door.wait_for_events(1, "granted")
    (door.folder / "last_words").unlink()
    assert_came_and_went_once(door, "camera")


def test_a_recogniser_that_keeps_crashing_on_a_video_file_ends_the_run(tmp_path):
    (tmp_path / "cv2.py").write_text("import os; os._exit(139)")
    crashing = os.environ | {"PYTHONPATH": str(tmp_path)}
    done = kiosk(write_config(tmp_path, "clip.mp4"), "run", exit_code=1, env=crashing)
    assert "failed 3 times on this video file" in done.stderr


@pytest.mark.slow
@pytest.mark.parametrize("mishap", [signal.SIGKILL, signal.SIGSTOP, b"nonsense\n"])
def test_a_recogniser_that_dies_hangs_or_babbles_is_replaced(door, mishap):
    first = door.status().recogniser_pid
    door.client.act(Unlock())
    if isinstance(mishap, bytes):
        door.say(mishap)
    else:
        os.kill(first, mishap)
    wait_for(lambda: door.relay_moves() == [True, False])
    assert_the_way_out_works(door)
    wait_for(lambda: door.status().recogniser_pid not in (first, None))
    assert_came_and_went_once(door, "recogniser")
    with pytest.raises(ProcessLookupError):
        os.kill(first, 0)


@pytest.mark.parametrize("harm", ["overwritten", "deleted", "torn in the middle"])
def test_a_corrupt_log_is_set_aside_and_a_new_one_begun(new_door, harm):
    door = new_door()
    path = log_path(door.config.state_dir)
    with closing(EventLog(door.config.state_dir, 10_000)) as log:
        log.append([Event(time=datetime.now(UTC), kind="locked", detail="x" * 200)] * 1000)
    if harm == "overwritten":
        path.write_bytes(b"not a database" * 1000)
    door.start()
    if harm == "deleted":
        wait_for(lambda: door.status().log_id)
        path.unlink()
    elif harm != "overwritten":
        with path.open("r+b") as file:
            file.seek(20 * 4096)
            file.write(b"\xff" * 8192)
        with pytest.raises(KioskError, match="malformed"):
            door.events()
    wait_for(lambda: door.status().log_id not in (log.id, None))
    assert_came_and_went_once(door, "log")
    assert path.with_suffix(".damaged").exists() == (harm != "deleted")


def test_events_wait_in_memory_while_writes_fail_and_are_stored_in_order(door):
    door.wait_for_events(1, "bundle")
    limits = resource.prlimit(door.process.pid, resource.RLIMIT_FSIZE, (11_000, -1))
    assert_the_way_out_works(door)
    wait_for(lambda: "log" in door.faults())
    wait_for(lambda: "unlocked fire" in door.output())
    resource.prlimit(door.process.pid, resource.RLIMIT_FSIZE, limits)
    assert_came_and_went_once(door, "log")
    assert [event.reason for event in door.events("unlocked")[:2]] == ["exit_button", "fire"]


def test_a_disk_and_a_journal_that_hang_delay_no_relock(new_door):
    door = new_door()
    door.start(stdout=subprocess.PIPE)  # and nobody reads it
    door.say(*(door.verdict(None, usable_hand=False, detail="x" * 400) for _ in range(200)))
    door.wait_for_events(200, "denied")
    door.rules_path.unlink()
    os.mkfifo(door.rules_path)  # opening it waits for ever
    with door.process.stdout, closing(sqlite3.connect(log_path(door.config.state_dir))) as database:
        database.execute("BEGIN EXCLUSIVE")
        time.sleep(0.6)
        stored = door.status().last_event_id
        assert_the_way_out_works(door)
        assert door.status().last_event_id == stored


@pytest.fixture
def small_disk(tmp_path):
    if os.geteuid():
        missing("root")
    (disk := tmp_path / "door/state").mkdir(parents=True)
    subprocess.run([require("mount"), "-t", "tmpfs", "-o", "size=1m", "disk", disk], check=True)
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


@pytest.mark.slow
@pytest.mark.parametrize("trouble", ["full", "read-only"])
def test_a_door_starts_and_admits_on_a_disk_that_takes_no_writes(small_disk, trouble):
    rules = rules_with({"carol": CAROL}, pin_salt=SALT)
    door = ScriptedDoor(small_disk.parent, rules, top={"socket_dir": "run"})
    door.start().stop()
    if trouble == "full":
        with suppress(OSError):
            (small_disk / "ballast").write_bytes(bytes(1 << 20))
    else:
        subprocess.run(["mount", "-o", "remount,ro", small_disk], check=True)
    assert door.events()[-1].kind == "stopped"
    with door:
        wait_for(lambda: "log" in door.faults())
        assert door.events()[-1].kind == "stopped"
        concerns = gather_check_in(door.config_path, None, None).concerns
        assert any(each.part == "disk" and trouble in each.cause for each in concerns)
        assert "log" in [e.reason for e in read_summary(door.config, EventQuery()).open_faults]
        door.show_hand("ada")
        wait_for(lambda: door.relay_moves() == [True, False])
        if trouble == "full":
            door.wires.type_keys("000000#")
            wait_for(lambda: "wrong_pin" in door.output())
            assert len(list(small_disk.glob("spent-pin-try-*"))) == 1
            door.wires.type_keys(f"{CAROL_PIN}#")
        else:  # nothing says how many tries were spent before this start
            door.wires.type_keys(f"{CAROL_PIN}#")
            wait_for(lambda: "too_many_pins" in door.output())
            door.wires.present_card(ADA_CARD)
        wait_for(lambda: door.relay_moves() == [True, False] * 2)
        assert ("could not be stored" in door.client.act(Lockdown(True))) == (trouble != "full")
        assert_the_way_out_works(door)
        subprocess.run(["mount", "-o", "remount,rw,size=4m", small_disk], check=True)
        wait_for(lambda: not door.faults())
        second = "pin" if trouble == "full" else "card"
        assert door.wait_for_events(2, "granted") == [("granted", "hand"), ("granted", second)]
        assert [event.reason for event in door.events("fault")].count("log") == 1
        door.kill()
        assert door.start().status().lockdown


@pytest.mark.slow
@pytest.mark.parametrize("jump", ["+3650d", "-3650d"])
def test_a_jump_of_the_clock_is_logged_and_moves_no_relock_and_prunes_nothing(new_door, jump):
    library = next(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"), None)
    # The board lets its inputs settle with time.sleep, which fails under Debian's libfaketime.
    inputs = ("exit_button_pin", "contact_pin", "fire_pin", "tamper_pin")
    door = new_door(board=dict.fromkeys(inputs))
    (offset := door.folder / "offset").write_text("+0")
    door.environment = {
        "LD_PRELOAD": str(library or missing("libfaketime")),
        "FAKETIME_TIMESTAMP_FILE": str(offset),
        "FAKETIME_CACHE_DURATION": "1",
        "FAKETIME_FORCE_MONOTONIC_FIX": "0",  # with it, threads that wait for the GIL spin
        "FAKETIME_DONT_FAKE_MONOTONIC": "1",
        "NO_FAKE_STAT": "1",
    }
    door.trust_clock()
    door.start()
    asked_at = time.monotonic()
    door.client.act(Unlock(seconds=3))

    def set_clock(text):
        (door.folder / "next").write_text(text)
        (door.folder / "next").replace(offset)

    set_clock(jump)
    wait_for(lambda: door.relay_moves() == [True, False])
    assert door.wires.changes("relay")[1][1] - asked_at >= 3
    wait_for(lambda: ("clock", "jumped") in door.wait_for_events(1, "clock"))
    if not kernel_is_synchronised():  # or NTP would vouch for the new time
        assert not door.status().clock_trusted
    set_clock("+0")
    wait_for(lambda: door.status().clock_trusted)
    wait_for(lambda: door.wait_for_events(1, "clock").count(("clock", "jumped")) == 2)
    assert door.events()[0].kind == "started"
