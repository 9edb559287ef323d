"""May this person open this door now, and why? Pure: the time is passed in.

`door` is None for a door with no name. `now` is an aware time, or None on an untrusted clock.
"""

from collections.abc import Collection
from datetime import date, datetime, timedelta
from typing import Literal
from zoneinfo import ZoneInfo

import msgspec

from kiosk.access.rules import HOLIDAY, MINUTES_PER_DAY, Person, Rules, Schedule

Factor = Literal["hand", "card", "pin"]
HAND_ALONE: tuple[Factor] = ("hand",)
Reason = Literal[
    "allowed",
    "unknown_person",
    "revoked",
    "suspended",
    "unknown_door",
    "no_right_to_door",
    "clock_untrusted",
    "not_yet_valid",
    "expired",
    "consent_expired",
    "holiday",
    "outside_schedule",
    "second_factor_needed",
]


class Decision(msgspec.Struct, frozen=True):
    """`reason` is for the log. `detail` is for people, and never holds the person's name."""

    reason: Reason
    detail: str

    @property
    def allowed(self) -> bool:
        return self.reason == "allowed"


def decide(
    rules: Rules,
    person_id: str,
    door: str | None,
    now: datetime | None,
    shown: Collection[Factor] = HAND_ALONE,
) -> Decision:
    """`shown` is all that this one person has just presented.

    A second factor is asked for last, so only of someone whom it would let in.
    """
    if person_id in rules.revoked or person_id in rules.erased:
        return Decision("revoked", "revoked for good")
    person = rules.people.get(person_id)
    if person is None:
        return Decision("unknown_person", "not in this door's rules")
    if is_suspended(person, now):
        until = person.suspended_until
        return Decision("suspended", f"suspended until {until:%F %R}" if until else "suspended")
    if door is not None and door not in rules.doors:
        return Decision("unknown_door", "the site has no such door")
    local = now.astimezone(ZoneInfo(rules.timezone)) if now else None
    refusal = refusal_by_dates(person, local, by_hand="hand" in shown)
    decision = refusal or _decide_by_grants(rules, person, door, local)
    if decision.allowed and len(set(shown)) < 2:
        if door is not None and rules.doors[door].second_factor:
            detail = f"{decision.detail}, but this door asks for two of hand, card and PIN"
            return Decision("second_factor_needed", detail)
        if person.no_fist and "hand" in shown:
            detail = f"{decision.detail}, but with no fist the hand needs a card or PIN as well"
            return Decision("second_factor_needed", detail)
    return decision


def is_suspended(person: Person, now: datetime | None) -> bool:
    until = person.suspended_until
    return person.suspended and not (until and now and now >= until)


def in_opening_hours(rules: Rules, door: str | None, now: datetime | None) -> bool:
    """Whether the door should stand unlocked. Never on an untrusted clock."""
    hours = rules.doors[door].opening_hours if door in rules.doors else None
    if hours is None or now is None:
        return False
    return _covers(hours, now.astimezone(ZoneInfo(rules.timezone)), rules.holidays)


def unlock_seconds(rules: Rules, person_id: str, door_seconds: float) -> float:
    """A person's own time may lengthen the door's, and never shortens it."""
    person = rules.people.get(person_id)
    return max(door_seconds, (person.unlock_seconds if person else None) or 0)


def refusal_by_dates(person: Person, local: datetime | None, *, by_hand: bool) -> Decision | None:
    """`local` is the time on the site's clock."""
    consent_until = person.consent_until if by_hand else None
    if local is None:
        days = person.valid_from or person.valid_until or consent_until
        if days or person.starts_at or person.ends_at:
            return Decision("clock_untrusted", "has date limits, and the clock is not trusted")
        return None
    today = local.date()
    if person.starts_at and local < person.starts_at:
        return Decision("not_yet_valid", f"not valid before {person.starts_at:%F %R}")
    if person.ends_at and local >= person.ends_at:
        return Decision("expired", f"valid only until {person.ends_at:%F %R}")
    if person.valid_from and today < person.valid_from:
        return Decision("not_yet_valid", f"not valid before {person.valid_from}")
    if person.valid_until and today > person.valid_until:
        return Decision("expired", f"valid only until {person.valid_until}")
    if consent_until and today > consent_until:
        return Decision("consent_expired", f"consent to use the hand ended on {consent_until}")
    return None


def _decide_by_grants(
    rules: Rules, person: Person, door: str | None, local: datetime | None
) -> Decision:
    schedules = []
    grants = [(f"group {g}", grant) for g in person.groups for grant in rules.groups.get(g, ())]
    if person.visit:
        grants.append(("this visitor", person.visit))
    for holder, grant in grants:
        if grant.doors is not None and door not in grant.doors:
            continue
        if grant.schedule is None:
            return Decision("allowed", f"{holder} may enter at any time")
        if local and _covers(grant.schedule, local, rules.holidays):
            return Decision("allowed", f"{holder} may enter during {grant.schedule.name}")
        schedules.append(grant.schedule.name)
    if person.visit and not schedules:
        return Decision("no_right_to_door", "the visit does not include this door")
    if not schedules:
        return Decision("no_right_to_door", "in no group that may use this door")
    only = f"may enter only during {', '.join(sorted(set(schedules)))}"
    if local is None:
        return Decision("clock_untrusted", f"{only}, and the clock is not trusted")
    if local.date() in rules.holidays:
        return Decision("holiday", f"{only}, and {local.date()} is a holiday")
    return Decision("outside_schedule", only)


def _covers(schedule: Schedule, local: datetime, holidays: frozenset[date]) -> bool:
    """Windows follow the wall clock, and one past midnight belongs to the day that it starts on."""
    for days_ago in (0, 1):
        start_day = local.date() - timedelta(days=days_ago)
        day = HOLIDAY if start_day in holidays else start_day.weekday()
        minute = days_ago * MINUTES_PER_DAY + local.hour * 60 + local.minute
        for window in schedule.windows:
            if window.day == day and window.start_minute <= minute < window.end_minute:
                return True
    return False
