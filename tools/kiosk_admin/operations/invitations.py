"""Invite people to enrol themselves at a door."""

import time
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta

from kiosk.errors import KioskError
from kiosk_admin.printing.slips import Slip, render_slips
from kiosk_admin.site import people
from kiosk_admin.site.changes import note_change
from kiosk_admin.site.names.named import GROUPS
from kiosk_admin.site.names.newcomers import NameCheck
from kiosk_admin.site.people import PersonRecord
from kiosk_admin.site.self_enrolment.invitations import (
    code_of,
    consent_text,
    delete_invitation,
    put_invitation,
    read_invitations,
)
from kiosk_admin.site.self_enrolment.queue import list_waiting
from kiosk_admin.site.store import Site

USUAL_LENGTH = timedelta(days=14)
LONGEST = timedelta(days=90)
MAX_CONSENT_TEXT = 500  # characters, which a small screen can still show


@dataclass(frozen=True)
class Offer:
    lasts: timedelta = USUAL_LENGTH
    consent: str | None = None  # how it was given beforehand, which a door with no screen needs
    with_code: bool = False  # a code even for those who have a card or a PIN


@dataclass(frozen=True)
class Invited:
    name: str
    person_id: str
    code: str | None  # None: they use their card or PIN
    expires: datetime
    consent_recorded: bool
    renews: bool
    is_new: bool = False  # inviting them added them to the site


def invite(
    site: Site,
    names: Collection[str],
    offer: Offer,
    *,
    group: str | None = None,
    everyone_without_hand: bool = False,
    different_person: bool = False,
) -> list[Invited]:
    """Invite the named, and those of the group or of the site who have no hand yet.

    An unknown name is added as a new person. Raises `SimilarName` if it may be a slip.
    """
    if not timedelta() < offer.lasts <= LONGEST:
        raise KioskError(f"an invitation lasts at most {LONGEST.days} days")
    if offer.consent is not None:
        _check_text(offer.consent, "the record of consent")
    with site.transaction():
        known = set(site.column("SELECT id FROM people"))
        chosen = {each.id: each for each in _named(site, names, different_person)}
        if group is not None or everyone_without_hand:
            chosen |= {each.id: each for each in _without_hand(site, group)}
        has_two_factor_door = bool(site.value("SELECT max(second_factor) FROM doors"))
        expires_at = time.time() + offer.lasts.total_seconds()
        for person in chosen.values():
            # Where a card or PIN is only a first factor, the hand that follows it asks to enter.
            is_ambiguous = has_two_factor_door and bool(person.hand_ids)
            with_code = offer.with_code or is_ambiguous or not (person.cards or person.pin_hash)
            put_invitation(site, person.id, expires_at, offer.consent, with_code)
        invited = list_invitations(site, new_ids=chosen.keys() - known)
    return [each for each in invited if each.person_id in chosen]


def _named(site: Site, names: Iterable[str], different_person: bool) -> Iterable[PersonRecord]:
    check = NameCheck(site)
    for name in names:
        if not people.people_named(site, name):
            if not different_person:
                check.refuse_similar(name)
            people.add_person(site, name)
            check.add(name)
        person = people.get_unrevoked(site, name)
        if person.status == "suspended":
            raise KioskError(f"{person.name} is suspended", "`resume` them first")
        yield person


def _without_hand(site: Site, group: str | None) -> Iterable[PersonRecord]:
    group = None if group is None else GROUPS.spelling(site, group)
    waiting = {each.person_id for each in list_waiting(site)}
    # A receptionist may know a visitor's PIN, and could enrol their own hand with it.
    visitors = set(site.column("SELECT person_id FROM visitors"))
    for person in people.list_people(site):
        if person.id in visitors and not person.groups:
            continue
        is_wanted = person.status == "active" and (group is None or group in person.groups)
        if is_wanted and not person.hand_ids and person.id not in waiting:
            yield person


def list_invitations(site: Site, new_ids: Collection[str] = ()) -> list[Invited]:
    """Those that have not expired and have not come back from a door, by name."""
    with site.transaction(write=False):
        zone = site.timezone
        return [
            Invited(
                name=each.name,
                person_id=each.person_id,
                code=code_of(site, each.code_seed) if each.code_seed else None,
                expires=datetime.fromtimestamp(int(each.expires_at), zone),
                consent_recorded=each.consent is not None,
                renews=each.has_hand,
                is_new=each.person_id in new_ids,
            )
            for each in read_invitations(site)
            if each.expires_at > time.time()
        ]


def cancel(site: Site, name: str) -> str:
    """Return the person's name. Doors also delete an enrolment that was made under it."""
    with site.transaction():
        person = people.get_person(site, name)
        if not delete_invitation(site, person.id):
            raise KioskError(f"{person.name} has no invitation")
    return person.name


def set_consent_text(site: Site, text: str) -> None:
    text = " ".join(text.split())
    _check_text(text, "the consent text")
    with site.transaction():
        site.set_setting("consent_text", text)
        note_change(site, "invitations")


def _check_text(text: str, what: str) -> None:
    if not text.strip() or len(text) > MAX_CONSENT_TEXT:
        raise KioskError(f"{what} must have 1 to {MAX_CONSENT_TEXT} characters")
    people.check_consent(text)


def slips_page(site: Site, invited: Iterable[Invited]) -> str:
    """An HTML page to print and cut up, with a slip for each person."""
    slips = [Slip(each.name, each.code, each.expires) for each in invited]
    return render_slips(slips, consent_text(site))
