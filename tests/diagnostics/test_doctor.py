"""Each fault is set up, and `kiosk doctor` must name it, with a remedy, and name no other."""

import json
import os
import shlex
import subprocess
import sys
from datetime import UTC, date, datetime

import cv2
import pytest

from kiosk.bundle.clock_check import compare_with_office
from kiosk.config import load_config
from kiosk.diagnostics.camera.probe import list_nodes
from kiosk.diagnostics.checks.doctor import probe
from kiosk.diagnostics.checks.stopped_door import check_state
from kiosk.door.stored.overrides import Overrides, save_overrides
from kiosk.events.log import EventLog
from kiosk.events.record import Event
from kiosk.ipc.messages import Trouble, encode_line
from kiosk_admin.demo.synthetic import draw_hand, draw_room, write_video
from tests.support.door import RunningDoor, ScriptedDoor, person, rules_with, write_config
from tests.support.programs import freeze, kiosk, missing, require, wait_for
from tests.support.site import enrolled_site, install_site

slow = pytest.mark.slow
STOPPED = {"daemon": ("not running", "systemctl start kiosk")}
BUSY_PICAMERA2 = """
class Picamera2:
    global_camera_info = staticmethod(lambda: [{"Model": "imx708"}])
    def __init__(self):
        busy = RuntimeError("Failed to acquire camera: Device or resource busy")
        raise RuntimeError("Camera __init__ sequence did not complete.") from busy
"""
# It cannot request a line, so a doctor that tried to would fail.
GPIOD_ON_A_FILE = """
from contextlib import contextmanager
from types import SimpleNamespace as Record

@contextmanager
def Chip(path):
    with open(path, "r+b"):
        yield Record(
            get_info=lambda: Record(label="pinctrl-rp1", num_lines=54),
            get_line_info=lambda pin: Record(used=True, consumer="gpioset"),
        )
"""


def film(path, frame, count=12):
    return write_video(path, [frame] * count, rate=10)


def hand():
    return draw_hand(1, background=draw_room((640, 480)))


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    return enrolled_site(tmp_path_factory.mktemp("doctor") / "site")


@pytest.fixture
def config(tmp_path, site):
    """A stopped door with nothing else wrong."""
    install_site(site, tmp_path / "state")
    return write_config(tmp_path, film(tmp_path / "clip.mp4", hand()))


def examined(config, before=(), exit_code=1, **environment):
    command = [*before, sys.executable, "-m", "kiosk", "--config", config, "doctor", "--json"]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)
    assert (done.returncode, "Traceback" in done.stderr) == (exit_code, False), done
    result = json.loads(done.stdout)
    assert result["healthy"] == (exit_code == 0)
    return result["findings"]


def assert_named(findings, level="fault", **expected):
    """`expected` has words of the cause, and of the remedy, for each part that is at fault."""
    found = {each["part"]: each for each in findings if each["level"] == level}
    assert found.keys() == expected.keys() or level == "warning", findings
    for part, (cause, remedy) in expected.items():
        assert cause in found[part]["text"]
        assert remedy in found[part]["remedy"]


@slow
def test_a_stopped_daemon_is_the_only_fault_of_a_sound_door(config):
    before = sorted(config.parent.rglob("*"))
    assert_named(examined(config), **STOPPED)
    assert sorted(config.parent.rglob("*")) == before


def test_a_stopped_doors_lockdown_blocks_and_damaged_state_are_named(tmp_path):
    def found():
        return {finding.part: finding for finding in check_state(tmp_path)}

    save_overrides(tmp_path, Overrides(lockdown=True, blocked=frozenset({"a1"})))
    assert "in lockdown" in found()["lock"].text
    assert found()["people"].text == "blocked here: a1"
    (tmp_path / "overrides" / "junk").touch()
    assert (found()["state"].level, found()["state"].remedy) == ("fault", "remove it, or upgrade")


def test_a_bad_configuration_is_named_with_its_key(tmp_path):
    config = write_config(tmp_path, board={"relay_pim": 17})
    assert_named(examined(config), configuration=("relay_pim", "correct the file"))
    assert "remedy: correct the file" in kiosk(config, "doctor", exit_code=1).stdout


@slow
def test_a_missing_camera_is_named_by_its_source(config):
    write_config(config.parent, "/dev/no-such-camera")
    camera = ("/dev/no-such-camera is missing", "plug it in")
    assert_named(examined(config), camera=camera, **STOPPED)


