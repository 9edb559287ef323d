"""Does the hand brighten and darken with the lamp? A recording cannot know the pattern."""

from collections import deque
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from kiosk.camera.frame import Frame
from kiosk.ipc.messages import LampSwitched
from kiosk.vision.hand import INDEX, LITTLE, WRIST, Hand

# `python -m benchmarks.liveness.lamp` measures what these let through, and whom they turn away.
MIN_SWITCHES = 12
MIN_FRAMES = 26
MIN_AGREEMENT = 0.8
MIN_RISE = 0.02
# A frame's time stamp may be later than its exposure by this much.
CAMERA_DELAYS_SECONDS = np.arange(0, 0.105, 0.01)
# A change is measured over about this long, so that one spread over two frames counts whole.
CHANGE_SECONDS = 0.08
KEPT_SWITCHES = 512


class Lamp:
    """What the door says it did with the lamp."""

    def __init__(self) -> None:
        self._switches: deque[LampSwitched] = deque(maxlen=KEPT_SWITCHES)

    def record(self, switch: LampSwitched) -> None:
        self._switches.append(switch)

    def lit_at(self, times: NDArray[np.float64]) -> NDArray[np.float64]:
        """1 or 0 for each time."""
        levels = np.array([0.0, *(switch.lit for switch in self._switches)])
        return levels[np.searchsorted([switch.switched_at for switch in self._switches], times)]


@dataclass(frozen=True)
class Reflection:
    agreement: float  # the correlation of the hand's changes with the lamp's
    rise: float  # how much brighter the lit hand is, as a share

    @property
    def is_seen(self) -> bool:
        return self.agreement >= MIN_AGREEMENT and self.rise >= MIN_RISE

    @property
    def detail(self) -> str:
        return (
            f"the lamp brightened the hand by {self.rise:.1%}, needs {MIN_RISE:.0%}; "
            f"agreement {self.agreement:.2f}, needs {MIN_AGREEMENT}"
        )


class ReflectionMeter:
    """The brightness of one unbroken track, to set beside the lamp's pattern."""

    def __init__(self, lamp: Lamp) -> None:
        self._lamp = lamp
        self._times: list[float] = []
        self._levels: list[float] = []

    def add(self, captured_at: float, log_brightness: float) -> None:
        self._times.append(captured_at)
        self._levels.append(log_brightness)

    def see(self, frame: Frame, hand: Hand | None) -> None:
        if hand:
            wrist, index, little = hand.outline[[WRIST, INDEX[0], LITTLE[0]]]
            side = max(2, round(0.3 * hand.length_pixels))
            centre = 0.6 * wrist + 0.2 * (index + little)
            pixels = cv2.getRectSubPix(frame.image, (side, side), centre.tolist())
            self.add(frame.captured_at, float(np.log(pixels.mean() + 8)))

    def restart(self) -> None:
        """The track broke, so what was seen proves nothing about the hand that is there now."""
        self._times, self._levels = [], []

    @property
    def has_seen_enough(self) -> bool:
        switches = int(np.count_nonzero(np.diff(self._lamp.lit_at(np.array(self._times)))))
        return len(self._times) >= MIN_FRAMES and switches >= MIN_SWITCHES

    def measure(self) -> Reflection:
        times, levels = np.array(self._times), np.array(self._levels)
        # Changes and not levels, so that drift and the camera's slow exposure control drop out.
        gap = max(1, round(CHANGE_SECONDS / float(np.median(np.diff(times)))))
        lit = self._lamp.lit_at(times - CAMERA_DELAYS_SECONDS[:, None])
        fits = (fit(levels[gap:] - levels[:-gap], row[gap:] - row[:-gap]) for row in lit)
        return max(fits, key=lambda reflection: reflection.agreement)


def fit(changes: NDArray[np.float64], switches: NDArray[np.float64]) -> Reflection:
    rise = float(np.median((changes * switches)[switches != 0])) if switches.any() else 0.0
    if rise <= 0:
        return Reflection(0.0, 0.0)
    # A passing shadow must count for no more than one switch.
    changes = np.clip(changes, -rise, rise)
    agreement = changes @ switches / (np.linalg.norm(changes) * np.linalg.norm(switches))
    return Reflection(float(agreement), float(np.expm1(rise)))
