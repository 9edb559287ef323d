import os
from datetime import UTC, datetime

import pytest

from kiosk.errors import KioskError
from kiosk.events.record import Event
from kiosk_admin.demo.story import SCENES, check_story, play_camera
from kiosk_admin.demo.synthetic import Pose, draw_hand, draw_room, walk_up_frames, write_video
from tests.support.programs import run_module

ADA, BEN = "granted:Ada unlocked locked", "granted:Ben unlocked locked"


def events(story):
    parts = (word.partition(":") for word in story.split())
    return [
        Event(time=datetime.now(UTC), kind=kind, person=name or None) for kind, _, name in parts
    ]


@pytest.mark.parametrize(
    "wrong",
    [
        "",
        f"{ADA} {ADA} denied {BEN}",
        f"{ADA} denied {BEN} {BEN}",
        f"{BEN} denied denied {ADA}",
        f"{ADA} denied denied denied",
        f"{ADA} denied unlocked locked denied {BEN}",
        f"{ADA} denied denied granted:Ben unlocked",
    ],
)
def test_the_demo_fails_when_the_door_does_the_wrong_thing(wrong):
    check_story(SCENES, events(f"started {ADA} denied denied {BEN} stopped"))
    with pytest.raises(KioskError, match="did the wrong thing"):
        check_story(SCENES, events(wrong))


@pytest.mark.slow
@pytest.mark.real_time
def test_the_demo_admits_its_people_offers_the_screen_and_keeps_nothing(tmp_path):
    done = run_module("kiosk_admin", "demo", cwd=tmp_path, env=os.environ | {"TMPDIR": tmp_path})
    assert all(f"granted   {name}" in done.stdout for name in ("Ada", "Ben", "Dora"))
    assert "http://127.0.0.1:" in done.stdout
    assert list(tmp_path.iterdir()) == []


@pytest.mark.slow
@pytest.mark.real_time
def test_the_camera_demo_enrols_the_hand_that_it_sees_and_then_admits_it(tmp_path):
    held = [draw_hand(4, Pose(turn_degrees=n), draw_room((640, 480))) for n in (-1, 0, 1, 0)]
    showing = [*held * 48, *[draw_room((640, 480))] * 30, *walk_up_frames(4)]
    camera = write_video(tmp_path / "camera.mp4", showing)
    said = []
    play_camera(tmp_path, str(camera), said.append, browser=False)
    assert any("granted   you" in line for line in said)