@slow
def test_a_camera_in_use_is_named(config):
    write_config(config.parent, "picamera2")
    (config.parent / "picamera2.py").write_text(BUSY_PICAMERA2)
    findings = examined(config, PYTHONPATH=str(config.parent))
    assert_named(findings, camera=("in use", "fuser"), **STOPPED)


@slow
def test_a_dark_picture_is_named(config):
    film(config.parent / "clip.mp4", hand() // 25)
    assert_named(examined(config), picture=("too dark", "light the place"), **STOPPED)


@slow
def test_a_blurred_picture_is_named(config):
    film(config.parent / "clip.mp4", cv2.GaussianBlur(hand(), (0, 0), 5))
    assert_named(examined(config), picture=("blur", "focus"), **STOPPED)


@slow
def test_no_bundle_is_named(tmp_path):
    config = write_config(tmp_path, film(tmp_path / "clip.mp4", hand()))
    assert_named(examined(config), bundle=("no bundle", "kiosk pair"), **STOPPED)


@slow
def test_a_damaged_bundle_and_a_corrupt_log_are_both_named(config):
    state = config.parent / "state"
    next(state.glob("bundles/*/gallery/*")).write_bytes(b"rot")
    (state / "events.db").write_bytes(b"rot" * 4096)
    faults = {"bundle": ("damaged", "push"), "log": ("cannot read", "replaces a damaged log")}
    assert_named(examined(config), **faults, **STOPPED)


@slow
def test_a_library_that_does_not_load_is_named(config):
    (config.parent / "cv2.py").write_text("raise ImportError('libGL.so.1 is missing')")
    findings = examined(config, PYTHONPATH=str(config.parent))
    assert_named(findings, installation=("libGL.so.1", "install this release again"), **STOPPED)


def in_own_mounts(script):
    """Words that run a command after `script`, with a mount table of its own."""
    words = [require("unshare"), "--map-root-user", "--mount"]
    if subprocess.run([*words, "true"]).returncode:
        missing("the right to make a mount namespace")
    return [*words, "sh", "-c", f'{script} && exec "$@"', "sh"]


@slow
def test_a_full_disk_is_named(config):
    state = shlex.quote(str(config.parent / "state"))
    fill = (
        f"cp -a {state} {state}.copy && mount -t tmpfs -o size=20m,mode=700 none {state} && "
        f"cp -a {state}.copy/. {state} && ! cat /dev/zero > {state}/filler"
    )
    findings = examined(config, in_own_mounts(fill))
    assert_named(findings, disk=("full: 0 MB", "free some space"), **STOPPED)


@slow
@pytest.mark.parametrize(
    ("mode", "cause", "remedy"),
    [
        ("000", "no permission for /dev/gpiochip0", "group gpio"),
        ("600", "`relay_pin` 17 is held by gpioset", "stop that program"),
    ],
    ids=["no permission", "pin in use"],
)
def test_a_gpio_chip_that_the_daemon_could_not_use_is_named(config, mode, cause, remedy):
    """The chip is a plain file, in a /dev that only this test sees."""
    board = {"driver": "gpiod", "lamp_pin": 27}
    write_config(config.parent, config.parent / "clip.mp4", board=board)
    (config.parent / "gpiod.py").write_text(GPIOD_ON_A_FILE)
    script = f"mount -t tmpfs none /dev && install -m {mode} {config} /dev/gpiochip0"
    plain_user = [require("setpriv"), "--bounding-set=-all", "--inh-caps=-all"]
    before = [*in_own_mounts(script), *plain_user]
    findings = examined(config, before, PYTHONPATH=str(config.parent))
    assert_named(findings, board=(cause, remedy), configuration=("video", "camera"), **STOPPED)


def test_an_untrusted_clock_is_a_fault_once_a_rule_needs_the_time(tmp_path):
    visitor = {"vi": person("Vi", valid_until=date(2999, 1, 1))}
    with ScriptedDoor(tmp_path) as door:
        door.install(rules_with(), built_at=4e9)  # no clock is trusted before its bundle
        findings = examined(door.config_path, exit_code=0)
        assert_named(findings, "warning", clock=("untrusted", "NTP"))
        door.install(rules_with(visitor), built_at=4e9)
        assert_named(examined(door.config_path), clock=("untrusted", "NTP"))
        assert door.relay_moves() == []


def test_an_edit_that_the_daemon_has_not_read_is_a_warning(tmp_path):
    with ScriptedDoor(tmp_path, rules_with()) as door:
        wait_for(lambda: door.status().uptime_seconds >= 2)
        door.config_path.touch()
        findings = examined(door.config_path, exit_code=0)
    assert_named(findings, "warning", configuration=("edited since", "restart"))


def test_a_daemon_that_cannot_open_its_socket_is_heard_through_its_log(tmp_path):
    door = ScriptedDoor(tmp_path, rules_with(), top={"socket_dir": "run"}, look_group="no-such")
    door.launch()
    try:
        door.wait_for_events(1, "fault")
        faults = {each["part"]: each["text"] for each in examined(door.config_path)}
    finally:
        door.kill()
    assert "no-such" in faults["control"]


def test_a_running_door_names_its_camera_fault_and_its_alarm(tmp_path):
    door = ScriptedDoor(tmp_path, rules_with())
    trouble = Trouble("camera", "the camera picamera2 timed out; check its ribbon cable")
    (tmp_path / "last_words").write_bytes(encode_line(trouble))
    with door:
        wait_for(lambda: "camera" in door.faults())
        door.set_input("tamper", True)
        faults = {"camera": ("timed out", "cable"), "alarm": ("case is open", "shut it")}
        assert_named(examined(door.config_path), **faults)


@slow
def test_a_frozen_daemon_is_named(tmp_path):
    with ScriptedDoor(tmp_path, rules_with()) as door:
        freeze(door.process)
        assert_named(examined(door.config_path), daemon=("does not answer", "restart"))


@slow
def test_a_sound_running_door_is_healthy_and_its_relay_never_moves(config):
    film(config.parent / "clip.mp4", hand()[::2, ::2], count=1200)
    with RunningDoor(config) as door:
        compare_with_office(door.config.state_dir, datetime.now().timestamp())
        wait_for(lambda: door.status().camera and door.status().clock_trusted)
        findings = examined(config, exit_code=0)
        assert door.relay_moves() == []
    checked = {each["part"] for each in findings if each["level"] == "ok"}
    assert checked >= {"configuration", "daemon", "camera", "picture", "bundle", "clock", "disk"}


@slow
def test_repeated_faults_of_a_video_file_do_not_blame_a_cable(config):
    detail = f"no permission for {load_config(config).camera.source}; move it"
    log = EventLog(config.parent / "state", 1000)
    log.append([Event(time=datetime.now(UTC), kind="fault", reason="camera", detail=detail)] * 3)
    log.close()
    assert_named(examined(config), "warning", camera=("3 times in a day", "move it"))


@slow
def test_repeated_timeouts_point_at_the_cable_though_the_camera_works_now(config):
    now, log = datetime.now(UTC), EventLog(config.parent / "state", 1000)
    fault = Event(time=now, kind="fault", reason="camera", detail="the camera timed out; check")
    log.append([fault, Event(time=now, kind="recovered", reason="camera")] * 3)
    log.close()
    assert_named(examined(config), "warning", camera=("3 times in a day", "cable"))


def test_a_camera_that_hangs_does_not_hang_the_doctor(tmp_path, monkeypatch):
    (tmp_path / "picamera2.py").write_text("import time; time.sleep(600)")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    (finding,) = probe("picture", write_config(tmp_path, "picamera2"), seconds=1)
    assert (finding.level, "hangs" in finding.text, "cable" in finding.remedy) == ("fault", 1, 1)


def test_the_nodes_that_give_frames_are_listed_by_their_stable_names(tmp_path):
    for name in ("video0", "video1", "video2", "vcs0"):
        (tmp_path / name).touch()
    (tmp_path / "v4l/by-id").mkdir(parents=True)
    (stable := tmp_path / "v4l/by-id/usb-Cam-index0").symlink_to("../../video2")
    finding = list_nodes(tmp_path, works=lambda node: node.name != "video1")
    assert finding.text == f"these give frames: {tmp_path}/video0, {stable} ({tmp_path}/video2)"
    assert "none gives frames" in list_nodes(tmp_path).text


def test_a_machine_with_no_camera_nodes_says_so(tmp_path):
    assert list_nodes(tmp_path).text == f"there are none in {tmp_path}"
