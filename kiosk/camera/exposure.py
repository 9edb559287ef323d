"""Expose for the hand, with a short shutter.

A camera's own control meters the whole scene, which leaves a backlit hand black, and indoors it
opens the shutter for the whole frame, which smears a closing hand. An exposure here is the
shutter's time in seconds multiplied by the gain.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from kiosk.camera.frame import Frame, Image, Points

# One whole ripple of lights on 50 Hz mains. It also averages away 84% of that on 60 Hz.
SHORT_SHUTTER_SECONDS = 0.01
GAMMA = 2.2
BGR_WEIGHTS = (0.114, 0.587, 0.299)
# Of 255. It leaves room for the lamp to double the light on the skin.
SKIN_LEVEL = 125
# Light within this factor of the aim is left alone, since some cameras only halve and double.
TOLERANCE = 1.5
# A level over this is clipped, so it understates the light.
CLIPPED_LEVEL = 240
STEP_WHEN_CLIPPED = 1 / 8
LARGEST_STEP = 32.0
LONGEST_WAIT_FOR_HOLD_SECONDS = 0.6
PATCH = np.mgrid[-4:5:2, -4:5:2].reshape(2, -1).T  # pixels around each metered point
# Where a hand will be, as shares of the frame: it is then exposed before it can be found.
MIDDLE = np.mgrid[0.4:0.6:5j, 0.35:0.65:5j].reshape(2, -1).T


@dataclass(frozen=True)
class Limits:
    shortest_seconds: float
    longest_seconds: float
    most_gain: float

    def clamp(self, exposure: float) -> float:
        return min(max(exposure, self.shortest_seconds), self.longest_seconds * self.most_gain)

    def split(self, exposure: float) -> tuple[float, float]:
        """Seconds and gain. The shutter stays short until the gain is used up."""
        short = min(SHORT_SHUTTER_SECONDS, self.longest_seconds)
        gain = min(max(exposure / short, 1.0), self.most_gain)
        return exposure / gain, gain


class Controls(Protocol):
    @property
    def limits(self) -> Limits | None:
        """None if only the camera itself can set its exposure."""

    def exposure(self) -> float:
        """What the camera's own control has chosen, as nearly as it tells."""

    def set_exposure(self, seconds: float, gain: float) -> float:
        """Return the capture time from which frames show the change."""

    def hold_white_balance(self, hold: bool) -> None: ...


def level_at(image: Image, points: Points | None) -> float:
    """The median brightness around the points, or in the middle of the picture with none."""
    size = np.array(image.shape[1::-1])
    places = MIDDLE * size if points is None else points
    x, y = np.clip((places[:, None] + PATCH).astype(int), 0, size - 1).reshape(-1, 2).T
    return float(np.median(image[y, x] @ BGR_WEIGHTS))


def correction(level: float) -> float:
    """The factor on the exposure that would bring this level to the aim."""
    if level > CLIPPED_LEVEL:
        return STEP_WHEN_CLIPPED
    return min((SKIN_LEVEL / max(level, 1)) ** GAMMA, LARGEST_STEP)


class Meter:
    """Takes over a camera's exposure at its first frame. See `Source.expose_for`."""

    def __init__(self, controls: Controls) -> None:
        self._controls = controls
        self._exposure: float | None = None
        self._shows_from = 0.0
        self._last_step = 1.0
        self._damping = 1.0
        self._hold_asked_at: float | None = None
        self._holding = False

    def expose_for(self, frame: Frame, skin: Points | None, hold: bool) -> bool:
        now = frame.captured_at
        if not hold:
            self._hold_asked_at = None
            self._hold(False)
        elif self._hold_asked_at is None:
            self._hold_asked_at = now
        if self._holding or now < self._shows_from:
            return self._holding
        waited = 0.0 if self._hold_asked_at is None else now - self._hold_asked_at
        if (limits := self._controls.limits) and waited < LONGEST_WAIT_FOR_HOLD_SECONDS:
            if self._exposure is None:
                wanted = self._controls.exposure()
            else:
                wanted = self._exposure * self._step(correction(level_at(frame.image, skin)))
            if (wanted := limits.clamp(wanted)) != self._exposure:
                self._exposure = wanted
                self._shows_from = self._controls.set_exposure(*limits.split(wanted))
                return False
        self._hold(hold)
        return True

    def _step(self, factor: float) -> float:
        """A USB camera's gain has no unit, so a step may overshoot. Each overshoot halves them."""
        if 1 / TOLERANCE <= factor <= TOLERANCE:
            factor = self._damping = 1.0
        elif (factor - 1) * (self._last_step - 1) < 0:
            self._damping /= 2
        else:
            self._damping = min(1.0, self._damping * 1.25)
        self._last_step = factor
        return factor**self._damping

    def _hold(self, hold: bool) -> None:
        if hold != self._holding:
            self._holding = hold
            self._controls.hold_white_balance(hold)
