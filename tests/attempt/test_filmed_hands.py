"""Real hands, which only a folder of filmed takes can supply."""

import cv2
import numpy as np
import pytest

from benchmarks.liveness.films import Studio
from benchmarks.liveness.fit import first_bend, track
from benchmarks.liveness.takes import read_takes
from kiosk.attempt.pipeline import FramePipeline
from kiosk.attempt.score import score_of
from tests.support.pipeline import enrol, play, verdicts

pytestmark = pytest.mark.real_hands


@pytest.fixture(scope="module")
def studio(real_hands, finder):
    return Studio(read_takes(real_hands / "fists", finder, every=4))


def passes(film, finder):
    evidence = first_bend(track(film, 15, finder))
    return evidence is not None and score_of(evidence).value > 0


@pytest.mark.parametrize("condition", ["as filmed", "skin darkened"])
def test_real_fists_pass(studio, finder, condition):
    rng = np.random.default_rng(0)
    walk_ups = [studio.walk_up(number, condition, rng) for number in range(len(studio.takes))]
    assert [take.name for take, film in walk_ups if not passes(film, finder)] == []


@pytest.mark.parametrize("kind", ["cut_out_fingers", "swap_owners_fist"])
def test_prints_of_the_same_hands_do_not(studio, finder, kind):
    rng = np.random.default_rng(0)
    assert not any(passes(studio.attack(kind, 1, rng)[1], finder) for _ in range(5))


def test_the_back_of_a_hand_gets_in(real_hands, finder, tmp_path):
    capture = cv2.VideoCapture(str(real_hands / "videos" / "back-bending-fingers.mp4"))
    images = [capture.read()[1] for _ in range(270)][::3]
    enrolled = enrol(tmp_path, finder, {"ada": images[:20:5]})
    [verdict] = verdicts(play(FramePipeline(finder), enrolled, images, 10))
    assert verdict.person_id == "ada"
