"""List people, add them, and change their details and status."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from typing import Literal

from kiosk.access.policy import refusal_by_dates
from kiosk_admin.site import people
from kiosk_admin.site.access.rights import doors_of
from kiosk_admin.site.access.rules import as_door_sees
from kiosk_admin.site.details import Details, apply_details, parse_details
from kiosk_admin.site.hands import HandRecord, hands_of
from kiosk_admin.site.named import GROUPS
from kiosk_admin.site.newcomers import NameCheck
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


def list_people(site: Site, group: str | None = None) -> list[Listed]:
    with site.transaction(write=False):
        group = None if group is None else GROUPS.spelling(site, group)
        today = site.today()
        return [
            Listed(person, _standing(person, today))
            for person in people.list_people(site)
            if group is None or group in person.groups
        ]


def profile(site: Site, name: str) -> Profile:
    with site.transaction(write=False):
        person = people.get_person(site, name)
        standing = _standing(person, site.today())
        return Profile(person, standing, hands_of(site, person.id), doors_of(site, person.groups))


def read_details(site: Site, typed: Mapping[str, str | None], no_fist: bool | None) -> Details:
    """Details as someone typed them into a command or a form. None leaves one as it is."""
    details = parse_details(typed, site.setting("pin_salt"), site.today())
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
        return Changed(person, changes, doors_of(site, person.groups))


def rename(site: Site, name: str, new_name: str, *, different_person: bool = False) -> PersonRecord:
    """Return the person as they were. Raises `SimilarName` for a name like someone else's."""
    with site.transaction():
        person = people.get_unrevoked(site, name)
        if not different_person:
            NameCheck(site, apart_from=person.id).refuse_similar(new_name)
        people.rename_person(site, person.id, new_name)
    return person


def set_status(site: Site, name: str, status: Literal["active", "suspended"]) -> PersonRecord:
    """Suspend or resume someone, and return them as they were."""
    with site.transaction():
        person = people.get_unrevoked(site, name)
        people.update_person(site, person.id, status=status)
    return person


def revoke(site: Site, name: str) -> PersonRecord:
    """Shut someone out for good, and return them as they were."""
    with site.transaction():
        person = people.get_person(site, name)
        revoke_person(site, person)
    return person


def _standing(person: PersonRecord, today: date) -> str:
    refusal = refusal_by_dates(as_door_sees(person), today, by_hand=True)
    if refusal and person.status == "active":
        return refusal.reason.replace("_", " ")
    return person.status
