import getpass
import grp
import os
import pwd
import shutil
import socket
import tempfile
import threading
import time
from contextlib import ExitStack, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from kiosk import control
from kiosk.access.rules import Door
from kiosk.control import Block, EndUnlock, Lockdown, PulseOutput, Unlock, sockets
from kiosk.door.api.server import MOST_CLIENTS
from kiosk.errors import KioskError
from kiosk.ipc.messages import encode_line
from tests.support.door import ADA_CARD, OPEN_LOBBY, ScriptedDoor, rules_with
from tests.support.programs import kiosk, missing, wait_for


def send(door, name, line):
    with sockets.connect(door.config.socket_path(name), 30) as connection:
        connection.sendall(line)
        return connection.makefile("rb").readline().decode()


def test_unlock_from_the_command_line_is_logged_with_its_user_and_the_light_follows(door):
    assert kiosk(door.config_path, "unlock").stdout == "Unlocked for 0.2 s.\n"
    assert door.wait_for_events(3, "action", "unlocked", "locked") == [
        ("action", "unlock"),
        ("unlocked", "command"),
        ("locked", "timeout"),
    ]
    assert door.events("action")[0].user.endswith(getpass.getuser())
    wait_for(lambda: [on for on, _ in door.wires.changes("green_light")] == [True, False])


def test_a_long_unlock_needs_a_lock_declared_for_continuous_duty(new_door):
    door = new_door(OPEN_LOBBY, name="lobby")
    door.trust_clock()
    door.start()
    assert "continuous_duty" in kiosk(door.config_path, "unlock", "--for", "2m", exit_code=1).stderr
    assert "continuous_duty" in wait_for(door.faults)["lock"]
    door.wait_for_events(1, "action")
    assert door.events("action")[0].detail.startswith("refused")
    assert door.relay_moves() == []


def test_an_unlock_until_a_time_can_be_ended_and_the_door_is_then_normal(new_door):
    door = new_door(continuous_duty=True)
    door.trust_clock()
    door.start()
    until = datetime.now(UTC).replace(microsecond=0) + timedelta(hours=2)
    for wrong in (until - timedelta(hours=3), until + timedelta(days=1)):
        with pytest.raises(KioskError, match="within the next 24 hours"):
            door.client.act(Unlock(wrong))
    kiosk(door.config_path, "unlock", "--until", until.isoformat())
    assert door.status().unlocked_until == until
    door.client.act(EndUnlock())
    assert door.relay_moves() == [True, False]
    door.show_hand("ada")
    assert door.wait_for_events(1, "granted", "denied") == [("granted", "hand")]


def test_an_untrusted_clock_keeps_no_opening_hours_and_no_unlock_until(new_door):
    door = new_door(None, name="lobby", continuous_duty=True)
    door.install(OPEN_LOBBY, built_at=time.time() + 3600)
    with pytest.raises(KioskError, match="not trusted"):
        door.start().client.act(Unlock(datetime.now(UTC) + timedelta(minutes=5)))
    assert door.relay_moves() == []


def test_opening_hours_ended_early_stay_ended_over_a_restart_until_the_next_window(new_door):
    door = new_door(OPEN_LOBBY, name="lobby", continuous_duty=True)
    door.trust_clock()
    door.start()
    wait_for(lambda: door.wires.output("green_light"))
    door.client.act(EndUnlock())
    door.kill()
    status = door.start().status()
    assert (status.unlocked, status.lockdown) == (False, False)
    door.install(rules_with(doors={"lobby": Door()}))
    wait_for(lambda: not any((door.config.state_dir / "overrides").iterdir()))
    door.install(OPEN_LOBBY)
    wait_for(lambda: door.status().unlocked_by == "opening_hours")
    assert door.relay_moves() == [True, False, True]


def test_hours_that_never_close_can_be_resumed_after_they_were_ended(new_door):
    door = new_door(OPEN_LOBBY, name="lobby", continuous_duty=True)
    door.trust_clock()
    door.start()
    wait_for(lambda: door.status().unlocked)
    with pytest.raises(KioskError, match="no opening hours were ended"):
        door.client.act(control.ResumeHours())
    assert "kiosk unlock --resume" in door.client.act(EndUnlock())
    kiosk(door.config_path, "unlock", "--resume")
    assert door.relay_moves() == [True, False, True]


def test_a_lockdown_survives_a_kill_and_leaves_only_the_way_out(door):
    kiosk(door.config_path, "lockdown")
    door.kill()
    assert door.start().status().display.signal == "lockdown"
    door.show_hand("ada")
    door.wires.present_card(ADA_CARD)
    for action in (Unlock(), Unlock(seconds=5), PulseOutput("relay")):
        with pytest.raises(KioskError, match="in lockdown"):
            door.client.act(action)
    assert door.wait_for_events(2, "granted", "denied") == [("denied", "lockdown")] * 2
    door.press_exit_button()
    door.wait_for_events(1, "locked")
    door.set_input("fire", True)
    door.set_input("fire", False)
    door.client.act(Lockdown(False))
    door.show_hand("ada")
    unlocks = door.wait_for_events(3, "unlocked")
    assert [reason for _, reason in unlocks] == ["exit_button", "fire", "hand"]


def test_a_block_shuts_out_one_person_across_restarts_and_bundles(door):
    assert kiosk(door.config_path, "block", "ADA").stdout == "Ada is blocked at this door.\n"
    with pytest.raises(KioskError, match="nobody named 'Adda'"):
        door.client.act(Block("Adda"))
    door.wait_for_events(2, "action")
    door.kill()
    door.install(rules_with())
    assert door.start().status().blocked == ("Ada",)
    door.wires.present_card(ADA_CARD)
    door.wait_for_events(1, "denied")
    door.say(door.verdict("ada"), door.verdict("bob"))
    door.wait_for_events(1, "granted")
    door.client.act(Block("Ada", on=False))
    door.show_hand("ada")
    assert door.wait_for_events(4, "granted", "denied") == [
        *[("denied", "blocked")] * 2,
        *[("granted", "hand")] * 2,
    ]
    assert "Ad" not in door.output()


