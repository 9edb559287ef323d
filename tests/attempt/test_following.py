"""How much work and memory a hand costs while it is only held out."""

import weakref
from copy import replace

import numpy as np
import pytest

from benchmarks.liveness.films import Film
from benchmarks.liveness.trial import play_film
from kiosk.attempt.following import MOST_CARRIED_FRAMES, Follower
from kiosk.attempt.pipeline import FramePipeline
from kiosk.attempt.pose import PALM, TIPS, travel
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


def read_while_held(finder, enrolled, rate):
    """The times of the frames that were read in 1.5 s, and how many the pipeline then keeps."""
    times, images, most = [], [], 0

    def scene(seconds):
        nonlocal most
        most = max(most, sum(image() is not None for image in images))
        times.append(seconds)
        images.append(weakref.ref(image := HELD.copy()))
        return image

    play_film(FramePipeline(finder), enrolled, Film(scene, 1.5), rate)
    return times, most


@pytest.mark.parametrize(("rate", "read"), [(30, 15), (25, 25), (15, 15)])
def test_frames_are_read_at_an_even_beat_and_few_are_kept(finder, enrolled, rate, read):
    times, kept = read_while_held(finder, enrolled, rate)
    assert np.median(1 / np.diff(times)) == pytest.approx(read)
    assert len(set(np.diff(times[1:]).round(3))) == 1
    assert kept <= 0.5 * read + 1
