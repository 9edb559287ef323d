"""Take in what a door reports, by SSH or from a stick. A door is believed only about itself."""

import time
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

import msgspec

from kiosk.bundle.check_in import MAX_EVENTS, CheckIn
from kiosk.bundle.memory import subjects
from kiosk.bundle.records import decode_record
from kiosk.errors import KioskError
from kiosk.events.record import Event
from kiosk.names import name_key
from kiosk_admin.backup.lost_builds import learn_of_lost_builds
from kiosk_admin.doors.keys import Keys, assign_key, key_id_of, retire, retired_key_ids
from kiosk_admin.doors.registry import Door, find_door
from kiosk_admin.site.removal import catch_up
from kiosk_admin.site.store import Site

HIGHEST_NUMBER = 10**15  # past any date, and far from overflow
MAX_FILE_BYTES = 100 << 20
REDONE = "Revocations and erasures that doors remembered, now redone here: {}."
LOST_BUILDS = (
    "A door holds a bundle from after this site's backup. People and rights that were added "
    "since then are not here, and the next bundle drops them: add them again."
)


def learn_from(site: Site, check_ins: Iterable[CheckIn]) -> list[str]:
    """Learn what the site did and then lost to a restore. Return what to tell the administrator."""
    keys = Keys(site)
    ours = [check_in for check_in in check_ins if check_in.site_id == site.id]
    offered = {notice for check_in in ours for notice in check_in.memory.notices}
    notices = list(filter(keys.is_genuine, offered))
    numbers = [c.memory.number for c in ours if c.memory.number < HIGHEST_NUMBER]
    with site.transaction():
        retire(site, subjects(notices, "retired_key"))
        site.set_setting("bundle_number", max([site.setting("bundle_number"), *numbers]))
        lost = learn_of_lost_builds(site, (c.memory.ledger for c in ours if c.memory.ledger))
    news = [LOST_BUILDS] if lost else []
    if people := catch_up(site, subjects(notices, "revoked"), subjects(notices, "erased")):
        news.append(REDONE.format(people))
    return news


def recognise(site: Site, door: Door, check_in: CheckIn) -> None:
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


def record(site: Site, door: Door, check_in: CheckIn) -> int:
    """Keep the door's state and events, and return how many events are new."""
    installed = min(check_in.installed or 0, site.setting("bundle_number"))
    with site.transaction():
        site.db.execute(
            "UPDATE doors SET bundle_number = nullif(max(?, coalesce(bundle_number, 0)), 0), "
            "heard_at = ?, configuration = ?, log_id = coalesce(?, log_id) WHERE id = ?",
            (installed, time.time(), _json(check_in.configuration), check_in.log_id, door.id),
        )
        added = site.db.executemany(
            "INSERT OR IGNORE INTO door_events VALUES (?, ?, ?, ?, ?, ?)", _rows(door, check_in)
        ).rowcount
        site.db.execute(
            "DELETE FROM door_events WHERE rowid IN (SELECT rowid FROM door_events "
            "WHERE door_id = ? ORDER BY rowid DESC LIMIT -1 OFFSET ?)",
            (door.id, MAX_EVENTS),
        )
    return added


def take_file(site: Site, path: Path) -> Iterator[str]:
    """Take in a check-in from a stick, and yield what to tell the administrator."""
    with path.open("rb") as file:
        check_in = decode_record(file.read(MAX_FILE_BYTES), CheckIn, path)
    if check_in.site_id != site.id:
        raise KioskError(f"{path} comes from another site's door")
    yield from learn_from(site, [check_in])
    if check_in.door_name is None:
        yield "This door has no name, so its events are not kept."
        return
    door = find_door(site, check_in.door_name)
    recognise(site, door, check_in)
    added = record(site, door, check_in)
    yield f"{door.name}: has bundle {check_in.installed or 'none'}; new events: {added}"
    for concern in concerns_of(check_in):
        yield f"{door.name}: warning: {concern}"


def concerns_of(check_in: CheckIn, but_for: Collection[str] = ()) -> Iterator[str]:
    for concern in check_in.concerns:
        if concern.part not in but_for:
            yield f"{concern.part}: {concern.cause} (at the door: {concern.remedy})"


def last_event_id(site: Site, door: Door) -> int:
    query = "SELECT max(event_id) FROM door_events WHERE door_id = ? AND log_id = ?"
    return site.value(query, door.id, door.log_id) or 0


def stored_events(site: Site, door: Door, latest: int) -> list[Event]:
    """Oldest first. Names are joined now, so an erased person has none."""
    rows = site.db.execute(
        "SELECT event, name FROM door_events LEFT JOIN people ON people.id = person_id "
        "WHERE door_id = ? ORDER BY door_events.rowid DESC LIMIT ?",
        (door.id, latest),
    ).fetchall()
    return [
        msgspec.structs.replace(msgspec.json.decode(event, type=Event), person=name)
        for event, name in reversed(rows)
    ]


def _rows(door: Door, check_in: CheckIn) -> Iterator[tuple[object, ...]]:
    for fields in check_in.events:
        try:
            event = msgspec.convert(fields, Event)
        except msgspec.ValidationError as error:
            raise KioskError(f"cannot read its events ({error}): upgrade kiosk-admin") from error
        if not 0 < (event.id or 0) < HIGHEST_NUMBER:
            raise KioskError("it sent an event with an impossible number")
        when = event.time.timestamp()
        yield door.id, check_in.log_id, event.id, when, event.person_id, _json(fields)


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()
