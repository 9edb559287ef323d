"""Bring the site into line with a staff list, all or nothing."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from kiosk.errors import KioskError
from kiosk.names import name_key
from kiosk_admin.site import people
from kiosk_admin.site.barred import is_barred, is_barred_number
from kiosk_admin.site.details import Details, apply_details
from kiosk_admin.site.fields import staff_key
from kiosk_admin.site.named import DEFAULT_GROUP_ID, GROUPS, nearest
from kiosk_admin.site.near_names import bare_name, unaccented_name
from kiosk_admin.site.people import PersonRecord
from kiosk_admin.site.store import Site
from kiosk_admin.site.taken_back import without_taken_back
from kiosk_admin.staff_import.sheet import read_sheet
from kiosk_admin.staff_import.staff_list import Entry, Faults, note_other_statuses, read_entries

MAX_NEW_GROUPS = 500
MAX_NAMES_SHOWN = 10


@dataclass
class Outcome:
    changes: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def import_staff_list(
    site: Site,
    path: Path,
    *,
    dry_run: bool = False,
    suspend_missing: bool = False,
    resume_listed: bool = False,
    date_order: str | None = None,
    encoding: str | None = None,
) -> Outcome:
    try:
        sheet = read_sheet(path, encoding)
        entries = read_entries(sheet.rows, site.setting("pin_salt"), site.today(), date_order)
        if suspend_missing and not entries:
            raise KioskError("the list is empty, so --suspend-missing would suspend everyone")
        with site.transaction(keep=not dry_run):
            outcome = _Import(site, resume_listed).run(entries, suspend_missing)
    except KioskError as error:
        raise KioskError(f"nothing was imported from {path}:\n  {error}") from error
    outcome.notes += sheet.notes + note_other_statuses(sheet.rows)
    return outcome


class _Import:
    def __init__(self, site: Site, resume_listed: bool) -> None:
        self.site = site
        self.resume_listed = resume_listed
        self.people = [person for person in people.list_people(site) if person.status != "revoked"]
        self.outcome = Outcome()
        self.faults = Faults()

    def run(self, entries: list[Entry], suspend_missing: bool) -> Outcome:
        known, new = self._match(entries)
        known = [(self._without_taken_back(entry, person), person) for entry, person in known]
        listed = {person.id for _, person in known}
        unlisted = [person for person in self.people if person.id not in listed]
        self._refuse_other_spellings(new, unlisted)
        self._add_groups([entry for entry, _ in known] + new)
        self.faults.raise_any()
        for entry, person in known:
            self._free_credentials(entry, person)
        for entry, person in known:
            with self.faults.on_line(entry.line):
                self._update(entry, person)
        for entry in new:
            with self.faults.on_line(entry.line):
                self._add(entry)
        self.faults.raise_any()
        active = [person for person in unlisted if person.status == "active"]
        if suspend_missing:
            for person in active:
                people.update_person(self.site, person.id, status="suspended")
                self.outcome.changes.append(f"suspend {person.name}: not on the list")
        elif any("groups" in entry.details for entry in entries):
            self._note_left_in_default(active)
        return self.outcome

    def _match(self, entries: list[Entry]) -> tuple[list[tuple[Entry, PersonRecord]], list[Entry]]:
        """Find each row's person by staff number, and failing that by name."""
        by_number = {staff_key(p.staff_number): p for p in self.people if p.staff_number}
        numbered = {by_number[e.staff_key].id for e in entries if e.staff_key in by_number}
        by_name = {name_key(p.name): p for p in self.people if p.id not in numbered}
        known, new = [], []
        for entry in entries:
            person = by_number.get(entry.staff_key or "")
            namesake = by_name.get(name_key(entry.name))
            may_be_namesake = namesake and not (entry.staff_key and namesake.staff_number)
            if person is None and may_be_namesake and not self._has_revoked_number(entry):
                person = by_name.pop(name_key(entry.name))
            if person:
                known.append((entry, person))
            elif is_barred(self.site, entry.name, entry.details.get("staff_number")):
                self.outcome.notes.append(
                    f"line {entry.line}: {entry.name} is revoked, and stays so; "
                    "if this is another person, `add` them first, with any staff number"
                )
            else:
                new.append(entry)
        return known, new

    def _has_revoked_number(self, entry: Entry) -> bool:
        return entry.staff_key is not None and is_barred_number(self.site, entry.staff_key)

    def _without_taken_back(self, entry: Entry, person: PersonRecord) -> Entry:
        details, left_out = without_taken_back(self.site, person, entry.details)
        self.outcome.notes += [
            f"line {entry.line}: {what} was taken from {person.name}; no list gives it back"
            for what in left_out
        ]
        return replace(entry, details=details)

    def _refuse_other_spellings(self, new: list[Entry], unlisted: list[PersonRecord]) -> None:
        """The row's limits would go to a second person, while the hand kept its old rights."""
        by_spelling = {unaccented_name(person.name): person for person in unlisted}
        for entry in new:
            twin = by_spelling.get(unaccented_name(entry.name))
            with self.faults.on_line(entry.line):
                if twin and not (entry.staff_key and twin.staff_number):
                    raise KioskError(
                        f"is {entry.name} the same as {twin.name}, who is already here? "
                        f"If so, `rename` them; if not, `add` {entry.name} first"
                    )

    def _note_left_in_default(self, unlisted: list[PersonRecord]) -> None:
        """A name misspelt in the list or in an enrolment leaves a hand with the default rights."""
        default = GROUPS.names(self.site)[DEFAULT_GROUP_ID]
        if names := [person.name for person in unlisted if default in person.groups]:
            shown = ", ".join(names[:MAX_NAMES_SHOWN]) + " ..." * (len(names) > MAX_NAMES_SHOWN)
            self.outcome.notes.append(f"not on the list, and still in the group {default}: {shown}")

    def _add_groups(self, entries: list[Entry]) -> None:
        """A new group has no rights. One that looks like a misspelling stops the import."""
        existing = list(GROUPS.names(self.site).values())
        seen = set(map(name_key, existing))
        for entry in entries:
            for group in entry.details.get("groups", ()):
                if name_key(group) in seen:
                    continue
                seen.add(name_key(group))
                if len(seen) > len(existing) + MAX_NEW_GROUPS:
                    raise KioskError(f"the list names more than {MAX_NEW_GROUPS} new groups")
                with self.faults.on_line(entry.line):
                    if guess := nearest(group, existing):
                        raise KioskError(
                            f"no group named {group!r}; did you mean {guess!r}? "
                            "If it is new, make it with `group add`"
                        )
                    GROUPS.add(self.site, group)
                    self.outcome.changes.append(f"add group {group}: no door until you `allow` it")

    def _free_credentials(self, entry: Entry, person: PersonRecord) -> None:
        """Let one list pass a card or a PIN from person to person, in any order of rows."""
        if set(entry.details.get("cards", person.cards)) != set(person.cards):
            apply_details(self.site, person.id, Details(cards=()))
        if entry.details.get("pin_hash", person.pin_hash) != person.pin_hash:
            apply_details(self.site, person.id, Details(pin_hash=None))

    def _update(self, entry: Entry, person: PersonRecord) -> None:
        changes = apply_details(self.site, person.id, entry.details, since=person)
        if name_key(entry.name) != name_key(person.name):
            _refuse_other_person(entry, person)
            people.rename_person(self.site, person.id, entry.name)
            changes.insert(0, f"name {entry.name}")
        if entry.suspended and person.status == "active":
            people.update_person(self.site, person.id, status="suspended")
            changes.append("suspended")
        elif person.status == "suspended" and not entry.suspended:
            if self.resume_listed:
                people.update_person(self.site, person.id, status="active")
                changes.append("resumed")
            else:
                self.outcome.notes.append(f"{entry.name} stays suspended without --resume-listed")
        if changes:
            self.outcome.changes.append(f"change {person.name}: {'; '.join(changes)}")

    def _add(self, entry: Entry) -> None:
        if namesake := people.find_person(self.site, entry.name):
            raise KioskError(
                f"{namesake.name} is already here, with staff number "
                f"{namesake.staff_number or 'none'}; tell two people apart by their names, "
                "or correct the number with `set`"
            )
        person_id = people.add_person(self.site, entry.name)
        changes = apply_details(self.site, person_id, entry.details)
        if not any(change.startswith("groups") for change in changes):
            changes.insert(0, "groups default")
        if entry.suspended:
            people.update_person(self.site, person_id, status="suspended")
            changes.append("suspended")
        self.outcome.changes.append(f"add {entry.name}: {'; '.join(changes)}")


def _refuse_other_person(entry: Entry, person: PersonRecord) -> None:
    """A staff number given out again must not leave the last holder's hand with the rights.

    No likeness tells a marriage or a corrected letter from a newcomer, so only the form may differ.
    """
    if bare_name(entry.name) != bare_name(person.name):
        raise KioskError(
            f"staff number {person.staff_number} belongs to {person.name}. If {entry.name} is the "
            f"same person, `rename` them; if not, free the number with "
            f'`set "{person.name}" --staff-number none`'
        )
