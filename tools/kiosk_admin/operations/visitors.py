"""Let a visitor in, in one step: only at the doors and times named, and with a PIN."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from kiosk.errors import KioskError
from kiosk.times import end_of, parse_day_or_moment, start_of
from kiosk_admin.operations.credentials import set_pin
from kiosk_admin.site.access.schedules import parse_windows
from kiosk_admin.site.access.visitors import describe_visit, read_visits, set_visit
from kiosk_admin.site.details import Details, apply_details, limit_details
from kiosk_admin.site.names.newcomers import NameCheck
from kiosk_admin.site.people import PersonRecord, add_person, find_person
from kiosk_admin.site.store import Site

LONGEST_VISIT = timedelta(days=366)


@dataclass(frozen=True)
class Visit:
    """As typed. `start` and `end` are each a day, a time of day, or both."""

    doors: Sequence[str] = ()
    every_door: bool = False
    start: str = ""  # now
    end: str = ""  # the end of the day on which it starts
    hours: str = ""  # within those days, such as "09:00-17:00" or "mon-fri 09:00-17:00"


@dataclass(frozen=True)
class Pass:
    person: PersonRecord
    pin: str  # the site keeps only its hash, so it cannot be shown again
    may_use: list[str]
    starts: datetime
    ends: datetime


def period(site: Site, visit: Visit) -> tuple[datetime, datetime]:
    """From when, until just before when. A time of day as the end is on the day of the start."""
    now, zone = site.now(), site.timezone
    starts = start_of(parse_day_or_moment(visit.start, now), zone) if visit.start.strip() else now
    last = parse_day_or_moment(visit.end, now, starts) if visit.end.strip() else starts.date()
    ends = end_of(last, zone)
    if ends.timestamp() <= max(starts.timestamp(), now.timestamp()):
        raise KioskError(f"the visit would end at {ends:%F %R}, which is past or before its start")
    if ends - starts > LONGEST_VISIT:
        raise KioskError(f"a visit lasts at most {LONGEST_VISIT.days} days", "use `add` instead")
    return starts, ends


def daily_hours(text: str) -> str:
    """Check typed hours. Those that name no day are for every day."""
    hours = re.sub(r"^(?=\d)", "daily,holidays ", text.strip())
    if hours:
        parse_windows(hours)
    return hours


def add_visitor(site: Site, name: str, visit: Visit, *, different_person: bool = False) -> Pass:
    """An earlier visitor of this name gets the new visit, and a new PIN, in place of the old.

    Raises `SimilarName` if the name is like someone else's, or a revoked person's.
    """
    if bool(visit.doors) == visit.every_door:
        raise KioskError("name the doors that the visitor may use, or else choose every door")
    hours = daily_hours(visit.hours)
    with site.transaction():
        starts, ends = period(site, visit)
        person_id = _visitor_named(site, name, different_person)
        set_visit(site, person_id, None if visit.every_door else visit.doors, hours)
        # With no start, a door whose clock is a little behind still lets them in at once.
        first = starts if visit.start.strip() else starts.date()
        details: Details = limit_details("valid_from", first) | limit_details("valid_until", ends)
        apply_details(site, person_id, details)
        new = set_pin(site, person_id)
        may_use = describe_visit(read_visits(site, person_id)[person_id])
    return Pass(new.holder, new.pin, may_use, starts, ends)


def _visitor_named(site: Site, name: str, different_person: bool) -> str:
    known = find_person(site, name)
    if known is None:
        if not different_person:
            NameCheck(site).refuse_similar(name)
        return add_person(site, name, groups=())
    # A new PIN must not hand over anyone's other rights, nor revive a stranger's card or hand.
    if not read_visits(site, known.id) or known.groups or known.cards or known.hand_ids:
        raise KioskError(
            f"{known.name} is already here, and has more than a visitor's PIN",
            "change their own details, or add something to the visitor's name, such as their firm",
        )
    if known.status == "suspended":
        raise KioskError(f"{known.name} is suspended", "`resume` them first")
    return known.id
