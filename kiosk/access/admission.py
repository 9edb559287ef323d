"""From a known person's hand, card or PIN to a grant or a refusal. Pure: the time is passed in.

It waits for a second factor where one is needed, and for an access panel where that decides.
"""

from copy import replace
from datetime import datetime
from typing import Any

import msgspec

from kiosk.access import policy
from kiosk.access.rules import Rules
from kiosk.config import DoorConfig

SECOND_FACTOR_SECONDS = 20.0
PANEL_SECONDS = 3.0


class Claim(msgspec.Struct, frozen=True):
    """All that one person has just shown."""

    person_id: str | None
    factors: tuple[policy.Factor, ...]
    measures: dict[str, Any] = {}  # of the hand, for the event
    card: int | None = None
    gesture_waived: bool = False  # the hand may be a photograph, so it is never enough alone


class Conditions(msgspec.Struct, frozen=True, kw_only=True):
    """What a claim is judged by."""

    door: DoorConfig
    rules: Rules
    door_name: str | None = None
    wall_time: datetime | None = None  # None while the clock is not trusted
    lockdown: bool = False
    blocked: frozenset[str] = frozenset()


class Waiting(msgspec.Struct, frozen=True):
    claim: Claim
    until: float


class AdmissionState(msgspec.Struct, frozen=True, kw_only=True):
    first_factor: Waiting | None = None
    at_panel: Waiting | None = None
    request_id: int = 0  # of the latest question to the panel


class Granted(msgspec.Struct, frozen=True):
    claim: Claim
    detail: str
    unlock_seconds: float | None  # None if the panel drives the lock


class Refused(msgspec.Struct, frozen=True):
    claim: Claim
    reason: str
    detail: str = ""


class SecondFactorWanted(msgspec.Struct, frozen=True):
    claim: Claim


class Forwarded(msgspec.Struct, frozen=True):
    claim: Claim
    request_id: int
    card: int


type Outcome = Granted | Refused | SecondFactorWanted | Forwarded
type Step = tuple[AdmissionState, list[Outcome]]


def present(state: AdmissionState, claim: Claim, conditions: Conditions, now: float) -> Step:
    """The last outcome is this claim's. Any before it end the claims that it displaces."""
    state, outcomes = expire(state, now)
    if state.first_factor:
        first, state = state.first_factor.claim, replace(state, first_factor=None)
        if first.person_id == claim.person_id and first.factors != claim.factors:
            claim = _joined(first, claim)
        else:
            outcomes.append(_left_alone(first))
    person_id, rules = claim.person_id or "", conditions.rules
    reason, detail = _judge(person_id, claim, conditions)
    if reason == "second_factor_needed":
        state = replace(state, first_factor=Waiting(claim, now + SECOND_FACTOR_SECONDS))
        return state, [*outcomes, SecondFactorWanted(claim)]
    if reason != "allowed":
        return state, [*outcomes, Refused(claim, reason, detail)]
    if conditions.door.decided_by == "panel":
        state, forwarding = _forward(state, claim, rules.people[person_id].cards, now)
        return state, outcomes + forwarding
    seconds = policy.unlock_seconds(rules, person_id, conditions.door.unlock_seconds)
    return state, [*outcomes, Granted(claim, detail, seconds)]


def hear_panel(state: AdmissionState, request_id: int, granted: bool) -> Step:
    """An answer that is not awaited has no outcome."""
    if state.at_panel is None or request_id != state.request_id:
        return state, []
    claim = state.at_panel.claim
    outcome = Granted(claim, "by the panel", None) if granted else Refused(claim, "panel_refused")
    return replace(state, at_panel=None), [outcome]


def expire(state: AdmissionState, now: float) -> Step:
    outcomes: list[Outcome] = []
    if (first := state.first_factor) and first.until <= now:
        state = replace(state, first_factor=None)
        outcomes.append(_left_alone(first.claim))
    if (asked := state.at_panel) and asked.until <= now:
        state = replace(state, at_panel=None)
        outcomes.append(_unanswered(asked.claim))
    return state, outcomes


def next_deadline(state: AdmissionState) -> float | None:
    """The next time at which `expire` would change the state."""
    return min((each.until for each in (state.first_factor, state.at_panel) if each), default=None)


def _joined(first: Claim, second: Claim) -> Claim:
    card = first.card if second.card is None else second.card
    factors, measures = first.factors + second.factors, first.measures | second.measures
    return Claim(first.person_id, factors, measures, card)


def _judge(person_id: str, claim: Claim, conditions: Conditions) -> tuple[str, str]:
    if conditions.lockdown:
        return "lockdown", ""
    if person_id in conditions.blocked:
        return "blocked", "blocked at this door"
    decision = policy.decide(
        conditions.rules, person_id, conditions.door_name, conditions.wall_time, claim.factors
    )
    if decision.allowed and claim.gesture_waived:
        return "second_factor_needed", ""
    return decision.reason, decision.detail


def _forward(state: AdmissionState, claim: Claim, cards: tuple[int, ...], now: float) -> Step:
    outcomes: list[Outcome] = [_unanswered(state.at_panel.claim)] if state.at_panel else []
    if not cards:
        refusal = Refused(claim, "no_card", "the panel knows people only by their cards")
        return replace(state, at_panel=None), [*outcomes, refusal]
    asked = Waiting(claim, now + PANEL_SECONDS)
    state = replace(state, at_panel=asked, request_id=state.request_id + 1)
    card = cards[0] if claim.card is None else claim.card
    return state, [*outcomes, Forwarded(claim, state.request_id, card)]


def _left_alone(first: Claim) -> Refused:
    return Refused(first, "second_factor_needed", f"only the {first.factors[0]} was shown")


def _unanswered(claim: Claim) -> Refused:
    return Refused(claim, "panel_silent", "the panel did not answer")
