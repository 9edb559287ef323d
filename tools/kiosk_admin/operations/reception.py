"""What a receptionist may do. None of it gives a hand or a PIN the rights of someone else."""

import json
import re
from collections.abc import Generator, Iterable, Sequence
from contextlib import closing
from copy import replace
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from pathlib import Path

from kiosk.camera.frame import Frame
from kiosk.errors import KioskError
from kiosk_admin.enrolment.enrol import Terms
from kiosk_admin.enrolment.folders import Refusal, applicant_with
from kiosk_admin.enrolment.guided import Say, coach
from kiosk_admin.enrolment.reading import read_files
from kiosk_admin.operations import visitors
from kiosk_admin.operations.approvals import submit
from kiosk_admin.progress import Track, quietly
from kiosk_admin.site.audit import note
from kiosk_admin.site.barred import is_barred
from kiosk_admin.site.names.named import DOORS
from kiosk_admin.site.people import PersonRecord, find_person
from kiosk_admin.site.store import Site

SETTING = "reception_limits"
ASK = "ask an administrator"


@dataclass(frozen=True)
class Limits:
    """What a receptionist may give a visitor. With no doors, they can add none."""

    doors: Sequence[str] = ()
    hours: str = "mon-fri 08:00-18:00"
    days: int = 1  # a visit ends within this many, counting today


def read_limits(site: Site) -> Limits:
    """Doors are stored by id, so that a new door inherits nothing from a removed one."""
    if (stored := site.setting(SETTING)) is None:
        return Limits()
    ids, hours, days = json.loads(stored)
    return Limits([name for key, name in DOORS.names(site).items() if key in ids], hours, days)


def set_limits(site: Site, limits: Limits) -> None:
    if not (hours := visitors.daily_hours(limits.hours)):
        raise KioskError("give the hours", "for any time, write 00:00-24:00")
    with site.transaction():
        ids = [DOORS.id_of(site, door) for door in limits.doors]
        site.set_setting(SETTING, json.dumps([ids, hours, limits.days]))
        doors = ", ".join(limits.doors) or "no door"
        note(site, "set receptionists' limits", f"{doors}; {hours}; days: {limits.days}")


def parse_days(text: str) -> int:
    most = visitors.LONGEST_VISIT.days
    if not re.fullmatch("[0-9]{1,3}", text) or not 1 <= int(text) <= most:
        raise KioskError(f"give a number of days from 1 to {most}")
    return int(text)


def check_period(site: Site, visit: visitors.Visit) -> None:
    first_barred = site.today() + timedelta(read_limits(site).days)
    if visitors.period(site, visit)[1] > datetime.combine(first_barred, time(), site.timezone):
        last_day = first_barred - timedelta(1)
        raise KioskError(f"your visitors must leave by the end of {last_day}", ASK)


def add_visitor(
    site: Site, name: str, visit: visitors.Visit, *, different_person: bool = False
) -> visitors.Pass:
    """The visitor gets the hours of the limits, whatever `visit` says."""
    with site.transaction():
        limits = read_limits(site)
        if visit.every_door or not set(visit.doors) <= set(limits.doors):
            raise KioskError(f"your visitors may use {', '.join(limits.doors) or 'no door'}", ASK)
        check_period(site, visit)
        if not find_person(site, name) and is_barred(site, name, None):
            raise KioskError("someone of that name was revoked", ASK)
        limited = replace(visit, hours=limits.hours)
        given = visitors.add_visitor(site, name, limited, different_person=different_person)
        seen = given.person.id, given.person.pin_hash
        site.db.execute("INSERT OR REPLACE INTO reception_pins VALUES (?, ?)", seen)
    return given


def submit_from_frames(
    site: Site, person: PersonRecord, frames: Generator[Frame], terms: Terms, say: Say
) -> None:
    """Coach someone who has no hand yet, and queue the pictures for approval."""
    source = f"{site.actor}, at the camera"
    with closing(frames):
        shots = coach(source, frames, say)
    submit(site, person.id, shots, source, terms.consent, terms.consent_until)


def submit_from_files(
    site: Site, person: PersonRecord, paths: Iterable[Path], terms: Terms, track: Track = quietly
) -> tuple[bool, list[Refusal]]:
    """Return whether anything was queued for approval, and the files that were left out."""
    files = applicant_with(person.name, paths).files
    answers = list(track(read_files(files), "Reading files", len(files)))
    shots = [shot for answer in answers if isinstance(answer, list) for shot in answer]
    if shots:
        source = f"{site.actor}, from files"
        submit(site, person.id, shots, source, terms.consent, terms.consent_until)
    return bool(shots), [answer for answer in answers if isinstance(answer, Refusal)]
