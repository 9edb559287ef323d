"""Someone known has shown a hand, a card or a PIN. Let them in, ask for more, or refuse."""

import itertools
import time
from collections.abc import Callable
from typing import Any

import msgspec

from kiosk.access import lock, policy
from kiosk.config import DoorConfig
from kiosk.control import Credential, Display
from kiosk.door.active_bundle import Knowledge
from kiosk.door.async_utils import Timer
from kiosk.door.latch import Latch
from kiosk.door.modes import Modes
from kiosk.door.reporter import Reporter

SECOND_FACTOR_SECONDS = 20.0
PANEL_SECONDS = 3.0
OUTCOME_SECONDS = 2.0


class Claim(msgspec.Struct, frozen=True):
    """All that one person has just shown."""

    person_id: str | None
    factors: tuple[policy.Factor, ...]
    measures: dict[str, Any] = {}  # of the hand, for the event
    card: int | None = None


class Entrance:
    def __init__(
        self,
        door: DoorConfig,
        latch: Latch,
        knowledge: Knowledge,
        modes: Modes,
        reporter: Reporter,
        send_to_panel: Callable[[Credential], None],
    ) -> None:
        self._door = door
        self._latch = latch
        self._knowledge = knowledge
        self._modes = modes
        self._reporter = reporter
        self._send_to_panel = send_to_panel
        self._outcome: Display | None = None
        self._outcome_timer = Timer(lambda: self._show(None))
        self._first: Claim | None = None
        self._first_ends_at = 0.0
        self._first_timer = Timer(self._give_up_on_first)
        self._forwarded: tuple[int, Claim] | None = None
        self._panel_timer = Timer(self._give_up_on_panel)
        self._request_ids = itertools.count(time.monotonic_ns() // 1000)  # unique across restarts

    def display(self) -> Display | None:
        """None while no claim concerns the person at the door."""
        if self._outcome:
            return self._outcome
        if self._first:
            return Display(
                signal="need_card_or_pin" if "hand" in self._first.factors else "need_hand"
            )
        return Display(signal="working", hint="remove_hand") if self._forwarded else None

    def present(self, person_id: str, claim: Claim) -> bool:
        """Returns whether the rules let this person in, now or with a second factor."""
        # After a freeze, a fresh reading is heard before the overdue timer.
        first = self._first if time.monotonic() < self._first_ends_at else None
        if first and first.person_id == person_id and first.factors != claim.factors:
            self._await_second(None)
            card = first.card if claim.card is None else claim.card
            claim = Claim(
                person_id, first.factors + claim.factors, first.measures | claim.measures, card
            )
        else:
            self._give_up_on_first()
        reason, detail = self._judge(person_id, claim)
        if reason == "second_factor_needed":
            self._await_second(claim)
            self._show(None)
        elif reason != "allowed":
            self.refuse(claim, reason, detail)
        elif self._door.decided_by == "panel":
            self._forward(person_id, claim)
        else:
            rules = self._knowledge.roster.rules
            seconds = policy.unlock_seconds(rules, person_id, self._door.unlock_seconds)
            self._grant(claim, detail, seconds)
            self._latch.apply(lock.Admit("+".join(claim.factors), seconds), person_id)
        return reason in ("allowed", "second_factor_needed")

    def refuse(self, claim: Claim, reason: str, detail: str = "") -> None:
        self._reporter.record("denied", reason, detail, person_id=claim.person_id, **claim.measures)
        self._show(Display(signal="refused", reason=reason), OUTCOME_SECONDS)

    def hear_panel(self, request_id: int, granted: bool) -> bool:
        """The panel drives its own lock. Returns whether this answer was awaited."""
        if self._forwarded is None or self._forwarded[0] != request_id:
            return False
        claim, self._forwarded = self._forwarded[1], None
        if granted:
            self._grant(claim, "by the panel", OUTCOME_SECONDS)
        else:
            self.refuse(claim, "panel_refused")
        return True

    def notice_lock(self) -> None:
        """A welcome must not outlast the unlock that it announces."""
        welcoming = self._outcome is not None and self._outcome.signal == "granted"
        if welcoming and self._door.decided_by == "kiosk" and not self._latch.state.unlocked_by:
            self._show(None)

    def _judge(self, person_id: str, claim: Claim) -> tuple[str, str]:
        if self._latch.state.lockdown:
            return "lockdown", ""
        if person_id in self._modes.overrides.blocked:
            return "blocked", "blocked at this door"
        roster, now = self._knowledge.roster, self._knowledge.trusted_now()
        decision = policy.decide(roster.rules, person_id, roster.door_name, now, claim.factors)
        return decision.reason, decision.detail

    def _grant(self, claim: Claim, detail: str, seconds: float) -> None:
        by = "+".join(claim.factors)
        self._reporter.record("granted", by, detail, person_id=claim.person_id, **claim.measures)
        name = self._knowledge.roster.rules.name_of(claim.person_id)
        self._show(Display(signal="granted", person=name), seconds)

    def _forward(self, person_id: str, claim: Claim) -> None:
        self._give_up_on_panel()
        cards = self._knowledge.roster.rules.people[person_id].cards
        if not cards:
            self.refuse(claim, "no_card", "the panel knows people only by their cards")
            return
        request_id, now = next(self._request_ids), time.monotonic()
        self._forwarded = (request_id, claim)
        self._panel_timer.set(now + PANEL_SECONDS)
        self._reporter.record("forwarded", "+".join(claim.factors), person_id=person_id)
        self._show(None)
        card = cards[0] if claim.card is None else claim.card
        self._send_to_panel(Credential(request_id=request_id, card=card, asked_at=now))

    def _give_up_on_panel(self) -> None:
        if self._forwarded:
            claim, self._forwarded = self._forwarded[1], None
            self.refuse(claim, "panel_silent", "the panel did not answer")

    def _await_second(self, first: Claim | None) -> None:
        self._first, self._first_ends_at = first, time.monotonic() + SECOND_FACTOR_SECONDS
        self._first_timer.set(self._first_ends_at if first else None)

    def _give_up_on_first(self) -> None:
        if first := self._first:
            self._await_second(None)
            self.refuse(first, "second_factor_needed", f"only the {first.factors[0]} was shown")

    def _show(self, outcome: Display | None, seconds: float = 0.0) -> None:
        self._outcome = outcome
        self._outcome_timer.set(time.monotonic() + seconds if outcome else None)
        self._reporter.changed.set()
