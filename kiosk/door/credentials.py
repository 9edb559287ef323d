"""From a verdict, a card or a keypad to the person who is there, if anyone is known."""

import asyncio
import math
import time
from collections import deque
from copy import replace
from pathlib import Path

from kiosk.access.admission import Claim
from kiosk.access.invitations import CODE_DIGITS
from kiosk.access.lockout import CARD_TRIES, HandDelay, Keypad, PinLimit
from kiosk.access.pins import MAX_DIGITS, MIN_DIGITS, fewest_digits, pin_holder
from kiosk.access.rules import Rules
from kiosk.door.access_controller import AccessController
from kiosk.door.active_bundle import ActiveBundle
from kiosk.door.async_utils import Worker
from kiosk.door.self_enrolment import SelfEnrolment
from kiosk.door.stored.spent_tries import SpentTries
from kiosk.hardware import wiegand
from kiosk.hardware.readings import Missed
from kiosk.ipc.freshness import staleness
from kiosk.ipc.messages import Verdict

REMEMBERED_ATTEMPTS = 256
STORE_SECONDS = 30.0


class HandInput:
    """Checks the recogniser's verdicts, and slows down someone who keeps trying."""

    def __init__(self, controller: AccessController, bundle: ActiveBundle) -> None:
        self.delay = HandDelay()
        self._controller = controller
        self._bundle = bundle
        self._attempts: deque[str] = deque(maxlen=REMEMBERED_ATTEMPTS)

    def take(self, verdict: Verdict) -> None:
        if verdict.attempt_id in self._attempts:
            return
        self._attempts.append(verdict.attempt_id)
        now, bundle = time.monotonic(), self._bundle.roster.bundle
        measures = {name: getattr(verdict, name) for name in ("score", "sharpness", "brightness")}
        # `recognised_id` only names a refusal in the log: nothing is presented without `person_id`.
        person_id = verdict.person_id or verdict.recognised_id
        claim = Claim(person_id, ("hand",), measures, gesture_waived=verdict.gesture_waived)
        refuse = self._controller.refuse
        # The same answer for a known hand and a stranger's, or the wait would teach something.
        if (verdict.usable_hand or verdict.person_id) and (left := self.delay.seconds_left(now)):
            refuse(claim, "too_many_refusals", f"{left:.0f} s of the delay were left")
        elif verdict.person_id is None:
            if verdict.usable_hand:
                self.delay = self.delay.after_refusal(now)
            refuse(claim, verdict.reason, verdict.detail)
        elif stale := staleness(verdict.captured_at, now):
            refuse(claim, "stale_verdict", stale)
        elif bundle is None or verdict.bundle_number != bundle.number:
            refuse(claim, "bundle_changed", f"recognised with bundle {verdict.bundle_number}")
        elif self._controller.present(claim) and not claim.gesture_waived:
            self.delay = HandDelay()


def _next_try(seconds: float) -> str:
    return f"the next try is in {seconds:.0f} s"


