from copy import replace

import cv2
import numpy as np
import pytest

from kiosk.vision.finder import HandFinder
from kiosk.vision.sampling import LargeViews, sample
from kiosk_admin.demo.synthetic import Pose, draw_hand, draw_room, hand_points

SIZE = (800, 600)


@pytest.fixture(scope="module")
def finder():
    return HandFinder()


@pytest.mark.parametrize("left", [False, True])
@pytest.mark.parametrize("turn", [0, 70, 180, -110])
def test_landmarks_lie_on_a_hand_that_points_any_way(finder, turn, left):
    pose = Pose(turn_degrees=turn, left=left, nearness=0.85)
    hand = finder.find(draw_hand(4, pose, draw_room(SIZE)))
    errors = np.hypot(*(hand.outline - hand_points(4, pose, SIZE)[:, :2]).T)
    assert errors.mean() < 0.1 * hand.length_pixels


def test_a_glance_places_a_near_palm_as_the_whole_detector_does(finder):
    frame = draw_hand(4, Pose(turn_degrees=30, x=0.1), draw_room(SIZE))
    [glanced], [detected] = finder.glance(frame), finder.detect(frame)
    assert glanced.is_like(detected)
    assert glanced.holds(hand := finder.find(frame))
    assert not replace(glanced, up=-glanced.up).holds(hand)


def test_a_hand_too_far_for_a_glance_is_still_found(finder):
    frame = draw_hand(4, Pose(nearness=0.5), draw_room((2400, 600)))
    assert finder.glance(frame) == []
    assert HandFinder(glances_at_stills=True).find(frame)


def test_a_mirror_changes_a_hands_chirality(finder):
    frame = draw_hand(4, Pose(), draw_room(SIZE))
    assert finder.find(frame).chirality == -finder.find(cv2.flip(frame, 1)).chirality


@pytest.mark.parametrize("shape", [(1, 1), (2, 3000), (3000, 2), (480, 640)])
@pytest.mark.parametrize("level", [0, 255])
def test_a_blank_frame_of_any_shape_holds_no_hand(finder, shape, level):
    assert finder.find(np.full((*shape, 3), level, np.uint8)) is None


@pytest.mark.parametrize("scale", [2, 3, 4])
def test_a_shrunken_view_keeps_its_place_and_does_not_alias(scale):
    ramp = np.tile(np.arange(200, dtype=np.uint8), (200, 1))
    stripes = np.tile(np.array([0, 40], np.uint8), (200, 100))
    to_frame = np.array([[scale, 0, 20], [0, scale, 20]], np.float32)
    view = sample(ramp + stripes, to_frame, (10, 10), max_oversampling=4)
    assert np.abs(view - (40 + scale * np.arange(10))).max() <= 7


@pytest.mark.parametrize("scale", [2, 3.5, 6])
def test_a_large_view_keeps_its_place_when_the_frame_is_halved(scale):
    ramp = np.add.outer(np.arange(63) * 2, np.arange(63) * 2).astype(np.uint8)
    to_frame = np.array([[scale, 0, 10], [0, scale, 8]], np.float32)
    expected = 2 * (18 + scale * np.add.outer(np.arange(8), np.arange(8)))
    assert np.abs(LargeViews(ramp).sample(to_frame, (8, 8)) - expected).max() <= 1
