"""Decide which person each row of a staff list is about."""

import copy
import re
from collections import Counter
from dataclasses import dataclass, field

from kiosk.errors import KioskError
from kiosk.names import name_key
from kiosk_admin.site.barred import anyone_barred, is_barred, is_barred_number
from kiosk_admin.site.fields import staff_key
from kiosk_admin.site.names.near_names import NearNames, bare_name
from kiosk_admin.site.people import PersonRecord, former_names, list_people
from kiosk_admin.site.store import Site
from kiosk_admin.staff_import.faults import Faults
from kiosk_admin.staff_import.staff_list import Entry


@dataclass
class Matches:
    known: list[tuple[Entry, PersonRecord]] = field(default_factory=list)
    new: list[Entry] = field(default_factory=list)
    revoked: list[Entry] = field(default_factory=list)
    unlisted: list[PersonRecord] = field(default_factory=list)


def match_entries(site: Site, entries: list[Entry], faults: Faults) -> Matches:
    """Find each row's person by staff number, and failing that by a name that only it has."""
    everyone = list_people(site)
    people = [person for person in everyone if person.status != "revoked"]
    revoked = _Revoked(site, [person for person in everyone if person.status == "revoked"])
    by_number = {staff_key(p.staff_number): p for p in people if p.staff_number}
    numbered = {by_number[e.staff_key].id for e in entries if e.staff_key in by_number}
    by_name = {name_key(p.name): p for p in people if p.id not in numbered}
    rows_named = Counter(name_key(entry.name) for entry in entries)
    matches = Matches()
    for entry in entries:
        person, key = by_number.get(entry.staff_key or ""), name_key(entry.name)
        namesake = by_name.get(key) if rows_named[key] == 1 else None
        if not person and namesake and _may_be(entry, namesake) and not revoked.has_number(entry):
            person = namesake
        if person:
            with faults.on_line(entry.line):
                matches.known.append((_under_known_name(entry, person), person))
        else:
            (matches.revoked if revoked.may_be(entry) else matches.new).append(entry)
    listed = {person.id for _, person in matches.known}
    matches.unlisted = [person for person in people if person.id not in listed]
    _refuse_doubtful_newcomers(site, matches, faults)
    return matches


def _may_be(entry: Entry, other: Entry | PersonRecord) -> bool:
    """Only two different staff numbers tell two people with one name apart."""
    number = other.staff_key if isinstance(other, Entry) else other.staff_number
    return not (entry.staff_key and number)


class _Revoked:
    def __init__(self, site: Site, people: list[PersonRecord]) -> None:
        self._site = site
        self._any = anyone_barred(site)
        self._names = NearNames[PersonRecord]()
        for person in people:
            self._names.add(person.name, person)

    def has_number(self, entry: Entry) -> bool:
        return bool(self._any and entry.staff_key and is_barred_number(self._site, entry.staff_key))

    def may_be(self, entry: Entry) -> bool:
        return self._any and (
            is_barred(self._site, entry.name, entry.staff_key)
            or any(_may_be(entry, person) for person in self._names.like(entry.name))
        )


def _under_known_name(entry: Entry, person: PersonRecord) -> Entry:
    """A staff number given out again must not leave the last holder's hand with the rights.

    No likeness tells a marriage or a corrected letter from a newcomer, so only the form may differ.
    The site may add a label, as in "Sam Lee (2)", to tell namesakes apart.
    """
    if entry.name == person.name or bare_name(entry.name) == bare_name(person.name):
        return entry
    if bare_name(entry.name) == bare_name(re.sub(r" \([^()]*\)$", "", person.name)):
        return copy.replace(entry, name=person.name)
    raise KioskError(
        f"staff number {person.staff_number} belongs to {person.name}. If {entry.name} is the "
        f"same person, `rename` them; if not, free the number with "
        f'`set "{person.name}" --staff-number none`'
    )


def _refuse_doubtful_newcomers(site: Site, matches: Matches, faults: Faults) -> None:
    """A row's limits would go to a second person, while the first kept their hand and rights."""
    if not matches.new:
        return
    names = NearNames[Entry | PersonRecord]()
    others: list[Entry | PersonRecord] = [*(entry for entry, _ in matches.known), *matches.unlisted]
    for other in others:
        names.add(other.name, other)
    unlisted = {person.id: person for person in matches.unlisted}
    for person_id, name in former_names(site):
        if person_id in unlisted:
            names.add(name, unlisted[person_id])
    for entry in matches.new:
        for other in names.like(entry.name):
            if fault := _doubt(entry, other):
                faults.add(entry.line, fault)
                break
        else:
            names.add(entry.name, entry)


def _doubt(entry: Entry, other: Entry | PersonRecord) -> KioskError | None:
    number = entry.details.get("staff_number")
    label = f'`add "{entry.name} ({number})" --staff-number "{number}"`'
    where = f"on line {other.line}" if isinstance(other, Entry) else "already here"
    if name_key(entry.name) != name_key(other.name):
        if not _may_be(entry, other):
            return None
        same = "remove one row" if isinstance(other, Entry) else "`rename` them"
        return KioskError(
            f"is {entry.name} the same as {other.name}, who is {where}? "
            f'If so, {same}; if not, run `add "{entry.name}" --different-person` first'
        )
    if isinstance(other, Entry):
        return KioskError(
            f"the same name as line {other.line}",
            f"if they are two people, tell them apart once with {label}"
            if number
            else "give each of them a staff number",
        )
    return KioskError(
        f"{other.name} is already here, with staff number {other.staff_number or 'none'}",
        f"correct that number with `set`, or tell two people apart once with {label}"
        if number
        else "give each row with that name a staff number",
    )
