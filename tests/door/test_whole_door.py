"""Both processes, a real bundle, and synthetic hands in a video file."""

import os
import shutil
import signal

import pytest

from kiosk_admin.demo.synthetic import draw_room, write_video
from tests.support.door import RunningDoor, write_config
from tests.support.programs import json_lines, kiosk, wait_for
from tests.support.site import SEEDS, STRANGER, enrolled_site, install_site, walk_up

pytestmark = pytest.mark.slow

STORY = ("granted", "denied", "unlocked", "locked", "fault")


@pytest.mark.real_time
def test_a_file_plays_its_owner_in_and_a_stranger_out_and_the_door_exits_locked(tmp_path):
    config = write_config(tmp_path, walk_up(STRANGER, SEEDS["Ada"]), door={"unlock_seconds": 3})
    install_site(enrolled_site(tmp_path / "site"), tmp_path / "state")
    kiosk(config, "run")
    events = json_lines(kiosk(config, "events", "--json"))
    assert [(event["kind"], event["person"]) for event in events if event["kind"] in STORY] == [
        ("denied", None),
        ("granted", "Ada"),
        ("unlocked", "Ada"),
        ("locked", None),
    ]
    assert RunningDoor(config).relay_moves() == [True, False]
    stored = [path for path in (tmp_path / "state").rglob("*") if path.stat().st_mode & 0o077]
    assert stored == []
    shutil.copytree(tmp_path / "state", tmp_path / "copy")  # no socket or pipe is left in it


def test_a_frozen_recogniser_is_replaced(tmp_path):
    config = write_config(tmp_path, walk_up(STRANGER, SEEDS["Ada"]), door={"unlock_seconds": 0.2})
    install_site(enrolled_site(tmp_path / "site"), tmp_path / "state")
    with RunningDoor(config) as door:
        wait_for(lambda: door.status().camera)
        os.kill(door.status().recogniser_pid, signal.SIGSTOP)
        assert door.process.wait(90) == 0
        assert door.wait_for_events(1, "fault", "recovered") == [
            *(("fault", "recogniser"), ("recovered", "recogniser")),
        ]
        assert door.events("granted")[-1].person == "Ada"


def test_an_absent_camera_is_waited_for_and_a_clip_put_in_its_place_is_not_played(tmp_path):
    """The clip was never checked against the board, which may be a real one."""
    clip = write_video(tmp_path / "clip.mp4", [draw_room((320, 240))] * 3)
    with RunningDoor(write_config(tmp_path, "/dev/no-such-camera")) as door:
        wait_for(lambda: "camera" in door.faults())
        write_config(tmp_path, clip)
        restarts = door.status().recogniser_restarts
        wait_for(lambda: door.status().recogniser_restarts >= restarts + 2, seconds=90)
        assert "/dev/no-such-camera is missing" in door.faults()["camera"]
