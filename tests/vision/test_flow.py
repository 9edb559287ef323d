from copy import replace

import cv2
import numpy as np
import pytest

from kiosk.vision.flow import Keyframe
from kiosk.vision.hand import Hand
from kiosk_admin.demo.synthetic import Pose, draw_hand, draw_room, hand_points

SIZE = (640, 480)
ROOM = draw_room(SIZE)


def drawn(pose):
    points = hand_points(4, pose, SIZE).astype(np.float32)
    return draw_hand(4, pose, ROOM), Hand(points, 0 * points, 1, 1)


FRAME, HAND = drawn(Pose())


@pytest.mark.parametrize("seed", range(8))
def test_landmarks_go_with_a_hand_that_drifts_under_changing_light(seed):
    rng = np.random.default_rng(seed)
    move = cv2.getRotationMatrix2D((320, 240), rng.uniform(-2, 2), rng.uniform(0.98, 1.02))
    move[:, 2] += rng.uniform(-8, 8, 2)
    later = cv2.warpAffine(FRAME, move, SIZE) * rng.uniform(0.5, 1) + rng.normal(0, 2, FRAME.shape)
    carried = Keyframe(FRAME, HAND).carry(cv2.convertScaleAbs(later))
    errors = np.hypot(*(carried.outline - cv2.transform(HAND.outline[None], move)[0]).T)
    assert errors.max() < 0.015 * HAND.length_pixels


@pytest.mark.parametrize(
    "later",
    [
        ROOM,
        np.zeros_like(FRAME),
        FRAME[:200],
        drawn(Pose(bend=0.25))[0],
        drawn(Pose(spread=0.5))[0],
        drawn(Pose(x=0.12))[0],
        drawn(Pose(left=True))[0],
    ],
    ids=["gone", "black", "another size", "bent", "fingers together", "far off", "the other hand"],
)
def test_any_other_change_is_left_to_the_network(later):
    assert Keyframe(FRAME, HAND).carry(later) is None


@pytest.mark.parametrize(("scale", "shift"), [(1, 5000), (1, -330), (0.05, 0), (0, 0)])
def test_a_hand_that_is_tiny_or_half_out_of_the_frame_is_not_carried(scale, shift):
    hand = replace(HAND, points=HAND.points * scale + shift)
    assert Keyframe(FRAME, hand).carry(FRAME) is None


def test_a_hand_whose_wrist_is_cut_off_is_carried_whole():
    frame = FRAME[: int(HAND.outline[0, 1]) - 4]
    assert np.allclose(Keyframe(frame, HAND).carry(frame).outline, HAND.outline, atol=0.1)