class ReaderInput:
    """Cards and keys. Their numbers are secrets, and are never logged."""

    def __init__(
        self,
        controller: AccessController,
        bundle: ActiveBundle,
        enrolment: SelfEnrolment,
        state_dir: Path,
    ) -> None:
        self._enrolment = enrolment
        self._controller = controller
        self._bundle = bundle
        self._keypad = Keypad()
        self._card_tries = CARD_TRIES
        self._last_unknown_card: int | None = None
        self._pin_limit = PinLimit()
        self._spent = SpentTries(state_dir)
        self._hasher = Worker("pins")
        self._pins: asyncio.Queue[tuple[str, float]] = asyncio.Queue(maxsize=1)

    def take(self, reading: Missed | wiegand.Card | wiegand.Key | wiegand.Garbled) -> None:
        match reading:
            case Missed(what):
                self._keypad = Keypad()
                self._controller.refuse(Claim(None, ()), "stale_input", f"the {what} was read late")
            case wiegand.Card(number):
                self._check_card(number)
            case wiegand.Key(key):
                self._keypad, pin = self._keypad.press(key, time.monotonic())
                if pin and not self._pins.full():
                    self._pins.put_nowait((pin, time.monotonic()))
            case wiegand.Garbled(length) if length >= min(wiegand.CARD_LENGTHS) // 2:
                # Anything shorter is noise on the wires, and no person's doing.
                detail = f"{length} bits, or wrong parity; a card has 26 or 34"
                self._controller.refuse(Claim(None, ("card",)), "unreadable_card", detail)

    def keypad_wait_seconds(self) -> float:
        """Until the keypad takes the shortest PIN that can open this door by itself."""
        pins = self._bundle.roster.pins
        return self._pin_limit.seconds_left(time.monotonic(), fewest_digits(pins), pins)

    def clear_lockout(self) -> None:
        self._pin_limit, self._card_tries = PinLimit(), CARD_TRIES

    async def store_tries(self) -> bool:
        return await self._spent.store(self._pin_limit.spent(time.monotonic()))

    async def run(self) -> None:
        """Check PINs one at a time, and keep the disk's count of spent tries true."""
        self._pin_limit = PinLimit().resumed(await self._spent.load(), time.monotonic())
        while True:
            await self.store_tries()
            try:
                pin, typed_at = await asyncio.wait_for(self._pins.get(), STORE_SECONDS)
            except TimeoutError:
                continue
            await self._check_pin(pin, typed_at)

    def _check_card(self, number: int) -> None:
        # A right card or PIN is refused too, or the wait would not slow a guesser.
        if left := self._card_tries.seconds_left(time.monotonic()):
            self._controller.refuse(Claim(None, ("card",)), "too_many_cards", _next_try(left))
            return
        holder = self._bundle.roster.rules.card_holder(number)
        # One wrong card, shown again and again, is a single guess.
        if holder is None and number != self._last_unknown_card:
            self._last_unknown_card = number
            self._card_tries = self._card_tries.after_wrong_guess(time.monotonic())
        self._present(Claim(holder, ("card",), card=number), "unknown_card")

    async def _check_pin(self, pin: str, typed_at: float) -> None:
        nobody, roster, now = Claim(None, ("pin",)), self._bundle.roster, time.monotonic()
        could_be_right = MIN_DIGITS <= len(pin) <= MAX_DIGITS  # any other costs no try
        rules, pins = roster.rules, roster.pins if could_be_right else 0
        first = self._controller.first_factor
        left = self._pin_limit.seconds_left(now, len(pin), pins)
        if left and first and "pin" not in first.factors:
            # Compared with one person's PIN alone, a guess has the same odds on any size of site.
            people = {key: each for key, each in rules.people.items() if key == first.person_id}
            rules, pins = replace(rules, people=people), min(pins, 1)
            left = self._pin_limit.seconds_left(now, len(pin), pins)
        if left == math.inf:
            detail = f"with {pins:,} PINs on the site, one alone needs {fewest_digits(pins)} digits"
            self._controller.refuse(nobody, "pin_too_short", detail)
        elif left:
            self._controller.refuse(nobody, "too_many_pins", _next_try(left))
        else:
            holder = invited = None
            if could_be_right:
                holder, invited = await self._spend_try(pin, rules, pins)
            if stale := staleness(typed_at, time.monotonic()):
                self._controller.refuse(nobody, "stale_input", stale)
            elif invited:
                self._enrolment.present_code(invited)
            else:
                self._present(Claim(holder, ("pin",)), "wrong_pin")

    async def _spend_try(self, pin: str, rules: Rules, pins: int) -> tuple[str | None, str | None]:
        """Whose PIN it is, or else whose one-time code. Either way, a wrong one costs a try.

        Paid for first, or a guesser could cut the power as soon as the door stays shut.
        """
        before = self._pin_limit
        self._pin_limit = before.after_wrong_guess(time.monotonic(), len(pin), pins)
        await self.store_tries()
        holder = await self._hasher.run(pin_holder, rules, pin)
        may_be_code = holder is None and len(pin) == CODE_DIGITS
        invited = await self._enrolment.holder_of(pin) if may_be_code else None
        if holder or invited:
            self._pin_limit = before
        return holder, invited

    def _present(self, claim: Claim, reason_if_unknown: str) -> None:
        if claim.person_id is None:
            self._controller.refuse(claim, reason_if_unknown)
        else:
            self._enrolment.present(claim)
