from copy import replace
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from kiosk.attempt import reasons
from kiosk.attempt.attempt import MAX_IDENTIFIED_FRAMES
from kiosk.attempt.pipeline import FramePipeline
from kiosk.camera.frame import Frame
from kiosk.ipc.messages import Guidance
from kiosk.matching.matcher import NOT_RECOGNISED, RECOGNISED
from kiosk_admin.demo.synthetic import Pose, draw_hand, draw_room, walk_up_poses
from tests.support.pipeline import ADA, BEN, STRANGER, play, verdicts, walk_up

ROOM = draw_room((640, 480))


def named(outcomes):
    return [person for person, _ in outcomes if person]


@pytest.mark.parametrize("rate", [30, 10, 6])
def test_an_enrolled_hand_that_bends_is_named_once_at_any_frame_rate(outcomes, rate):
    assert outcomes(walk_up(ADA, rate=rate), rate) == [("ada", RECOGNISED)]


def test_the_person_is_coached_through_the_gesture(finder, enrolled):
    messages = play(FramePipeline(finder), enrolled, walk_up(ADA), 15)
    hints = [message.hint for message in messages if isinstance(message, Guidance)]
    cues = ["bend_fingers", "open_hand", "remove_hand", "show_hand"]
    assert [hint for hint in hints if hint in cues] == cues


def test_a_hand_that_never_bends_is_refused(outcomes):
    assert outcomes(walk_up(ADA, bends=False)) == [(None, reasons.NO_GESTURE)]


def test_a_hand_that_is_never_opened_again_is_refused(outcomes):
    assert outcomes(walk_up(ADA, end=2.5)) == [(None, reasons.NO_GESTURE)]


def test_with_liveness_off_no_bend_is_needed(outcomes):
    assert outcomes(walk_up(ADA, bends=False), liveness=False) == [("ada", RECOGNISED)]


def test_each_hand_of_a_queue_gets_its_own_verdict(outcomes):
    assert outcomes(walk_up(ADA) + walk_up(STRANGER) + walk_up(BEN)) == [
        ("ada", RECOGNISED),
        (None, NOT_RECOGNISED),
        ("ben", RECOGNISED),
    ]


def test_a_hand_that_stays_and_bends_again_earns_no_second_verdict(outcomes):
    assert outcomes(walk_up(ADA, end=3.8) + walk_up(ADA, start=0.8)) == [("ada", RECOGNISED)]


@pytest.mark.parametrize("seconds", [1.0, 1.6, 2.0, 2.3])
def test_a_stranger_who_takes_over_the_track_is_not_named(outcomes, seconds):
    assert named(outcomes(walk_up(ADA, end=seconds) + walk_up(STRANGER, start=seconds))) == []


@pytest.mark.parametrize(("start", "end"), [(1.0, 3.2), (1.7, 3.0), (1.9, 2.8)])
def test_a_stranger_cannot_do_the_bending_for_a_picture(outcomes, start, end):
    picture = [walk_up(ADA, *part, bends=False) for part in ((0, start), (end, 5))]
    assert named(outcomes(picture[0] + walk_up(STRANGER, start, end) + picture[1])) == []


def test_a_picture_of_the_open_hand_and_one_of_its_fist_are_not_a_gesture(outcomes):
    frames = walk_up(ADA, end=1.7) + walk_up(ADA, 2.2, 2.6) + walk_up(ADA, start=3.1)
    assert outcomes(frames) == [(None, reasons.NO_GESTURE)]


def test_a_hand_hidden_in_mid_gesture_must_start_again(outcomes):
    frames = walk_up(ADA, end=2.4) + [ROOM] * 7 + walk_up(ADA, start=2.4)
    assert outcomes(frames) == [(None, reasons.NO_GESTURE)]


@pytest.mark.parametrize("bender", [ADA, STRANGER])
def test_of_two_hands_in_view_only_the_one_that_bends_can_be_named(outcomes, bender):
    def both(pose):
        frame = ROOM
        for seed, x in ((ADA, -0.3), (STRANGER, 0.3)):
            late = seed == STRANGER and pose.y > 0.1
            bend = pose.bend * (seed == bender)
            moved = replace(pose, x=x, y=pose.y + late, bend=bend, spread=0.8, nearness=0.9)
            frame = draw_hand(seed, moved, frame)
        return frame

    assert named(outcomes(map(both, walk_up_poses()))) == (["ada"] if bender == ADA else [])


def test_a_stranger_who_waits_is_searched_for_only_a_few_times(finder, enrolled):
    searches = []

    def identify(template):
        searches.append(template)
        return enrolled.matcher.identify(template)

    counted = replace(enrolled, matcher=SimpleNamespace(identify=identify))
    frames = (walk_up(STRANGER, 0.8, 1.6) + [ROOM] * 6) * 5
    assert len(verdicts(play(FramePipeline(finder), counted, frames, 15))) == 1
    assert len(searches) == MAX_IDENTIFIED_FRAMES


def test_a_recognised_hand_that_only_waits_is_refused_while_still_in_view(finder, enrolled):
    messages = play(FramePipeline(finder), enrolled, walk_up(ADA, 1.0, 1.07) * 100, 5)
    [verdict] = verdicts(messages)
    assert (verdict.reason, round(verdict.captured_at)) == (reasons.NO_GESTURE, 15)


def test_an_unusable_hand_is_refused_with_its_measure_and_adds_no_delay(finder, enrolled):
    far = draw_hand(ADA, Pose(nearness=0.3), ROOM)
    messages = play(FramePipeline(finder), enrolled, [far] * 20, 15)
    [verdict] = verdicts(messages)
    assert Guidance("closer") in messages
    assert (verdict.reason, verdict.usable_hand) == ("too far away", False)
    assert "needs" in verdict.detail


def test_an_empty_scene_and_a_passing_glimpse_are_no_attempt(outcomes):
    assert outcomes([ROOM] * 5 + walk_up(ADA, 2.2, 2.4) + [ROOM] * 15) == []


def test_without_a_bundle_a_hand_is_refused(finder):
    [verdict] = verdicts(play(FramePipeline(finder), None, walk_up(ADA), 15))
    assert (verdict.person_id, verdict.reason) == (None, reasons.NO_BUNDLE)
    assert not verdict.usable_hand


def test_a_recognition_does_not_outlive_its_bundle(finder, enrolled):
    pipeline, newer = FramePipeline(finder), replace(enrolled, bundle_number=2)
    messages = []
    for index, image in enumerate(walk_up(ADA)):
        messages += pipeline.step(Frame(image, index / 15), enrolled if index < 35 else newer)
    assert [verdict.person_id for verdict in verdicts(messages)] == [None]


@pytest.mark.parametrize("shape", [(1, 1, 3), (7, 900, 3), (480, 640, 3)])
def test_frames_of_any_size_and_of_noise_name_nobody(outcomes, shape):
    noise = np.random.default_rng(0).integers(0, 256, (6, *shape), np.uint8)
    assert named(outcomes(noise, rate=5)) == []


def test_the_palm_is_known_again_though_the_opening_fingers_are_blurred(outcomes):
    reopened = [frame.copy() for frame in walk_up(ADA, 2.85, 3.5)]
    for frame in reopened:
        frame[:200] = cv2.blur(frame[:200], (21, 21))
    assert outcomes(walk_up(ADA, end=2.85) + reopened) == [("ada", RECOGNISED)]
