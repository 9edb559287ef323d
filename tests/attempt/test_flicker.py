import numpy as np
import pytest

from benchmarks.liveness.lamp import random_lamp, show_hand
from kiosk.attempt import reasons
from kiosk.attempt.flicker import Lamp
from kiosk.attempt.pipeline import FramePipeline
from kiosk.camera.frame import Frame
from kiosk.ipc.messages import Flicker, Trouble
from kiosk.recogniser.loop import lit_by
from tests.support.pipeline import ADA, play, verdicts, walk_up


def lamp_of(seed):
    return random_lamp(np.random.default_rng(seed))


@pytest.fixture
def under_lamp(finder, enrolled):
    """The verdict and other messages, when the door switches one lamp and another shines."""

    def under_lamp(switched, shining, rise, rate=15):
        frames = (Frame(image, i / rate) for i, image in enumerate(walk_up(ADA, rate=rate)))
        images = (lit_by(shining, frame, rise).image for frame in frames)
        messages = play(FramePipeline(finder, lamp=switched), enrolled, images, rate)
        [verdict] = verdicts(messages)
        return verdict, [message for message in messages if isinstance(message, Flicker | Trouble)]

    return under_lamp


@pytest.mark.parametrize("rate", [10, 15])
def test_a_hand_that_reflects_the_lamp_is_named(under_lamp, rate):
    verdict, messages = under_lamp(lamp_of(1), lamp_of(1), 0.2, rate)
    assert verdict.person_id == "ada"
    assert messages == [Flicker(True), Trouble("lamp", None), Flicker(False)]


@pytest.mark.parametrize(
    ("pattern", "rise"), [(1, 0.0), (1, 0.01), (2, 0.2)], ids=["dead", "drowned", "recorded"]
)
def test_without_the_lamps_own_pattern_the_hand_is_refused_and_the_lamp_reported(
    under_lamp, pattern, rise
):
    verdict, messages = under_lamp(lamp_of(1), lamp_of(pattern), rise)
    assert (verdict.person_id, verdict.reason) == (None, reasons.NO_REFLECTION)
    assert "needs" in verdict.detail
    assert "dead" in messages[1].cause


def test_a_lamp_that_is_never_switched_admits_nobody(under_lamp):
    verdict, _ = under_lamp(Lamp(), Lamp(), 0.2)
    assert (verdict.person_id, verdict.reason) == (None, reasons.NO_REFLECTION)


@pytest.mark.parametrize("rate", [10, 30])
def test_a_lagging_camera_sees_the_reflection_and_a_recording_hardly_ever_fits(rate):
    rng = np.random.default_rng(0)
    assert sum(show_hand(rng, rate, 0.2, replay=False)[0] for _ in range(100)) >= 97
    assert sum(show_hand(rng, rate, 0.2, replay=True)[0] for _ in range(400)) <= 2
