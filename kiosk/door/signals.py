"""The lights and the buzzer for each signal. Pure: the monotonic time is passed in."""

import math

import msgspec

from kiosk.config import OutputName
from kiosk.control import Display, Signal
from kiosk.control.refusals import NOT_ALLOWED, told_of
from kiosk.ipc.messages import Hint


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

SHOW_HAND: Pattern = {"amber_light": SLOW, "buzzer": Rhythm(0.05, 0.15, 2)}
SHOW_CARD: Pattern = {"amber_light": BLINK, "red_light": BLINK, "buzzer": Rhythm(0.05, 0.15, 5)}
TRY_AGAIN: Pattern = {"red_light": STEADY, "buzzer": Rhythm(0.1, 0.2, 3)}
NOT_ALLOWED_NOW: Pattern = {"red_light": QUICK, "buzzer": Rhythm(1.5, 2.0, 1)}

PATTERNS: dict[Signal, Pattern] = {
    "ready": {"amber_light": STEADY},
    "working": {"amber_light": BLINK},
    "granted": {"green_light": STEADY, "buzzer": Rhythm(0.15, 0.3, 1)},
    "refused": TRY_AGAIN,
    "unlocked": {},
    "need_hand": SHOW_HAND,
    "need_card_or_pin": SHOW_CARD,
    "wait": {"red_light": STEADY, "amber_light": SLOW},
    "lockdown": {"red_light": STEADY},
    "out_of_order": {"red_light": SLOW},
    "enrol_offer": SHOW_HAND,
    "enrol_again": SHOW_HAND,
    "enrol_confirm": SHOW_CARD,
    "enrolled": {"green_light": BLINK, "buzzer": Rhythm(0.35, 0.5, 3)},
    "enrol_failed": TRY_AGAIN,
}
CUES: dict[Hint, Pattern] = {
    "closer": {"amber_light": Rhythm(0.85, 1.0), "buzzer": Rhythm(0.02, 0.5, 8)},
    "bend_fingers": {"amber_light": QUICK, "buzzer": Rhythm(0.03, 0.1, 1)},
    "open_hand": {"amber_light": STEADY, "buzzer": Rhythm(0.4, 0.5, 1)},
    "remove_hand": {"amber_light": Rhythm(0.1, 1.0), "buzzer": Rhythm(0.3, 0.45, 2)},
}


def pattern_for(display: Display) -> Pattern:
    if display.signal in ("working", "enrol_offer") and display.hint in CUES:
        return CUES[display.hint]
    if display.signal == "refused" and told_of(display.reason) in NOT_ALLOWED:
        return NOT_ALLOWED_NOW
    return PATTERNS[display.signal]


def with_lock(pattern: Pattern, unlocked: bool, alarm: bool) -> Pattern:
    """The green light follows the lock, whatever unlocked it."""
    pattern = dict(pattern)
    if unlocked:
        pattern["green_light"] = STEADY
    if alarm:
        pattern["buzzer"] = ALARM
    return pattern
