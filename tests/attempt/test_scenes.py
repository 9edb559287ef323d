"""Other hands in view, and light that comes and goes."""

import cv2
import numpy as np
import pytest

from kiosk.attempt import reasons
from kiosk.matching.matcher import NOT_RECOGNISED, RECOGNISED
from kiosk_admin.demo.synthetic import Pose, draw_hand, draw_room
from tests.support.pipeline import ADA, BEN, STRANGER, walk_up


def beside(frames, seed):
    far = draw_hand(seed, Pose(nearness=0.65), draw_room((300, 480)))
    return [np.hstack([frame, far]) for frame in frames]


@pytest.mark.parametrize(
    ("bystander", "reason"), [(STRANGER, NOT_RECOGNISED), (BEN, reasons.NO_GESTURE)]
)
def test_a_nearer_hand_takes_over_from_one_that_came_first(outcomes, bystander, reason):
    frames = beside(walk_up(ADA, end=0.2) + walk_up(ADA, end=3.3), bystander)
    assert outcomes(frames) == [(None, reason), ("ada", RECOGNISED)]


def test_a_nearer_strangers_fist_proves_nothing_for_the_hand_that_came_first(outcomes):
    frames = beside(walk_up(STRANGER, end=3.3), BEN)
    assert outcomes(frames) == [(None, reasons.NO_GESTURE), (None, NOT_RECOGNISED)]


@pytest.mark.parametrize(("first_dark", "share"), [(0, 0.03), (1, 0.03), (0, 0.4)])
def test_an_infrared_camera_whose_every_second_frame_is_dark_works(outcomes, first_dark, share):
    frames = []
    for frame in walk_up(ADA, end=3.3):
        grey = cv2.cvtColor(cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)
        pair = [grey, cv2.convertScaleAbs(grey, alpha=share)]
        frames += pair[::-1] if first_dark else pair
    assert outcomes(frames, rate=30) == [("ada", RECOGNISED)]


def test_steps_in_the_light_do_not_spoil_a_gesture(outcomes):
    frames = enumerate(walk_up(ADA, 0.8, 3.3))
    flickering = [cv2.convertScaleAbs(frame, alpha=(0.67, 1)[n // 3 % 2]) for n, frame in frames]
    assert outcomes(flickering) == [("ada", RECOGNISED)]
