import os
import shlex
import sys

import numpy as np
import pytest

from kiosk.camera.frame import Frame
from kiosk.errors import KioskError
from kiosk_admin.demo.synthetic import Pose, draw_hand, draw_room, write_video
from kiosk_admin.doors.registry import add_door
from kiosk_admin.enrolment import guided
from kiosk_admin.enrolment.enrol import Terms
from kiosk_admin.enrolment.identify import Identifier
from kiosk_admin.operations.enrolment import enrol_from_frames
from kiosk_admin.site.people import find_person
from tests.support.programs import admin, wait_for
from tests.support.servers import background, sshd
from tests.support.site import still


def attend(site, act):
    """Enrol Dev, who shows `act(all that was said)`. Returns all that was said."""
    said = []

    def frames():
        for seconds in np.arange(0, 200, 0.8):
            seed, pose = act("\n".join(said))
            yield Frame(draw_hand(seed, pose, draw_room((640, 480))), seconds)

    enrol_from_frames(site, "Dev", "camera 0", frames(), Terms("asked"), said.append)
    return "\n".join(said)


def obeying(said):
    away = guided.LEAVE in said and guided.RETURN not in said
    return Pose(y=2 * away, turn_degrees=2 * said.count("["))


def test_a_person_is_told_what_is_wrong_and_is_enrolled_once_it_is_mended(site):
    said = attend(
        site, lambda said: (4, obeying(said) if "open the hand" in said else Pose(bend=1))
    )
    assert said.count("Fingers bent: open the hand flat.") == 1
    assert site.value("SELECT count(*) FROM pictures WHERE hand_id = 4") == 5
    assert Identifier(site).identify(still(4)).person == "Dev"


def test_another_hand_at_the_last_showing_enrols_nobody(site):
    with pytest.raises(KioskError, match="not the hand of the first picture"):
        attend(site, lambda said: (5 if guided.RETURN in said else 4, obeying(said)))
    assert find_person(site, "Dev") is None


@pytest.mark.slow
@pytest.mark.real_time
def test_a_hand_is_enrolled_at_a_running_doors_camera_over_ssh(site, tmp_path):
    poses = [Pose(turn_degrees=n / 10, y=2 * (n >= 40)) for n in range(60)]
    showing = [draw_hand(4, pose, draw_room((640, 480))) for pose in poses]
    write_video(tmp_path / "door.mp4", showing * 8, rate=6)
    config = tmp_path / "kiosk.toml"
    config.write_text('state_dir="state"\ncamera.source="door.mp4"\nboard.driver="simulated"')
    kiosk = [sys.executable, "-m", "kiosk", "--config", str(config)]
    enroll = ["enroll", "--consent", "asked", "Dev", "--door", "front"]

    with sshd(tmp_path) as (address, ssh):
        add_door(site, "front", address, f"echo Welcome; {shlex.join(kiosk)}")
        env = os.environ | {"KIOSK_SSH": ssh}
        stopped = admin(site.folder, *enroll, env=env, exit_code=1)
        assert "front: no pictures from the door" in stopped.stderr
        with background([*kiosk, "run"], tmp_path / "door.log"):
            wait_for((tmp_path / "state" / "pictures.sock").exists)
            assert guided.RETURN in admin(site.folder, *enroll, env=env).stdout
    assert Identifier(site).identify(still(4)).person == "Dev"
