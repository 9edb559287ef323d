"""From a verdict, a card or a keypad to the person who is there, if anyone is known."""

import asyncio
import time
from collections import deque
from contextlib import suppress
from pathlib import Path

from kiosk.access.admission import Claim
from kiosk.access.lockout import CARD_TRIES, PIN_TRIES, HandDelay, Keypad, Tries
from kiosk.access.pins import MAX_DIGITS, MIN_DIGITS, pin_holder
from kiosk.access.policy import Factor
from kiosk.door.access_controller import AccessController
from kiosk.door.active_bundle import ActiveBundle
from kiosk.door.async_utils import Worker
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
        claim = Claim(verdict.person_id, ("hand",), measures)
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
        elif self._controller.present(claim):
            self.delay = HandDelay()


class ReaderInput:
    """Cards and keys. Their numbers are secrets, and are never logged."""

    def __init__(self, controller: AccessController, bundle: ActiveBundle, state_dir: Path) -> None:
        self._controller = controller
        self._bundle = bundle
        self._keypad = Keypad()
        self._card_tries = CARD_TRIES
        self._last_unknown_card: int | None = None
        self._pin_tries = PIN_TRIES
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

    async def run(self) -> None:
        """Check PINs one at a time, and keep the disk's count of spent tries true."""
        self._pin_tries = PIN_TRIES.resumed(await self._spent.load(), time.monotonic())
        while True:
            await self._store_tries()
            with suppress(TimeoutError):
                await self._check_pin(*await asyncio.wait_for(self._pins.get(), STORE_SECONDS))

    def _check_card(self, number: int) -> None:
        if self._must_wait(self._card_tries, "card"):
            return
        holder = self._bundle.roster.rules.card_holder(number)
        # One wrong card, shown again and again, is a single guess.
        if holder is None and number != self._last_unknown_card:
            self._last_unknown_card = number
            self._card_tries = self._card_tries.after_wrong_guess(time.monotonic())
        self._present(Claim(holder, ("card",), card=number), "unknown_card")

    def _must_wait(self, tries: Tries, factor: Factor) -> bool:
        """A right card or PIN is refused too, or the wait would not slow a guesser."""
        if left := tries.seconds_left(time.monotonic()):
            detail = f"the next try is in {left:.0f} s"
            self._controller.refuse(Claim(None, (factor,)), f"too_many_{factor}s", detail)
        return left > 0

    async def _check_pin(self, pin: str, typed_at: float) -> None:
        if self._must_wait(self._pin_tries, "pin"):
            return
        could_be_right = MIN_DIGITS <= len(pin) <= MAX_DIGITS  # any other costs no try
        holder = await self._spend_try(pin) if could_be_right else None
        if stale := staleness(typed_at, time.monotonic()):
            self._controller.refuse(Claim(None, ("pin",)), "stale_input", stale)
        else:
            self._present(Claim(holder, ("pin",)), "wrong_pin")

    async def _spend_try(self, pin: str) -> str | None:
        """Paid for first, or a guesser could cut the power as soon as the door stays shut."""
        before = self._pin_tries
        self._pin_tries = before.after_wrong_guess(time.monotonic())
        await self._store_tries()
        holder = await self._hasher.run(pin_holder, self._bundle.roster.rules, pin)
        if holder is not None:
            self._pin_tries = before
        return holder

    async def _store_tries(self) -> None:
        await self._spent.store(self._pin_tries.spent(time.monotonic()))

    def _present(self, claim: Claim, reason_if_unknown: str) -> None:
        if claim.person_id is None:
            self._controller.refuse(claim, reason_if_unknown)
        else:
            self._controller.present(claim)
