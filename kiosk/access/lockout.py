"""What slows down someone who keeps trying. Pure: the monotonic time is passed in."""

import math
from copy import replace

import msgspec

from kiosk.access.pins import MAX_DIGITS, MOST_ODDS_OF_A_GUESS, odds_of_a_guess

FREE_REFUSALS = 2
LONGEST_DELAY_SECONDS = 30.0
FORGET_REFUSALS_SECONDS = 120.0

KEY_GAP_SECONDS = 10.0


class HandDelay(msgspec.Struct, frozen=True):
    """From the third refusal in a row, hands wait 2, 4, 8, 16 and then 30 seconds."""

    refusals: int = 0
    ends_at: float = float("-inf")

    def after_refusal(self, now: float) -> "HandDelay":
        refusals = 1 if now > self.ends_at + FORGET_REFUSALS_SECONDS else self.refusals + 1
        doublings = min(refusals - FREE_REFUSALS, 8)
        seconds = min(2.0**doublings, LONGEST_DELAY_SECONDS) if doublings > 0 else 0.0
        return HandDelay(refusals, now + seconds)

    def seconds_left(self, now: float) -> float:
        return max(0.0, self.ends_at - now)


class Tries(msgspec.Struct, frozen=True):
    """So many wrong guesses at once, and then one at a time as they are restored.

    A right one restores nothing, or a guesser could wait for others to come and go.
    """

    most: int
    seconds_each: float
    restored_at: float = float("-inf")

    def resumed(self, spent: int, now: float) -> "Tries":
        """After a restart. Nobody can vouch for the time between, so it restores nothing."""
        return replace(self, restored_at=now + spent * self.seconds_each)

    def spent(self, now: float) -> int:
        """One that is partly restored counts whole."""
        return math.ceil(round(max(0.0, self.restored_at - now) / self.seconds_each, 9))

    def after_wrong_guess(self, now: float, cost: float = 1.0) -> "Tries":
        return replace(self, restored_at=max(self.restored_at, now) + cost * self.seconds_each)

    def seconds_left(self, now: float, cost: float = 1.0) -> float:
        if cost > self.most:
            return math.inf
        return max(0.0, self.restored_at - now - (self.most - cost) * self.seconds_each)


PIN_TRIES = Tries(most=5, seconds_each=600.0)
CARD_TRIES = Tries(most=20, seconds_each=30.0)
# An enrolment compares about ten showings with the gallery and refuses none, so it has its own
# limit, at about the rate that `HandDelay` allows.
ENROLMENT_TRIES = Tries(most=5, seconds_each=300.0)
# Each unit is a chance of 1 in 100,000: 50 at once and 48 more in a day stay under 1 in 1,000.
PIN_ODDS = Tries(most=50, seconds_each=1800.0)


class PinLimit(msgspec.Struct, frozen=True):
    """Limits wrong PINs by their number, and by the chance that each had of being right.

    `pins` is how many PINs the guess is compared with.
    """

    tries: Tries = PIN_TRIES
    odds: Tries = PIN_ODDS

    def seconds_left(self, now: float, digits: int, pins: int) -> float:
        """Infinite for a PIN that is too short for so many."""
        cost = self._cost(digits, pins)
        return max(self.tries.seconds_left(now), self.odds.seconds_left(now, cost))

    def after_wrong_guess(self, now: float, digits: int, pins: int) -> "PinLimit":
        odds = self.odds.after_wrong_guess(now, self._cost(digits, pins))
        return PinLimit(self.tries.after_wrong_guess(now), odds)

    def spent(self, now: float) -> tuple[int, int]:
        return self.tries.spent(now), self.odds.spent(now)

    def resumed(self, spent: tuple[int, int], now: float) -> "PinLimit":
        return PinLimit(self.tries.resumed(spent[0], now), self.odds.resumed(spent[1], now))

    def _cost(self, digits: int, pins: int) -> float:
        return odds_of_a_guess(digits, pins) / MOST_ODDS_OF_A_GUESS * self.odds.most


class Keypad(msgspec.Struct, frozen=True):
    """Digits so far. `#` ends a PIN; `*` or a pause starts again."""

    digits: str = ""
    typed_at: float = float("-inf")

    def press(self, key: str, now: float) -> tuple["Keypad", str | None]:
        digits = self.digits if now <= self.typed_at + KEY_GAP_SECONDS else ""
        if key in "*#":
            return Keypad(), digits if key == "#" and digits else None
        return Keypad((digits + key)[: MAX_DIGITS + 1], now), None
