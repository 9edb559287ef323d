"""The check on a plain grey palm, filmed by the model camera."""

import numpy as np
import pytest

from benchmarks.camera_model import Conditions, ModelCamera
from benchmarks.liveness.lamp import brightness_trace, flickering
from kiosk.lamp.evidence import weigh
from kiosk.lamp.history import LampHistory
from kiosk.lamp.meter import LONGEST_SECONDS, ReflectionMeter
from kiosk.vision.hand import INDEX, LITTLE, WRIST

SCENE = np.full((48, 48, 3), 110, np.uint8)
OUTLINE = np.full((21, 2), 24.0)
OUTLINE[[WRIST, INDEX[0], LITTLE[0]]] = (24, 36), (16, 20), (32, 20)


def watch(meter, shining, seconds, start=0.0, **conditions):
    conditions = Conditions(**conditions)
    camera = ModelCamera(conditions, shining, np.random.default_rng(0))
    for now in np.arange(start, seconds, 1 / conditions.frames_per_second):
        meter.see(frame := camera.film(SCENE, now), OUTLINE)
        camera.expose_for(frame, OUTLINE, hold=True)
    return meter


@pytest.mark.parametrize("mains", [50, 60])
@pytest.mark.parametrize("rate", [15, 25, 30])
def test_a_live_hand_passes_under_either_mains_and_its_rise_is_measured(rate, mains):
    lamp = flickering(rate + mains, 3)
    meter = watch(ReflectionMeter(lamp), lamp, 2.5, frames_per_second=rate, mains_hertz=mains)
    assert meter.has_seen_enough
    assert meter.measure().is_seen
    assert meter.measure().rise == pytest.approx(0.5, abs=0.12)


@pytest.mark.parametrize("strength", [0.0, 0.04], ids=["dead", "reflected by a screen"])
def test_too_faint_a_reflection_never_passes_and_the_wait_ends(strength):
    lamp = flickering(1, 9)
    meter = watch(ReflectionMeter(lamp), lamp, LONGEST_SECONDS + 0.1, lamp=strength, ripple=0)
    assert meter.has_seen_enough
    assert not meter.measure().is_seen


def test_a_lamp_that_is_never_switched_admits_nobody():
    meter = watch(ReflectionMeter(LampHistory()), flickering(1, 4), 4)
    assert meter.measure().bits == pytest.approx(0, abs=1e-9)


def test_a_quick_attempt_waits_for_more_evidence():
    lamp = flickering(1, 3)
    assert not watch(ReflectionMeter(lamp), lamp, 0.8).has_seen_enough


def test_a_broken_track_loses_its_evidence_and_keeps_that_against_it():
    lamp = flickering(1, 3)
    live = watch(ReflectionMeter(lamp), lamp, 2.5)
    replayed = watch(ReflectionMeter(lamp), flickering(2, 3), 2.5)
    against = replayed.measure().bits
    live.restart()
    replayed.restart()
    assert (live.measure().bits, replayed.measure().bits) == (0, against)
    assert against < -2


def test_a_hand_that_passes_teaches_the_cameras_delay_and_one_that_fails_teaches_nothing():
    def bits_after(shining):
        lamp = flickering(1, 6)
        watch(ReflectionMeter(lamp), shining, 2.5).conclude()
        return watch(ReflectionMeter(lamp), lamp, 5, start=3).measure().bits

    assert bits_after(flickering(1, 6)) > bits_after(flickering(2, 6)) + 0.5


def test_replays_reach_each_level_of_evidence_no_more_often_than_its_odds():
    """1 in 2,000 is too rare to count here, so this tries the same rule at lower odds."""
    trace = brightness_trace([(SCENE, OUTLINE)] * 20, Conditions(15), flickering(0, 2), seed=0)
    seeds = range(1, 301)
    best = np.array([weigh(flickering(s, 1.4).since(-0.2), *trace).bits.max() for s in seeds])
    for bits in (2, 4, 6):
        assert (best >= bits).mean() <= 2.0**-bits
    assert (best >= 2).any()
