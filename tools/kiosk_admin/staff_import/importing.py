"""Bring the site's people into line with a staff list's entries."""

import copy

from kiosk.access.pins import fewest_digits
from kiosk.names import name_key
from kiosk_admin.site import people
from kiosk_admin.site.access.visitors import read_visits
from kiosk_admin.site.details import Details, apply_details
from kiosk_admin.site.names.named import DEFAULT_GROUP_ID, GROUPS, NONE
from kiosk_admin.site.people import PersonRecord
from kiosk_admin.site.store import Site
from kiosk_admin.site.taken_back import without_taken_back
from kiosk_admin.staff_import.faults import Faults
from kiosk_admin.staff_import.groups import ListedGroups, add_groups
from kiosk_admin.staff_import.identity import match_entries
from kiosk_admin.staff_import.staff_list import Entry

MAX_NAMES_SHOWN = 10


def apply_entries(
    site: Site, entries: list[Entry], *, suspend_missing: bool, resume_listed: bool
) -> tuple[list[str], list[str]]:
    """Return the changes and the notes. Call it in a transaction, since a fault may come late."""
    faults = Faults()
    matches = match_entries(site, entries, faults)
    added_groups = add_groups(site, [entry for entry, _ in matches.known] + matches.new, faults)
    faults.raise_any()
    work = _Import(site, ListedGroups(site, entries), resume_listed)
    work.changes += [f"add group {group}: no door until you `allow` it" for group in added_groups]
    work.notes += [
        f"line {entry.line}: {entry.name} is revoked, and stays so; "
        "if this is another person, `add` them first, with --different-person and any staff number"
        for entry in matches.revoked
    ]
    known = [(work.free_credentials(entry, person), person) for entry, person in matches.known]
    for entry, person in known:
        with faults.on_line(entry.line):
            work.update(entry, person)
    for entry in matches.new:
        with faults.on_line(entry.line):
            work.add(entry)
    faults.raise_any()
    visitors = read_visits(site)  # who are on no staff list, unless they have joined a group
    unlisted = [
        person
        for person in matches.unlisted
        if (person.status == "active" or person.suspended_until)
        and (person.groups or person.id not in visitors)
    ]
    if suspend_missing:
        work.suspend(unlisted)
    elif any("groups" in entry.details for entry in entries):
        work.note_left_in_default(unlisted)
    if not work.newcomer_groups and any("groups" not in entry.details for entry in matches.new):
        work.notes.append("the list names no groups, so new people have no door until `group join`")
    work.note_short_pins(entries)
    return work.changes, work.notes


class _Import:
    def __init__(self, site: Site, groups: ListedGroups, resume_listed: bool) -> None:
        self.site = site
        self.groups = groups
        self.resume_listed = resume_listed
        self.newcomer_groups = people.newcomer_groups(site)
        self.changes: list[str] = []
        self.notes: list[str] = []

    def free_credentials(self, entry: Entry, person: PersonRecord) -> Entry:
        """Let one list pass a card or a PIN from person to person, in any order of rows.

        Returns the entry without the cards and the PIN that a command has taken from the person.
        """
        details, left_out = without_taken_back(self.site, person, entry.details)
        self.notes += [
            f"line {entry.line}: {what} was taken from {person.name}; no list gives it back"
            for what in left_out
        ]
        if set(details.get("cards", person.cards)) != set(person.cards):
            apply_details(self.site, person.id, Details(cards=()))
        if details.get("pin_hash", person.pin_hash) != person.pin_hash:
            apply_details(self.site, person.id, Details(pin_hash=None))
        return copy.replace(entry, details=details) if left_out else entry

    def update(self, entry: Entry, person: PersonRecord) -> None:
        details = entry.details.copy()
        if "groups" in details:
            details["groups"] += self.groups.added_by_hand(person)
            self.groups.remember(person.id, entry.details["groups"])
        changes = apply_details(self.site, person.id, details, since=person)
        if name_key(entry.name) != name_key(person.name):
            people.rename_person(self.site, person.id, entry.name)
            changes.insert(0, f"name {entry.name}")
        if entry.suspended and people.suspend_at_least(self.site, person, None):
            changes.append("suspended")
        elif person.status == "suspended" and not entry.suspended:
            if self.resume_listed:
                people.update_person(self.site, person.id, status="active")
                changes.append("resumed")
            else:
                self.notes.append(f"{entry.name} stays suspended without --resume-listed")
        if changes:
            self.changes.append(f"change {person.name}: {'; '.join(changes)}")

    def add(self, entry: Entry) -> None:
        details = entry.details.copy()
        groups = details.pop("groups", self.newcomer_groups)
        person_id = people.add_person(self.site, entry.name, groups)
        self.groups.remember(person_id, groups)
        changes = [f"groups {', '.join(groups) or NONE}"]
        changes += apply_details(self.site, person_id, details) if details else []
        if entry.suspended:
            people.update_person(self.site, person_id, status="suspended")
            changes.append("suspended")
        self.changes.append(f"add {entry.name}: {'; '.join(changes)}")

    def suspend(self, unlisted: list[PersonRecord]) -> None:
        for person in unlisted:
            people.update_person(self.site, person.id, status="suspended")
            self.changes.append(f"suspend {person.name}: not on the list")

    def note_left_in_default(self, unlisted: list[PersonRecord]) -> None:
        """A name misspelt in the list or in an enrolment leaves a hand with the default rights."""
        default = GROUPS.names(self.site)[DEFAULT_GROUP_ID]
        if names := [person.name for person in unlisted if default in person.groups]:
            self.notes.append(f"not on the list, and still in the group {default}: {_some(names)}")

    def note_short_pins(self, entries: list[Entry]) -> None:
        fewest = fewest_digits(self.site.value("SELECT count(pin_hash) FROM people"))
        if names := [e.name for e in entries if e.pin_digits and e.pin_digits < fewest]:
            self.notes.append(
                f"with so many PINs, one of under {fewest} digits works only after a card or "
                f"a hand: {_some(names)}"
            )


def _some(names: list[str]) -> str:
    return ", ".join(names[:MAX_NAMES_SHOWN]) + " ..." * (len(names) > MAX_NAMES_SHOWN)
