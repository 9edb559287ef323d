"""An invented workshop for the office's demo: its members, its rules and two months of events."""

import copy
import random
from collections.abc import Iterator
from datetime import datetime, time, timedelta
from pathlib import Path

import msgspec

from kiosk.events.record import Event
from kiosk.matching.confirm import THRESHOLD
from kiosk_admin.demo import synthetic
from kiosk_admin.demo.story import TERMS, check_enrolled
from kiosk_admin.doors.registry import add_door, find_door
from kiosk_admin.enrolment.enrol import enrol_files
from kiosk_admin.enrolment.folders import Applicant
from kiosk_admin.enrolment.reading import read_files
from kiosk_admin.operations import approvals, people
from kiosk_admin.site.access import rights
from kiosk_admin.site.access.schedules import parse_windows, set_schedule
from kiosk_admin.site.events import keep_events
from kiosk_admin.site.names.named import GROUPS
from kiosk_admin.site.people import PersonRecord, get_person, list_people
from kiosk_admin.site.store import Site

DOORS = FRONT, WORKSHOP, STORE = "Front door", "Workshop", "Store room"
SEEDS = {"Ada Byron": 1, "Ben Okafor": 2, "Cleo Marsh": 3, "Dev Patil": 4, "Elif Kaya": 5}
STAFF = ("Ada Byron", "Ben Okafor", "Farah Haddad")
FADING = "Dev Patil"  # his scores fall, so that the list of people to enrol again has an entry
SUSPENDED = "Elif Kaya"
WITH_NO_HAND = (
    *("Farah Haddad", "Gus Lindqvist", "Hana Sato", "Ivo Novak", "Jo Whitfield", "Kofi Mensah"),
    *("Lucía Ortega", "Mei Chen", "Noor Rahman", "Owen Pryce", "Pia Keller", "Quinn Doyle"),
)
WAITING, WAITING_SEED = "Hana Sato", 6
HISTORY_DAYS = 60
USUAL_SCORE = 3.0  # as a multiple of the threshold


def add_members(site: Site, pictures: Path) -> None:
    for group in ("staff", "members"):
        GROUPS.add(site, group)
    for number, name in enumerate((*SEEDS, *WITH_NO_HAND), 101):
        group = "staff" if name in STAFF else "members"
        typed = {"staff_number": str(number), "cards": f"12:{number}", "groups": group}
        people.add(site, name, people.read_details(site, typed, None), different_person=True)
    drawn = [Applicant(name, synthetic.write_stills(pictures, n)) for name, n in SEEDS.items()]
    check_enrolled(enrol_files(site, drawn, TERMS))
    people.set_status(site, SUSPENDED, "suspended")


def add_waiting_enrolment(site: Site, pictures: Path) -> None:
    """So that the page of approvals has something to show."""
    answers = read_files(synthetic.write_stills(pictures, WAITING_SEED))
    shots = [shot for answer in answers if isinstance(answer, list) for shot in answer]
    approvals.submit(site, get_person(site, WAITING).id, shots, f"door {FRONT}", TERMS.consent)


def add_doors(site: Site) -> None:
    for door in DOORS:
        add_door(site, door)
    set_schedule(site, "workshop hours", parse_windows("mon-fri 08:00-22:00 sat-sun 10:00-18:00"))
    for group, doors, hours in (
        ("staff", [], None),
        ("members", [FRONT], None),
        ("members", [WORKSHOP], "workshop hours"),
    ):
        for target in rights.find_targets(site, not doors, doors, []):
            rights.allow(site, group, target, hours)


def add_history(site: Site) -> None:
    for table in ("people", "hands"):
        update = f"UPDATE {table} SET added_at = added_at - ?"
        site.db.execute(update, (timedelta(HISTORY_DAYS + 1).total_seconds(),))
    chance, members, zone = random.Random(1), list_people(site), site.timezone
    events: dict[str, list[Event]] = {door: [] for door in DOORS}
    for days_ago in range(HISTORY_DAYS, 0, -1):
        day = site.today() - timedelta(days_ago)
        for person in members:
            if chance.random() < (0.85 if person.name in (*STAFF, FADING) else 0.35):
                arrival = datetime.combine(day, time(10), zone) + timedelta(
                    hours=6 * chance.random()
                )
                for door, event in _visit(person, arrival, days_ago, chance):
                    events[door].append(event)
    for door, logged in events.items():
        in_order = enumerate(sorted(logged, key=lambda event: event.time), 1)
        numbered = [copy.replace(event, id=number) for number, event in in_order]
        reported = ((event, msgspec.to_builtins(event)) for event in numbered)
        keep_events(site, find_door(site, door).id, "history", reported)


def _visit(
    person: PersonRecord, arrival: datetime, days_ago: int, chance: random.Random
) -> Iterator[tuple[str, Event]]:
    by_hand = person.name in SEEDS
    fading = min(1, days_ago / 40) if person.name == FADING else 1
    strength = 1.1 + (USUAL_SCORE - 1.1) * fading
    for step, door in enumerate(DOORS[: chance.choice((1, 2, 2, 2, 2, 3))]):
        score = THRESHOLD * strength * chance.uniform(0.95, 1.1) if by_hand else None
        event = Event(
            time=arrival + timedelta(minutes=7 * step),
            kind="granted",
            reason="hand" if by_hand else "card",
            person_id=person.id,
            score=score,
        )
        if person.name == SUSPENDED and days_ago < 5:
            yield door, copy.replace(event, kind="denied", reason="suspended")
            return
        if door == STORE and person.name not in STAFF:
            event = copy.replace(event, kind="denied", reason="no_right_to_door")
        yield door, event
