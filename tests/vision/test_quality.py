from copy import replace

import cv2
import numpy as np
import pytest

from kiosk.vision.finder import HandFinder
from kiosk.vision.quality import quality_of
from kiosk.vision.regions import cut_regions
from kiosk_admin.demo.synthetic import Pose, draw_hand, draw_room

SIZE = (800, 600)


@pytest.fixture(scope="module")
def view():
    frame = draw_hand(4, Pose(), draw_room(SIZE))
    return frame, HandFinder().find(frame)


def problem_of(frame, hand):
    return quality_of(hand, cut_regions(frame, hand)).problem


def squeezed(frame, hand, across, down):
    frame = cv2.resize(frame, None, fx=across, fy=down, interpolation=cv2.INTER_AREA)
    return frame, replace(hand, points=hand.points * np.float32([across, down, 1]))


def without_fingers(frame, hand):
    top = round(hand.outline[14, 1] + 20)
    return frame[top:], replace(hand, points=hand.points - np.float32([0, top, 0]))


def as_fist(frame, hand):
    points = hand.points.copy()
    points[[8, 12, 16, 20]] = (points[[5, 9, 13, 17]] + points[0]) / 2
    return frame, replace(hand, points=points)


def with_noise(frame, sigma):
    noise = np.random.default_rng(0).normal(0, sigma, (*frame.shape[:2], 1))
    return np.uint8(np.clip(frame + noise, 0, 255))


@pytest.mark.parametrize(
    ("spoil", "reason", "hint"),
    [
        (lambda frame, hand: (frame // 24, hand), "too dark", "more_light"),
        (lambda frame, hand: (cv2.add(frame, (200,) * 3), hand), "too bright", "less_light"),
        (lambda frame, hand: (cv2.GaussianBlur(frame, (0, 0), 7), hand), "blurred", "hold_still"),
        (lambda *view: squeezed(*view, 0.2, 0.2), "too far away", "closer"),
        (lambda *view: squeezed(*view, 0.3, 1), "hand turned sideways", "face_camera"),
        (lambda frame, hand: (with_noise(frame // 8 + 100, 30), hand), "too noisy", "more_light"),
        (without_fingers, "fingers out of frame", "centre"),
        (as_fist, "fingers bent", "spread_fingers"),
    ],
)
def test_a_refusal_names_its_cause_with_the_value_and_the_limit(view, spoil, reason, hint):
    problem = problem_of(*spoil(*view))
    assert (problem.reason, problem.hint) == (reason, hint)
    measured, limit = problem.detail.split(", needs ")
    assert int(measured.split()[-1]) < int(limit)


def test_dark_skin_on_a_black_background_is_not_too_dark():
    frame = draw_hand(4, Pose(), np.zeros((600, 800, 3), np.uint8)) // 4
    assert frame.mean() < 12
    assert problem_of(frame, HandFinder().find(frame)) is None


def test_noise_does_not_make_a_blurred_picture_sharp(view):
    frame, hand = view
    blurred = cv2.GaussianBlur(frame, (0, 0), 4)
    sharp, soft, noisy = (
        quality_of(hand, cut_regions(picture, hand)).sharpness
        for picture in (frame, blurred, with_noise(blurred, 8))
    )
    assert noisy == pytest.approx(soft, abs=8)
    assert noisy < 0.7 * sharp
