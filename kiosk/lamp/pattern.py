"""When the lamp switches. The time and the randomness are passed in, and no arrays are loaded.

At every tick the lamp either switches or stays as it is, by the toss of a coin. The flash limit
overrules the coin, and each tick reports the odds that it really had.
"""

import math
from collections import deque
from random import Random

from kiosk.ipc.messages import Flicker, LampTick, NightLight

# Longer than a frame at 15 frames a second, so that such a camera sees every tick.
TICK_SECONDS = 0.072
CHANCE_TO_SWITCH_ON = 0.45
# By the number of switches in the last second. A fair coin would use up the flash limit in bursts,
# and then give no evidence until that second had passed.
CHANCES_TO_SWITCH_OFF = (0.5, 0.44, 0.38, 0.32, 0.26, 0.2, 0.0)
# WCAG 2.3.1 allows three flashes in any second. A flash is two switches.
MOST_SWITCHES_IN_A_SECOND = 6
SECOND = 1.005  # a pin moves a little after the clock is read
MOST_DARK_TICKS = 3
# In a dark corridor the camera is blind while the lamp is off, and would miss the gesture.
MOST_BLIND_TICKS = 1
LONGEST_FLICKER_SECONDS = 20.0


class Pattern:
    """One for the life of the lamp, so that the flash limit holds across attempts too."""

    def __init__(self, random: Random) -> None:
        self.lit = False
        self._random = random
        never = [-math.inf] * MOST_SWITCHES_IN_A_SECOND
        self._switched_at = deque(never, maxlen=MOST_SWITCHES_IN_A_SECOND)

    def flicker(self, now: float, is_blind_unlit: bool = False) -> LampTick:
        darkest_seconds = (MOST_BLIND_TICKS if is_blind_unlit else MOST_DARK_TICKS) * TICK_SECONDS
        if self.lit:
            recent = sum(now - moment <= SECOND for moment in self._switched_at)
            may_light_again = self._is_safe(now + darkest_seconds, switches=2)
            return self._tick(now, CHANCES_TO_SWITCH_OFF[recent] if may_light_again else 0.0)
        is_due = now - self._switched_at[-1] > darkest_seconds - TICK_SECONDS / 2
        return self._tick(now, 1.0 if is_due else CHANCE_TO_SWITCH_ON)

    def rest(self, now: float, lit: bool) -> LampTick:
        """Go to a steady level, which the flash limit may put off to a later tick."""
        return self._tick(now, float(lit != self.lit))

    def _is_safe(self, moment: float, switches: int) -> bool:
        """Whether the last of so many more switches may come at that moment."""
        return moment - self._switched_at[switches - 1] > SECOND

    def _tick(self, now: float, chance_to_switch: float) -> LampTick:
        chance = chance_to_switch if self._is_safe(now, switches=1) else 0.0
        if self._random.random() >= chance:
            return LampTick(self.lit, now, 1 - chance)
        self.lit = not self.lit
        self._switched_at.append(now)
        return LampTick(self.lit, now, chance)


class Switcher:
    """Follows the recogniser's wishes. While it `is_busy`, it needs a `tick` at every tick."""

    def __init__(self, random: Random) -> None:
        self._pattern = Pattern(random)
        self._flicker = Flicker(False)
        self._flicker_ends_at = -math.inf
        self._rests_lit = False

    def hear(self, wish: Flicker | NightLight, now: float) -> None:
        if isinstance(wish, NightLight):
            self._rests_lit = wish.lit
        else:
            self._flicker = wish
            self._flicker_ends_at = now + LONGEST_FLICKER_SECONDS if wish.wanted else -math.inf

    def is_busy(self, now: float) -> bool:
        return now < self._flicker_ends_at or self._pattern.lit != self._rests_lit

    def tick(self, now: float) -> LampTick:
        if now < self._flicker_ends_at:
            return self._pattern.flicker(now, self._flicker.is_blind_unlit)
        return self._pattern.rest(now, self._rests_lit)