def test_a_name_typed_in_another_code_matches_no_events(door):
    done = kiosk(door.config_path, "events", "--person", os.fsdecode(b"Zo\xeb"))
    assert done.stderr == "No events match.\n"


def test_a_wiring_test_pulses_one_output_alone(door):
    wait_for(lambda: door.wires.output("amber_light"))
    door.client.act(PulseOutput("lamp", 0.2))
    wait_for(lambda: len(door.wires.changes("amber_light")) == 3)
    assert [on for on, _ in door.wires.changes("lamp")] == [True, False]
    assert door.relay_moves() == []


def test_the_look_socket_never_acts_and_bad_requests_harm_nothing(door):
    door.wait_for_events(1, "started")
    for request in (Unlock(), Lockdown(True), control.Follow(credentials=True)):
        assert "only for looking" in send(door, "look", encode_line(request))
    for line in (
        *(b"\n", b"\xff\xfe\n", b"[" * 4000 + b"\n", b"x" * 5000 + b"\n", b'{"type":"Open"}\n'),
        b'{"type":"Unlock"}\n',
        b'{"type":"Unlock","asked_at":1e300}\n',
        b'{"type":"Unlock","seconds":-1}\n',
        b'{"type":"Unlock","until":"2027-01-01T00:00:00"}\n',
        b'{"type":"Unlock","second":30}\n',
        b'{"type":"AskEvents","query":{"after_id":99999999999999999999999}}\n',
    ):
        assert '"Refused"' in send(door, "act", line), line
    assert (door.relay_moves(), door.faults()) == ([], {})


def test_clients_that_stop_reading_are_dropped_and_crowd_out_no_action(door):
    with ExitStack() as stack:
        path = door.config.socket_path("look")
        idle = [stack.enter_context(sockets.connect(path, 30)) for _ in range(MOST_CLIENTS)]
        idle[0].sendall(encode_line(control.Follow()))
        with pytest.raises(KioskError):
            door.status()
        door.client.act(Unlock())
        for client in idle[1:]:
            client.close()
        for _ in range(30):
            door.say(*(door.verdict(None, usable_hand=False, detail="x" * 400) for _ in range(50)))
        wait_for(lambda: door.relay_moves() == [True, False])
        door.wait_for_events(1500, "denied")
        assert 0 < idle[0].makefile("rb").read().count(b'"denied"') < 1500


def test_sockets_work_in_a_deep_folder_and_come_back_when_deleted(tmp_path):
    with ScriptedDoor(tmp_path / ("deep " * 30), rules_with()) as door:
        path = door.config.socket_path("act")
        assert path.stat().st_mode & 0o777 == 0o600
        path.unlink()
        wait_for(path.exists)
        assert door.client.act(Unlock())


@pytest.mark.slow
def test_a_door_stops_cleanly_while_clients_are_connecting(new_door):
    door = new_door()
    path = door.config.socket_path("look")

    def knock(process):
        while process.poll() is None:
            with suppress(OSError):
                sockets.connect(path, 0.05).close()
            time.sleep(0.0003)  # the danger is to a door that was waiting for the next client

    for _ in range(15):
        knocking = threading.Thread(target=knock, args=[door.start().process])
        knocking.start()
        door.stop()
        knocking.join()


def test_commands_say_when_the_door_is_stopped_or_already_running(door):
    assert "already running" in kiosk(door.config_path, "run", exit_code=1).stderr
    door.stop()
    assert "not running" in kiosk(door.config_path, "lockdown", exit_code=1).stderr
    assert "17:30" in kiosk(door.config_path, "unlock", "--until", "25:00", exit_code=2).stderr


def as_user(uid, gid, work):
    """The text that `work` returns or raises, in a child with no other rights."""
    ours, theirs = socket.socketpair()
    if not (child := os.fork()):
        try:
            os.setgroups([]), os.setgid(gid), os.setuid(uid)
            theirs.sendall(str(work()).encode())
        except Exception as error:
            theirs.sendall(repr(error).encode())
        finally:
            os._exit(0)
    theirs.close()
    os.waitpid(child, 0)
    with ours:
        return ours.recv(1 << 16).decode()


@pytest.mark.slow
def test_the_sockets_groups_decide_who_may_look_and_who_may_act(new_door, request):
    if os.geteuid():
        missing("root")
    sockets = Path(tempfile.mkdtemp())
    request.addfinalizer(lambda: shutil.rmtree(sockets))
    sockets.chmod(0o755)
    look, act, other = [group for group in grp.getgrall() if group.gr_gid][:3]
    top = {"socket_dir": str(sockets)}
    door = new_door(top=top, look_group=look.gr_name, act_group=act.gr_name).start()
    nobody = pwd.getpwnam("nobody").pw_uid

    def unlock():
        return door.client.act(Unlock())

    assert "may not open" in as_user(nobody, other.gr_gid, door.status)
    assert "may not open" in as_user(nobody, look.gr_gid, unlock)
    assert "started" in as_user(nobody, look.gr_gid, door.events)
    assert door.relay_moves() == []
    assert "Unlocked" in as_user(nobody, act.gr_gid, unlock)
    door.wait_for_events(1, "action")
    assert door.events("action")[0].user.endswith("nobody")
