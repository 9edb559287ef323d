import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kiosk.camera.exposure import GAMMA, Limits, Meter, level_at
from kiosk.camera.frame import Frame

FRAME_SECONDS = 1 / 30
DELAY_SECONDS = 7 * FRAME_SECONDS
HAND = np.array([[5.0, 5], [8, 10], [14, 8]])
INDOORS = 3.5  # light that the camera's own 30 ms at a gain of 2 exposes well


class Camera:
    """A hand in the corner of a scene. Light is the share of white that a second gathers."""

    limits = Limits(30e-6, FRAME_SECONDS, 16)

    def __init__(self, hand=INDOORS, scene=INDOORS, real_gain=lambda gain: gain):
        self.hand, self.scene, self.real_gain = hand, scene, real_gain
        self.now, self.settings, self.balance_held = 0.0, [(0.0, 0.03, 2.0)], False
        self.meter = Meter(self)

    def exposure(self):
        return 0.06

    def set_exposure(self, seconds, gain):
        self.settings.append((self.now + DELAY_SECONDS, seconds, gain))
        return self.now + DELAY_SECONDS

    def hold_white_balance(self, hold):
        self.balance_held = hold

    def step(self, skin=HAND, hold=False):
        self.now += FRAME_SECONDS
        *_, (_, self.shutter, gain) = (each for each in self.settings if each[0] <= self.now)
        light = np.full((48, 64, 1), self.scene, float)
        light[:16, :20] = self.hand
        linear = np.minimum(light * self.shutter * self.real_gain(gain), 1)
        image = (255 * linear ** (1 / GAMMA)).astype(np.uint8).repeat(3, axis=2)
        self.level = level_at(image, HAND)
        return self.meter.expose_for(Frame(image, self.now), skin, hold)

    def run(self, seconds, **how):
        return [self.step(**how) for _ in range(round(seconds / FRAME_SECONDS))]


def test_indoors_the_shutter_is_short_and_the_picture_no_darker():
    camera = Camera()
    camera.run(1)
    assert (camera.shutter, camera.level) == (pytest.approx(0.01), pytest.approx(125, abs=3))


def test_a_backlit_hand_is_exposed_before_the_hold_begins():
    camera = Camera(hand=10, scene=300)
    camera.run(2, skin=None)
    assert camera.level < 35
    settled = camera.run(0.3, hold=True)
    assert (settled[0], settled[-1], camera.balance_held) == (False, True, True)
    assert camera.level == pytest.approx(125, abs=10)


def test_nothing_moves_during_a_hold_and_all_moves_again_after_it():
    camera = Camera()
    camera.run(1, hold=True)
    before = list(camera.settings)
    camera.hand *= 3
    assert all(camera.run(1, hold=True))
    assert camera.settings == before
    camera.run(0.5)
    assert (camera.level, camera.balance_held) == (pytest.approx(125, abs=3), False)


def test_light_that_never_settles_does_not_put_off_the_hold():
    camera = Camera()
    for count in range(30):
        camera.hand = INDOORS * (4 if count // 8 % 2 else 1 / 4)
        settled = camera.step(hold=True)
    assert settled


def test_in_the_dark_the_shutter_lengthens_only_once_the_gain_is_used_up():
    camera = Camera(hand=INDOORS / 6)
    camera.run(1)
    assert camera.settings[-1][1:] == (pytest.approx(0.022, abs=0.002), 16)
    camera.hand = 0
    assert camera.run(2)[-1]
    assert camera.shutter == pytest.approx(FRAME_SECONDS)


@settings(max_examples=20, deadline=None, derandomize=True)
@given(stops=st.floats(-2, 10), steepness=st.floats(0.8, 3))
def test_it_comes_to_rest_in_any_light_whatever_a_cameras_gain_means(stops, steepness):
    camera = Camera(hand=INDOORS * 2**stops, real_gain=lambda gain: gain**steepness)
    assert all(camera.run(4)[-30:])
    assert 100 < camera.level < 152


def test_points_outside_the_frame_are_metered_at_its_edge():
    assert level_at(np.full((4, 4, 3), 9, np.uint8), np.array([[-50.0, 900]])) == pytest.approx(9)
