from types import SimpleNamespace

import numpy as np

from kiosk.camera.frame import Frame
from kiosk.ipc.messages import LampTick
from kiosk.lamp.history import LampHistory
from kiosk.recogniser.lighting import NIGHT_LIGHT_SECONDS, Lighting


class Camera:
    def __init__(self):
        self.calls = []

    def expose_for(self, frame, skin, hold=False):
        self.calls.append((frame.captured_at, hold))
        return True


def pipeline(in_attempt=False):
    return SimpleNamespace(
        is_in_attempt=in_attempt, is_flickering=in_attempt, was_dark=False, sighting=None
    )


def frame(level, now):
    return Frame(np.full((20, 20, 3), level, np.uint8), now)


def test_an_attempt_holds_the_exposure_that_suits_the_lit_hand():
    lamp, camera = LampHistory(), Camera()
    lamp.record(LampTick(True, 1.0, 1.0))
    lamp.record(LampTick(False, 1.3, 0.5))
    for now, in_attempt in [(0.8, False), (0.9, True), (1.02, True), (1.2, True), (1.4, True)]:
        Lighting(lamp).step(camera, frame(120, now), pipeline(in_attempt))
    assert camera.calls == [(0.8, False), (1.2, True)]


def test_the_night_light_comes_on_in_the_dark_and_stays_off_once_the_room_is_lit():
    lighting, lit, changes = Lighting(LampHistory()), False, []
    for now in np.arange(0, 3 * NIGHT_LIGHT_SECONDS, 0.25):
        level = 120 if lit or not 10 <= now < 100 else 5
        for message in lighting.step(Camera(), frame(level, now), pipeline()):
            lit = message.lit
            changes.append((lit, int(now)))
    assert changes == [(True, 10), (False, 70), (True, 71), (False, 131)]
