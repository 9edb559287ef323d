"""May this person open this door at this time? Answered by the door's own code."""

from collections.abc import Collection
from datetime import datetime

import msgspec

from kiosk.access.policy import Factor, decide, in_opening_hours
from kiosk.times import parse_moment
from kiosk_admin.site.access.rules import site_rules
from kiosk_admin.site.details import describe_no_fist
from kiosk_admin.site.names.named import DOORS
from kiosk_admin.site.people import get_person
from kiosk_admin.site.store import Site


class Answer(msgspec.Struct, frozen=True):
    person: str
    door: str | None
    time: datetime
    allowed: bool
    reason: str
    detail: str
    notes: list[str]


def ask(
    site: Site,
    name: str,
    door: str | None,
    at: str | None,
    shown: Collection[str],
    *,
    trusted_clock: bool = True,
) -> Answer:
    with site.transaction(write=False):
        person, rules = get_person(site, name), site_rules(site)
        door = None if door is None else DOORS.spelling(site, door)
        time = datetime.now(site.timezone)
        if at is not None:
            time = parse_moment(at, time, site.timezone, needs_time=True)
    now = time if trusted_clock else None
    decision = decide(rules, person.id, door, now, msgspec.convert(shown, list[Factor]))
    has = {"hand": person.hand_ids, "card": person.cards, "pin": person.pin_hash}
    notes = [f"they have no {factor} on record yet" for factor in shown if not has[factor]]
    if person.no_fist:
        notes.append(f"they {describe_no_fist(person)}")
    if in_opening_hours(rules, door, now):
        notes.append("the door stands unlocked for everyone then")
    return Answer(
        person.name, door, time, decision.allowed, decision.reason, decision.detail, notes
    )
