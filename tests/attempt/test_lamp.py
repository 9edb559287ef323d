"""Whole walk-ups of a drawn hand, filmed by the model camera at a door with a lamp."""

import cv2
import pytest

from benchmarks.camera_model import Conditions
from benchmarks.liveness.films import Film
from benchmarks.liveness.lamp import flickering, show
from kiosk.attempt import reasons
from kiosk.ipc.messages import Flicker, NightLight, Trouble
from tests.support.pipeline import ADA, verdicts, walk_up

RATE = 15


@pytest.fixture
def at_door(finder, enrolled):
    """The verdicts' people and reasons, and the messages about the lamp."""
    room, *images = (cv2.resize(i, None, fx=0.75, fy=0.75) for i in walk_up(ADA, end=3.8))
    film = Film(lambda seconds: images[int(seconds * RATE)], (len(images) - 1) / RATE)

    def at_door(has_lamp=True, shining=None, **conditions):
        conditions = Conditions(RATE, **conditions)
        messages = show(film, room, conditions, finder, enrolled, 1, has_lamp, shining)
        about_lamp = [m for m in messages if isinstance(m, Flicker | NightLight | Trouble)]
        return verdicts(messages), about_lamp

    return at_door


def test_a_hand_that_reflects_the_lamp_is_named(at_door):
    [verdict], messages = at_door()
    assert verdict.person_id == "ada"
    assert messages == [Flicker(True), Trouble("lamp", None), Flicker(False)]


def test_a_video_made_under_an_earlier_flicker_is_refused_and_the_lamp_reported(at_door):
    [verdict], messages = at_door(shining=flickering(seed=2, seconds=10))
    assert (verdict.person_id, verdict.reason) == (None, reasons.NO_REFLECTION)
    assert "needs" in verdict.detail
    assert "dead" in messages[1].cause


def test_in_a_dark_corridor_the_lamp_stays_lit_and_the_hand_is_seen_by_it(at_door):
    assert not any(each.person_id for each in at_door(room=0.00005, has_lamp=False)[0])
    [verdict], messages = at_door(room=0.00005)
    assert verdict.person_id == "ada"
    assert messages[:3] == [NightLight(True), Flicker(True), Flicker(True, is_blind_unlit=True)]
