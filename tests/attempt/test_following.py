"""How much work and memory a hand costs while it is only held out."""

import math
import weakref
from copy import replace

import numpy as np
import pytest

from kiosk.attempt.following import MOST_CARRIED_FRAMES, Follower
from kiosk.attempt.pipeline import FramePipeline
from kiosk.attempt.pose import PALM, TIPS, travel
from kiosk.camera.frame import Frame, next_due
from tests.support.pipeline import ADA, walk_up

[HELD] = walk_up(ADA, 1.0, 1.07)


def follow(finder, hand, frames):
    follower, hands, carried = Follower(finder), [hand], []
    follower.start(HELD, hand)
    for _ in range(frames):
        hands.append(follower.follow(HELD, hands[-1]))
        carried.append(follower.has_carried)
    return hands[-1], carried


def test_a_steady_hand_needs_the_network_seldom_but_never_for_long_not_at_all(finder):
    _, carried = follow(finder, finder.find(HELD), 70)
    gaps = np.diff(np.flatnonzero(np.logical_not(carried)))
    assert carried.count(False) < 10
    assert gaps.max() == MOST_CARRIED_FRAMES + 1


def test_a_poor_first_reading_is_not_kept(finder):
    true = finder.find(HELD)
    poor = replace(true, points=true.points * 0.8 + [70, 80, 0])
    assert travel(true, poor, PALM + TIPS) > 0.2
    assert travel(true, follow(finder, poor, 4)[0], PALM + TIPS) < 0.05


@pytest.mark.parametrize(("network_frames", "beat"), [(1, 1), (2, 2)], ids=["quick", "slow"])
def test_a_fist_is_awaited_at_an_even_beat_and_few_frames_are_kept(
    finder, enrolled, network_frames, beat
):
    pipeline, numbers, images = FramePipeline(finder), [0], []
    while (number := numbers[-1]) < 45:
        images.append(weakref.ref(image := HELD.copy()))
        pipeline.step(Frame(image, number / 30), enrolled)
        busy_until = number + (1 if pipeline.sighting.is_carried else network_frames)
        numbers.append(max(math.ceil(30 * next_due(number / 30, pipeline.gap_seconds)), busy_until))
    assert pipeline.hint == "bend_fingers"
    assert set(np.diff(numbers[3:])) == {beat}
    assert sum(image() is not None for image in images) <= 0.5 * 30 / beat
