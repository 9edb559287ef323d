"""What the door says that it did with the lamp."""

from collections import deque

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kiosk.ipc.messages import LampTick
from kiosk.lamp.evidence import FIRST_WEIGHTS, Array

KEPT_TICKS = 320  # more than the longest attempt has
# The camera's delay hardly changes, so what passed hands showed of it speeds up the next check.
LEARNT_SHARE, FIRST_SHARE = 0.4, 0.05


class LampHistory:
    def __init__(self) -> None:
        self.weights = FIRST_WEIGHTS
        self._ticks: deque[LampTick] = deque(maxlen=KEPT_TICKS)

    def record(self, tick: LampTick) -> None:
        self._ticks.append(tick)

    def since(self, moment: float) -> list[LampTick]:
        """The level at that moment, and each tick after it."""
        first = LampTick(bool(self.lit_at(moment)), moment, chance=1.0)
        return [first, *(tick for tick in self._ticks if tick.began_at > moment)]

    def lit_at(self, times: ArrayLike) -> NDArray[np.bool_]:
        levels = np.array([False, *(tick.lit for tick in self._ticks)])
        return levels[np.searchsorted([tick.began_at for tick in self._ticks], np.asarray(times))]

    def learn(self, weights: Array) -> None:
        """Take the filters' weights from a hand that passed."""
        kept = (1 - LEARNT_SHARE - FIRST_SHARE) * self.weights
        self.weights = kept + LEARNT_SHARE * weights + FIRST_SHARE * FIRST_WEIGHTS
