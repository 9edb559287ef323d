"""Show people, add them, and change their details and status."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from kiosk.access.policy import refusal_by_dates
from kiosk.errors import KioskError
from kiosk.names import name_key
from kiosk.times import end_of, parse_day_or_moment
from kiosk_admin.site import people
from kiosk_admin.site.access.rights import doors_of
from kiosk_admin.site.access.rules import as_door_sees
from kiosk_admin.site.access.visitors import describe_visit, read_visits
from kiosk_admin.site.details import TIME_ON, Details, apply_details, limit_details, parse_details
from kiosk_admin.site.hands import HandRecord, hands_of
from kiosk_admin.site.names.named import is_none
from kiosk_admin.site.names.newcomers import NameCheck
from kiosk_admin.site.people import PersonRecord
from kiosk_admin.site.removal import revoke_person
from kiosk_admin.site.store import Site


@dataclass(frozen=True)
class Listed:
    person: PersonRecord
    standing: str  # the status, or for an active person a reason such as "expired"


@dataclass(frozen=True)
class Profile(Listed):
    hands: list[HandRecord]
    may_use: list[str]


@dataclass(frozen=True)
class Changed:
    person: PersonRecord  # as they are now
    changes: list[str]
    may_use: list[str]


def profile(site: Site, name: str) -> Profile:
    with site.transaction(write=False):
        person = people.get_person(site, name)
        standing = standing_of(person, site.now())
        return Profile(person, standing, hands_of(site, person.id), _may_use(site, person))


def read_details(site: Site, typed: Mapping[str, str | None], no_fist: bool | None) -> Details:
    """Details as someone typed them into a command or a form. None leaves one as it is."""
    details = parse_details(typed, site.setting("pin_salt"))
    for key in TIME_ON:
        if name_key(text := typed.get(key) or ""):
            limit = None if is_none(text) else parse_day_or_moment(text.strip(), site.now())
            details |= limit_details(key, limit)
    if no_fist is not None:
        details["no_fist"] = no_fist
    return details


def add(site: Site, name: str, details: Details, *, different_person: bool = False) -> Changed:
    """Add someone with no hand. Raises `SimilarName` if they may be here already."""
    with site.transaction():
        if not different_person:
            NameCheck(site).refuse_similar(name)
        return change(site, people.add_person(site, name), details)


def change(site: Site, name: str, details: Details) -> Changed:
    with site.transaction():
        person_id = people.get_unrevoked(site, name).id
        changes = apply_details(site, person_id, details)
        person = people.person_by_id(site, person_id)
        return Changed(person, changes, _may_use(site, person))


def rename(site: Site, name: str, new_name: str, *, different_person: bool = False) -> PersonRecord:
    """Return the person as they were. Raises `SimilarName` for a name like someone else's."""
    with site.transaction():
        person = people.get_unrevoked(site, name)
        if not different_person and name_key(new_name) != name_key(person.name):
            NameCheck(site, apart_from=person.id).refuse_similar(new_name)
        people.rename_person(site, person.id, new_name)
    return person


def set_status(site: Site, name: str, status: Literal["active", "suspended"]) -> PersonRecord:
    """Suspend or resume someone, and return them as they were."""
    with site.transaction():
        person = people.get_unrevoked(site, name)
        people.update_person(site, person.id, status=status)
    return person


def suspend(site: Site, name: str, until: str = "") -> PersonRecord:
    """Suspend someone, and return them as they are now.

    The doors end it by themselves at `until`. A day alone is the last one, whole.
    """
    with site.transaction():
        person, now = people.get_unrevoked(site, name), site.now()
        end = end_of(parse_day_or_moment(until, now), site.timezone) if until.strip() else None
        if end and end.timestamp() <= now.timestamp():
            raise KioskError(f"{end:%F %R} is in the past", "give the day as well as the time")
        people.update_person(site, person.id, status="suspended", suspended_until=end)
        return people.person_by_id(site, person.id)


def revoke(site: Site, name: str) -> PersonRecord:
    """Shut someone out for good, and return them as they were."""
    with site.transaction():
        person = people.get_person(site, name)
        revoke_person(site, person)
    site.scrub()
    return person


def standing_of(person: PersonRecord, now: datetime) -> str:
    """The status, or for an active person a reason such as "expired"."""
    if person.suspended_until:
        return f"suspended until {person.suspended_until:%F %R}"
    refusal = refusal_by_dates(as_door_sees(person), now, by_hand=True)
    if refusal and person.status == "active":
        return refusal.reason.replace("_", " ")
    return person.status


def _may_use(site: Site, person: PersonRecord) -> list[str]:
    visit = read_visits(site, person.id).get(person.id)
    return doors_of(site, person.groups) + (describe_visit(visit) if visit else [])
