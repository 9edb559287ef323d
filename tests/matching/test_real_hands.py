import os
import subprocess
import sys
from pathlib import Path

import cv2
import pytest

from benchmarks import hidden_finger, owners, spoils, strangers
from benchmarks.real_hands import UNSEEN, read_people
from kiosk.attempt.tracking import Tracker
from kiosk.camera.frame import Frame
from kiosk.matching.confirm import THRESHOLD
from kiosk.vision.finder import HandFinder
from tests.support.programs import admin, json_lines

pytestmark = pytest.mark.real_hands


def door_trial(real_hands, name, *options):
    """The outside check, which exits 1 on a wrong admit or too many misses."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    command = [sys.executable, real_hands.parent / "tools" / "door-trial", real_hands / name]
    return subprocess.run(
        [*command, *options], capture_output=True, text=True, env=os.environ | {"PATH": path}
    )


@pytest.mark.parametrize(
    ("name", "condition", "percent"),
    [
        ("palms-coep", "clean", 2),
        ("palms-11k", "webcam", 2),
        ("backs-11k", "tilt", 2),
        ("palms-phone", "clean", 5),
        ("palms-phone", "dim", 6),
    ],
)
def test_no_stranger_gets_in_and_few_owners_are_missed(real_hands, name, condition, percent):
    done = door_trial(real_hands, name, f"--condition={condition}", f"--max-missed={percent}")
    assert done.returncode == 0, done.stdout + done.stderr


def test_a_site_of_one_person_admits_no_stranger(real_hands):
    done = door_trial(real_hands, "palms-phone", "--enrolled=1")
    assert done.returncode == 0, done.stdout + done.stderr


def test_partial_hands_and_pictures_of_no_hand_are_never_admitted(real_hands, tmp_path):
    admin(tmp_path, "init")
    admin(tmp_path, "enroll", "--consent", "a test", "--folder", real_hands / "palms-phone")
    pictures = [*real_hands.glob("other-hands/*"), *real_hands.glob("no-hand/*")]
    answers = json_lines(admin(tmp_path, "identify", "--json", *pictures))
    assert [answer["person"] for answer in answers] == [None] * 59


def test_dark_creases_let_in_fewer_than_1_stranger_in_100_000(real_hands):
    [pictures] = read_people(real_hands / "palms-nigeria", slice(None), [None])
    scores = strangers.scores_among(pictures)
    assert len(scores) > 20_000
    assert scores.max() < THRESHOLD - 1
    for hands in strangers.SITE_HANDS:
        assert strangers.Tail.of(scores).chance_per_attempt(hands) < 1e-5


@pytest.mark.parametrize("spoil", [spoils.shrunk, spoils.out_of_focus, spoils.cover_palm])
def test_a_poor_picture_helps_no_stranger(real_hands, spoil):
    whole, spoilt = read_people(real_hands / "palms-nigeria", UNSEEN, [None, spoil])
    scores = strangers.scores_between(spoilt, whole[::2] + spoilt[1::2])
    assert len(scores) > 5_000
    assert scores.max() < THRESHOLD
    assert scores.std() < 1


def test_a_webcam_knows_its_owner(real_hands):
    assert sum(owners.recognised_by_webcam(real_hands / "palm-webcam")) >= 24


def test_a_hidden_finger_leaves_few_outside_and_lets_no_stranger_in(real_hands):
    tally = hidden_finger.trial(real_hands / "backs-11k")
    assert tally.wrongly_admitted == 0
    assert tally.missed <= 0.05 * tally.pictures


def test_a_hand_before_a_floor_of_its_own_colour_is_found(real_hands):
    video = cv2.VideoCapture(str(real_hands / "videos" / "back-near-and-far.mp4"))
    _, frame = video.read()
    assert HandFinder().find(frame).length_pixels == pytest.approx(200, abs=20)
    assert Tracker(HandFinder()).step(Frame(frame, 0.0))


def test_a_picture_of_no_hand_holds_none(real_hands):
    found = [HandFinder().find(cv2.imread(str(path))) for path in real_hands.glob("no-hand/*")]
    assert found == [None] * 7
