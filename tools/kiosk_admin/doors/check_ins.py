"""Take in what a door reports, by SSH or from a stick. A door is believed only about itself."""

import time
from collections.abc import Collection, Iterable, Iterator
from datetime import date
from typing import Any

import msgspec

from kiosk.bundle.check_in import CheckIn, Confidential, Report
from kiosk.bundle.memory import subjects
from kiosk.bundle.withdrawals import unknown_to
from kiosk.errors import KioskError
from kiosk.events.record import Event
from kiosk.names import name_key
from kiosk.times import FIRST_YEAR
from kiosk_admin.backup.ledgers import is_genuine
from kiosk_admin.backup.lost_builds import UNCONFIRMED, history, keep_lost, remember_revocations
from kiosk_admin.doors.keys import Keys, assign_key, key_id_of, retire, retired_key_ids
from kiosk_admin.doors.registry import Door
from kiosk_admin.doors.withdrawals import redo
from kiosk_admin.site.changes import note_change, skip_to_number
from kiosk_admin.site.events import Reported, keep_events
from kiosk_admin.site.removal import catch_up
from kiosk_admin.site.secret import Secret
from kiosk_admin.site.store import Site

HIGHEST_NUMBER = 10**15  # past any date, and far from overflow
REDONE = "Revocations and erasures that doors remembered, now redone here: {}."
LOST_BUILDS = (
    "A door holds a bundle that was built after this site's backup, or by another copy of it. "
    "Hands, cards and rights that were given since are not here: give them again."
)


def learn_from(site: Site, check_ins: Iterable[CheckIn]) -> list[str]:
    """Learn what the site did and then lost to a restore. Return what to tell the administrator."""
    keys, secret = Keys(site), Secret(site)
    ours = [check_in for check_in in check_ins if check_in.site_id == site.id]
    notices = list(filter(keys.is_genuine, {each for c in ours for each in c.memory.notices}))
    ledgers = [
        (c.memory.number, ledger)
        for c in ours
        if (ledger := c.memory.ledger) and is_genuine(secret, ledger)
    ]
    names: dict[str, str] = {}
    withdrawals = {each for check_in in ours for each in check_in.memory.barred}
    for check_in in ours:
        if told := Confidential.unseal(check_in.confidential, keys.door_key(check_in.key_id)):
            names |= told.names
            withdrawals |= told.withdrawals

    with site.transaction():
        numbers = [c.memory.number for c in ours if c.memory.number < HIGHEST_NUMBER]
        skip_to_number(site, max(numbers, default=0))
        retire(site, subjects(notices, "retired_key"))
        remember_revocations(site, subjects(notices, "revoked"))
        redone = catch_up(site, subjects(notices, "revoked"), subjects(notices, "erased"))
        news = [REDONE.format(redone)] if redone else []
        known = history(site)
        if lost := [ledger for _, ledger in ledgers if not ledger.history <= known]:
            keep_lost(site, lost, names)
            note_change(site, "restore")
            news.insert(0, LOST_BUILDS)
        forgotten = list(filter(keys.is_genuine_withdrawal, unknown_to(known, withdrawals)))
        news += redo(site, forgotten, (ledger for _, ledger in ledgers))
        needed = site.setting(UNCONFIRMED)
        if needed and any(number >= needed and not each.unconfirmed for number, each in ledgers):
            site.set_setting(UNCONFIRMED, 0)
    site.scrub()
    return news


def recognise(site: Site, door: Door, check_in: Report) -> None:
    """Raise unless the machine that answered is this door, and can read the next bundle."""
    remedy = f"pair it again with `door pair {door.name}`, unless it was stolen"
    if check_in.site_id != site.id:
        raise KioskError("it is paired with another site")
    if check_in.door_name is not None and name_key(check_in.door_name) != name_key(door.name):
        raise KioskError(f"the machine that answers is paired as {check_in.door_name!r}")
    with site.transaction():
        retired = retired_key_ids(site)
        expected = key_id_of(site, check_in.door_name)
        if check_in.key_id in retired:
            raise KioskError(f"its key was retired; {remedy}")
        if expected in retired:  # a rekey that the site lost to a restore
            assign_key(site, check_in.door_name, check_in.key_id)
        elif check_in.key_id != expected:
            raise KioskError(f"the site does not know its key; {remedy}")
        unnamed = check_in.door_name is None
        site.db.execute("UPDATE doors SET paired_unnamed = ? WHERE id = ?", (unnamed, door.id))


def record(site: Site, door: Door, check_in: Report) -> int:
    """Keep the door's state and events, and return how many events are new."""
    installed = check_in.installed and min(check_in.installed, site.setting("bundle_number"))
    with site.transaction():
        site.db.execute(
            # An old check-in does not lower the number. One with no bundle clears it.
            "UPDATE doors SET bundle_number = nullif(max(?, coalesce(bundle_number, 0)), 0), "
            "heard_at = ?, configuration = ?, log_id = coalesce(?, log_id) WHERE id = ?",
            (installed, time.time(), _json(check_in.configuration), check_in.log_id, door.id),
        )
        return keep_events(site, door.id, check_in.log_id, _readable(check_in.events))


def concerns_of(check_in: Report, but_for: Collection[str] = ()) -> Iterator[str]:
    for concern in check_in.concerns:
        if concern.part not in but_for:
            yield f"{concern.part}: {concern.cause} (at the door: {concern.remedy})"


def last_event_id(site: Site, door: Door) -> int:
    query = "SELECT max(event_id) FROM door_events WHERE door_id = ? AND log_id = ?"
    return site.value(query, door.id, door.log_id) or 0


def _readable(events: Iterable[dict[str, Any]]) -> Iterator[Reported]:
    for fields in events:
        try:
            event = msgspec.convert(fields, Event)
        except msgspec.ValidationError as error:
            raise KioskError(f"cannot read its events ({error}): upgrade kiosk-admin") from error
        if not 0 < (event.id or 0) < HIGHEST_NUMBER:
            raise KioskError("it sent an event with an impossible number")
        if not FIRST_YEAR <= event.time.year < date.max.year:
            raise KioskError("it sent an event with an impossible time")
        yield event, fields


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()
