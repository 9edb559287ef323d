"""The lights and the buzzer for each signal. Pure: the monotonic time is passed in."""

import math

import msgspec

from kiosk.config import OutputName
from kiosk.control import Display, Signal


class Rhythm(msgspec.Struct, frozen=True):
    on_seconds: float
    period_seconds: float
    repeats: float = math.inf

    def at(self, elapsed: float) -> tuple[bool, float]:
        """Whether it is on, and how long it stays so."""
        beats, phase = divmod(elapsed, self.period_seconds)
        if beats >= self.repeats:
            return False, math.inf
        on = phase < self.on_seconds
        return on, (self.on_seconds if on else self.period_seconds) - phase


STEADY = Rhythm(math.inf, math.inf)
SLOW = Rhythm(1.0, 2.0)
BLINK = Rhythm(0.25, 0.5)
QUICK = Rhythm(0.08, 0.16)
ALARM = Rhythm(0.5, 1.0)

Pattern = dict[OutputName, Rhythm]

PATTERNS: dict[Signal, Pattern] = {
    "ready": {"amber_light": STEADY},
    "working": {"amber_light": BLINK},
    "granted": {"green_light": STEADY, "buzzer": Rhythm(0.15, 0.3, 1)},
    "refused": {"red_light": STEADY, "buzzer": Rhythm(0.1, 0.2, 3)},
    "unlocked": {},
    "need_hand": {"amber_light": SLOW, "buzzer": Rhythm(0.05, 0.15, 2)},
    "need_card_or_pin": {"amber_light": SLOW, "buzzer": Rhythm(0.05, 0.15, 2)},
    "wait": {"red_light": STEADY, "amber_light": SLOW},
    "lockdown": {"red_light": STEADY},
    "out_of_order": {"red_light": SLOW},
}
BEND_NOW: Pattern = {"amber_light": QUICK, "buzzer": Rhythm(0.03, 0.1, 1)}


def pattern_for(display: Display) -> Pattern:
    if display.signal == "working" and display.hint == "bend_fingers":
        return BEND_NOW
    return PATTERNS[display.signal]


def with_lock(pattern: Pattern, unlocked: bool, alarm: bool) -> Pattern:
    """The green light follows the lock, whatever unlocked it."""
    pattern = dict(pattern)
    if unlocked:
        pattern["green_light"] = STEADY
    if alarm:
        pattern["buzzer"] = ALARM
    return pattern
