"""Checks that the hand of one attempt brightens and darkens with the lamp."""

import math
from dataclasses import dataclass

import numpy as np

from kiosk.camera.frame import Frame, Points
from kiosk.lamp.evidence import DELAYS_SECONDS, Array, Evidence, weigh
from kiosk.lamp.history import LampHistory
from kiosk.lamp.palm import change, palm_cells

# A video passes at most once in so many attempts.
ODDS_AGAINST_REPLAY = 2000
NEEDED_BITS = math.log2(ODDS_AGAINST_REPLAY)
# A screen reflects a little of the lamp too, and must not pass for skin.
LEAST_RISE = 0.1
# A hand that has not passed is refused after so long: with no evidence, and with too little.
HOPELESS_SECONDS, LONGEST_SECONDS = 3.5, 8.0


@dataclass(frozen=True)
class Reflection:
    bits: float  # the evidence that the lamp shone on this hand
    rise: float  # the light that the lamp added, as a share of the other light
    delay_seconds: float  # from the light to the camera's time stamp
    seconds: float  # for which the hand was watched

    @property
    def is_seen(self) -> bool:
        return self.bits >= NEEDED_BITS and self.rise >= LEAST_RISE

    @property
    def detail(self) -> str:
        return (
            f"the lamp added {max(self.rise, 0):.0%} to the light on the hand, needs "
            f"{LEAST_RISE:.0%}; evidence {self.bits:.1f} bits in {self.seconds:.1f} s, needs "
            f"{NEEDED_BITS:.1f}"
        )


class ReflectionMeter:
    def __init__(self, lamp: LampHistory) -> None:
        self._lamp = lamp
        self._weights = lamp.weights
        self._lost_bits = 0.0
        self._outline: Points | None = None
        self._cells: Array | None = None
        self._times: list[float] = []
        self._levels: list[float] = []
        self._evidence: Evidence | None = None

    def see(self, frame: Frame, outline: Points | None) -> None:
        """Take every frame. One too dark to show the hand is measured where the hand last was."""
        if outline is not None:
            self._outline = outline
        if self._outline is None:
            return
        cells = palm_cells(frame.image, self._outline)
        level = 0.0 if self._cells is None else self._levels[-1] + change(self._cells, cells)
        self._times.append(frame.captured_at)
        self._levels.append(level)
        self._cells, self._evidence = cells, None

    def restart(self) -> None:
        """The hand may now be another. Evidence against it stays, or each break were a new try."""
        self._lost_bits = min(self.measure().bits, 0.0)
        del self._times[:-1], self._levels[:-1]
        self._evidence = None

    @property
    def has_seen_enough(self) -> bool:
        """Whether the hand has passed, or there is no use in waiting longer."""
        seen = self.measure()
        return seen.is_seen or seen.seconds >= (
            LONGEST_SECONDS if seen.bits > 0 else HOPELESS_SECONDS
        )

    def measure(self) -> Reflection:
        if len(self._times) < 2:
            return Reflection(self._lost_bits, 0.0, 0.0, 0.0)
        evidence = self.evidence()
        bits = self._lost_bits + float(evidence.bits[-1])
        seconds = self._times[-1] - self._times[0]
        return Reflection(bits, evidence.rise, evidence.delay_seconds, seconds)

    def conclude(self) -> Reflection:
        """The final measure, from which the lamp's history learns if the hand passed."""
        reflection = self.measure()
        if reflection.is_seen:
            self._lamp.learn(self.evidence().weights)
        return reflection

    def evidence(self) -> Evidence:
        if self._evidence is None:
            times, levels = np.array(self._times), np.array(self._levels)
            ticks = self._lamp.since(times[0] - DELAYS_SECONDS[-1])
            self._evidence = weigh(ticks, times, levels, self._weights)
        return self._evidence
