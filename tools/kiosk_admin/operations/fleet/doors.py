"""Set doors up, and see what each has and lacks."""

from collections.abc import Callable, Collection
from datetime import datetime
from pathlib import Path

import msgspec

from kiosk.bundle.check_in import CheckIn
from kiosk.bundle.records import decode_record, encode_record
from kiosk.errors import KioskError
from kiosk_admin.doors.check_ins import concerns_of, learn_from, recognise, record
from kiosk_admin.doors.enrolments import collect_enrolments
from kiosk_admin.doors.keys import pairing_for, rekey
from kiosk_admin.doors.registry import find_door, list_doors
from kiosk_admin.doors.ssh import run_on
from kiosk_admin.site.access import rights
from kiosk_admin.site.access.overview import overview
from kiosk_admin.site.changes import lacking, last_changes
from kiosk_admin.site.names.named import DOORS, is_none
from kiosk_admin.site.store import Site

MAX_CHECK_IN_BYTES = 100 << 20
PAIRING_SECONDS = 180


class DoorState(msgspec.Struct, frozen=True):
    name: str
    address: str | None
    bundle: int | None
    heard_at: datetime | None
    waits_for: list[str]  # keys of `changes.KINDS`
    waits_for_revocation: bool
    waits_for_erasure: bool


class DoorRules(msgspec.Struct, frozen=True):
    door: str
    description: str


class CheckedIn(msgspec.Struct, frozen=True):
    door: str | None  # None: it has no name, so its events are not kept
    bundle: int | None
    new_events: int = 0
    warnings: list[str] = []
    new_enrolments: int = 0


class Keyholders(msgspec.Struct, frozen=True):
    doors: list[str]
    unnamed: bool  # all doors with no name, which share one key


def door_states(site: Site) -> list[DoorState]:
    """Its cost does not grow with the people or events of the site, so it may be polled."""
    with site.transaction(write=False):
        doors, changes, zone = list_doors(site), last_changes(site), site.timezone
    states = []
    for door in doors:
        heard = datetime.fromtimestamp(int(door.heard_at), zone) if door.heard_at else None
        kinds = lacking(changes, door.bundle_number, door.withdrawals_number)
        waits = "revocation" in kinds, "erasure" in kinds
        states.append(DoorState(door.name, door.address, door.bundle_number, heard, kinds, *waits))
    return states


def set_door_rules(
    site: Site, door: str, opening_hours: str | None, second_factor: bool | None
) -> DoorRules:
    """None leaves a rule as it is."""
    with site.transaction():
        door = DOORS.spelling(site, door)
        if opening_hours is not None:
            rights.set_opening_hours(site, door, None if is_none(opening_hours) else opening_hours)
        if second_factor is not None:
            rights.set_second_factor(site, door, second_factor)
        return DoorRules(door, str(overview(site).doors[door]))


def pair_over_ssh(site: Site, name: str) -> str:
    """Return the door's answer."""
    door, pairing = find_door(site, name), encode_record(pairing_for(site, name))
    try:
        answer = run_on(door, "pair", "-", send=pairing, seconds=PAIRING_SECONDS)
    except KioskError as error:
        raise KioskError(f"{door.name}: {error}") from error
    return answer.decode(errors="replace")


def change_keys(
    site: Site, names: Collection[str], unnamed: bool, confirm: Callable[[Keyholders], None]
) -> Keyholders:
    """Change the keys of these doors, or of all if none is chosen. `confirm` may raise."""
    chosen = Keyholders([find_door(site, name).name for name in names], unnamed)
    if not names and not unnamed:
        chosen = Keyholders([door.name for door in list_doors(site)], True)
    confirm(chosen)
    shared = rekey(site, [*chosen.doors, *([None] if chosen.unnamed else [])])
    return Keyholders(chosen.doors, shared)


def take_check_in(site: Site, path: Path, tell: Callable[[str], None]) -> CheckedIn:
    """Take in a check-in from a stick. `tell` gets what a restored site has learnt from it."""
    with path.open("rb") as file:
        check_in = decode_record(file.read(MAX_CHECK_IN_BYTES), CheckIn, path)
    if check_in.site_id != site.id:
        raise KioskError(f"{path} comes from another site's door")
    for news in learn_from(site, [check_in]):
        tell(news)
    if check_in.door_name is None:
        queued, warnings = collect_enrolments(site, check_in)
        return CheckedIn(None, check_in.installed, 0, list(warnings), queued)
    door = find_door(site, check_in.door_name)
    recognise(site, door, check_in)
    added = record(site, door, check_in)
    queued, warnings = collect_enrolments(site, check_in)
    warnings += tuple(concerns_of(check_in))
    return CheckedIn(door.name, check_in.installed, added, list(warnings), queued)


def reported_configuration(site: Site, name: str) -> bytes:
    """As TOML."""
    stored = find_door(site, name).configuration
    if stored is None:
        raise KioskError(f"{name!r} has not reported its configuration yet", "push to it")
    return msgspec.toml.encode(msgspec.json.decode(stored))
