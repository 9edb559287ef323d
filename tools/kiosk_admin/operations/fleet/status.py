"""How each door is doing."""

import copy
import time
from datetime import date, datetime
from typing import Literal

import filelock
import msgspec

from kiosk.bundle.check_in import Concern, LiveReport, LockState
from kiosk.bundle.records import decode_record
from kiosk.errors import KioskError
from kiosk.times import FIRST_YEAR
from kiosk_admin.doors.check_ins import recognise, record
from kiosk_admin.doors.health import OVERDUE_SECONDS, Health, store_health, stored_health
from kiosk_admin.doors.registry import Door, list_doors
from kiosk_admin.doors.ssh import Runner, on_each, run_on
from kiosk_admin.site.changes import KINDS, lacking, last_changes
from kiosk_admin.site.store import Site

SYNC_LOCK = "sync.lock"  # in the site's folder, held by the one loop that is at work
ANSWER_SECONDS = 20

type Verdict = Literal["ok", "warning", "fault", "silent", "unknown"]


class DoorStatus(msgspec.Struct, frozen=True, kw_only=True):
    name: str
    address: str | None
    health: Verdict  # "unknown": it has no address, or has not been asked yet
    lock: LockState | None
    unlocked_until: datetime | None
    heard_at: datetime | None
    lacks: list[str]  # in words, the most urgent first
    concerns: list[Concern]
    trouble_since: datetime | None
    overdue: bool  # silent or faulty for five minutes


def door_statuses(site: Site) -> list[DoorStatus]:
    """As last stored. It contacts no door, and is cheap enough to poll."""
    with site.transaction(write=False):
        doors, changes, zone = list_doors(site), last_changes(site), site.timezone
        healths = stored_health(site)

    def local(seconds: float | None) -> datetime | None:
        return datetime.fromtimestamp(int(seconds), zone) if seconds else None

    def status_of(door: Door, known: Health | None) -> DoorStatus:
        if known and not known.silence and 0 < (door.heard_at or 0) < time.time() - OVERDUE_SECONDS:
            known = _outdated(known, door.heard_at)
        health = known or Health()
        kinds = lacking(changes, door.bundle_number, door.withdrawals_number)
        until = health.unlocked_until
        return DoorStatus(
            name=door.name,
            address=door.address,
            health=_verdict(known),
            lock=health.lock,
            unlocked_until=until.astimezone(zone) if until else None,
            heard_at=local(door.heard_at),
            lacks=[KINDS[kind] for kind in kinds] if door.bundle_number else ["a bundle"],
            concerns=health.all_concerns(),
            trouble_since=local(health.trouble_since),
            overdue=health.is_overdue(time.time()),
        )

    return [status_of(door, healths.get(door.id) if door.address else None) for door in doors]


def _outdated(health: Health, heard_at: float | None) -> Health:
    """Good news does not stay good while the loop is stopped or stuck."""
    if health.faults():
        return health
    return Health(silence="sync has stored no news of it for minutes", trouble_since=heard_at)


def _verdict(health: Health | None) -> Verdict:
    if health is None:
        return "unknown"
    if health.silence:
        return "silent"
    return "fault" if health.faults() else "warning" if health.concerns else "ok"


def is_syncing(site: Site) -> bool:
    try:
        with filelock.FileLock(site.folder / SYNC_LOCK, timeout=0, mode=0o600):
            return False
    except filelock.Timeout:
        return True


def ask_doors(site: Site, run: Runner = run_on) -> None:
    """Bring the stored health up to date, for when no sync is running."""

    def ask(door: Door) -> LiveReport:
        line = run(door, "office-link", "--once", seconds=ANSWER_SECONDS)
        return decode_record(line, LiveReport, "its answer")

    for door, answer in on_each(ask, [door for door in list_doors(site) if door.address]):
        with site.transaction():
            news = (
                str(answer) if isinstance(answer, KioskError) else take_report(site, door, answer)
            )
            health = stored_health(site).get(door.id, Health()).after(news)
            health = copy.replace(health, refusal=None)  # that was a sync's
            store_health(site, door.id, health.dated(time.time()))


def take_report(site: Site, door: Door, report: LiveReport) -> LiveReport | Concern:
    """Store its events and its bundle's number. Return it, or why it cannot be believed."""
    try:
        with site.transaction():
            recognise(site, door, report)
            if (until := report.unlocked_until) and not FIRST_YEAR <= until.year < date.max.year:
                raise KioskError("it sent an unlock with an impossible end")
            record(site, door, report)
    except KioskError as error:
        return Concern("report", str(error), "")
    return report
