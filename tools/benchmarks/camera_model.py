"""A simulated camera at the door, for the tests and benchmarks of the lamp.

It takes a picture of a scene under steady light, and films it again: the room's light ripples
with the mains, the lamp adds to it in linear light, each row is exposed in its turn, and the
result gets gamma, noise and a late time stamp. Exposure is the camera's own until the door's real
exposure meter takes it over.
"""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from kiosk.camera.exposure import GAMMA, SKIN_LEVEL, Limits, Meter
from kiosk.camera.frame import Frame, Image, Points
from kiosk.lamp.history import LampHistory

CONTROL_DELAY_FRAMES = 5
OWN_CONTROL_SECONDS = 0.3  # the time constant of the camera's own exposure control
SAMPLES_IN_SHUTTER = 16
BANDS = 48  # of rows that are taken to be exposed together


@dataclass(frozen=True)
class Conditions:
    frames_per_second: float = 30
    mains_hertz: float = 50
    ripple: float = 0.3  # its amplitude, as a share of the room's light
    lamp: float = 0.5  # the lamp's light on the scene, where the usual room's is 1
    room: float = 1.0
    shutter_seconds: float = 0.005  # exposes the scene as it was given, in the usual room
    readout_seconds: float = 0.025  # from the first row to the last
    delay_seconds: float = 0.03  # from the end of the first row's exposure to the time stamp
    stamp_jitter_seconds: float = 0.0002
    noise: float = 2.0  # in pixel levels, at a gain of 1


@cache
def _noise(shape: tuple[int, ...]) -> NDArray[np.float32]:
    """Twice the frame's height, so that each frame can take another part of it."""
    return np.random.default_rng(0).standard_normal((2 * shape[0], *shape[1:]), np.float32)


class ModelCamera:
    def __init__(self, conditions: Conditions, lamp: LampHistory, rng: np.random.Generator) -> None:
        self.limits = Limits(1e-4, 1 / conditions.frames_per_second, most_gain=16)
        self._conditions = conditions
        self._lamp = lamp
        self._rng = rng
        self._ripple_hertz = 2 * (conditions.mains_hertz + rng.uniform(-0.05, 0.05))
        self._ripple_phase = rng.uniform(0, 2 * np.pi)
        self._meter = Meter(self)
        self._now = 0.0
        self._exposure = self.limits.clamp(conditions.shutter_seconds / conditions.room)
        self._changes: list[tuple[float, float]] = []  # from when, and to what exposure
        self._has_own_control = True

    def film(self, scene: Image, now: float) -> Frame:
        """The frame whose last row is read at `now`."""
        conditions, self._now = self._conditions, now
        while self._changes and self._changes[0][0] <= now:
            self._exposure = self._changes.pop(0)[1]
        seconds, gain = self.limits.split(self._exposure)
        rows = now - conditions.readout_seconds * np.linspace(1, 0, BANDS)
        moments = (
            rows[:, None] - seconds * (np.arange(SAMPLES_IN_SHUTTER) + 0.5) / SAMPLES_IN_SHUTTER
        )
        ripple = np.sin(2 * np.pi * self._ripple_hertz * moments + self._ripple_phase)
        light = conditions.room * (1 + conditions.ripple * ripple)
        light += conditions.lamp * self._lamp.lit_at(moments)
        linear = light.mean(axis=1) * self._exposure / conditions.shutter_seconds

        # Under a power law, a factor on the linear light is its root on the pixel's value.
        height = len(scene)
        factors = np.interp(np.linspace(0, BANDS - 1, height), range(BANDS), linear ** (1 / GAMMA))
        pixels = scene * factors.astype(np.float32)[:, None, None]
        noise = _noise(scene.shape)[(top := self._rng.integers(height)) : top + height]
        sigma = conditions.noise * np.sqrt(gain)
        image = np.asarray(cv2.addWeighted(pixels, 1, noise, sigma, 0, dtype=cv2.CV_8U), np.uint8)
        if self._has_own_control:
            self._follow_scene(image)
        jitter = self._rng.normal(0, conditions.stamp_jitter_seconds)
        return Frame(image, float(rows[0] + conditions.delay_seconds + jitter))

    def expose_for(self, frame: Frame, skin: Points | None, hold: bool = False) -> bool:
        return self._meter.expose_for(frame, skin, hold)

    def exposure(self) -> float:
        return self._exposure

    def set_exposure(self, seconds: float, gain: float) -> float:
        conditions, self._has_own_control = self._conditions, False
        due = self._now + (CONTROL_DELAY_FRAMES - 0.5) / conditions.frames_per_second
        self._changes.append((due, seconds * gain))
        return due - conditions.readout_seconds + conditions.delay_seconds

    def hold_white_balance(self, hold: bool) -> None:
        """The lamp here has the room's colour, so the white balance never moves."""

    def _follow_scene(self, image: Image) -> None:
        wanted = (SKIN_LEVEL / max(float(image[::8, ::8].mean()), 1)) ** GAMMA
        share = 1 / (OWN_CONTROL_SECONDS * self._conditions.frames_per_second)
        self._exposure = self.limits.clamp(self._exposure * wanted ** min(share, 1))
