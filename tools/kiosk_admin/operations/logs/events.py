"""Search the events that all doors have reported."""

import copy
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TextIO, get_args
from zoneinfo import ZoneInfo

import msgspec

from kiosk.diagnostics.events.text import write_csv
from kiosk.events.record import Event, Kind, parse_kinds
from kiosk_admin.operations.logs.periods import BATCH, PAGE_SIZE, Page, read_period, read_place
from kiosk_admin.site.names.named import DOORS
from kiosk_admin.site.people import ids_named
from kiosk_admin.site.store import Site

RECENT_REFUSALS = 5


@dataclass(frozen=True)
class EventFilter:
    """As typed. Every part that is not empty must hold."""

    person: str = ""
    door: str = ""
    kinds: Sequence[str] = ()
    since: str = ""
    until: str = ""


class DoorEvent(Event, frozen=True, kw_only=True):
    """Its time is on the site's clock."""

    door: str = ""


class Activity(msgspec.Struct, frozen=True):
    last_entry: DoorEvent | None
    refusals: list[DoorEvent]  # the newest first


@dataclass(frozen=True)
class Selection:
    """SQL that reads the events of some kinds, people and door through the index made for that."""

    source: str  # what follows FROM, with a WHERE that takes further conditions
    values: tuple[Any, ...]


def select(site: Site, wanted: EventFilter) -> Selection:
    """The caller adds the period."""
    # Naming every kind lets one index serve searches with and without a kind.
    columns: dict[str, Sequence[Any]] = {"kind": parse_kinds(wanted.kinds) or get_args(Kind)}
    index = "door_events_by_kind"
    if wanted.door.strip():
        columns["door_id"], index = [DOORS.id_of(site, wanted.door)], "door_events_by_door"
    if wanted.person.strip():
        columns["person_id"], index = ids_named(site, wanted.person), "door_events_by_person"
    where = " AND ".join(f"{name} IN ({','.join('?' * len(v))})" for name, v in columns.items())
    return Selection(
        f"door_events INDEXED BY {index} WHERE {where}",
        tuple(value for values in columns.values() for value in values),
    )


def event_page(
    site: Site, wanted: EventFilter, before: str | None = None, size: int = PAGE_SIZE
) -> Page[DoorEvent]:
    with site.transaction(write=False):
        selection = select(site, wanted)
        start, end = read_period(site, wanted.since, wanted.until)
        place = (end, 0)
        if before:
            row = read_place(before)
            time = site.value("SELECT time FROM door_events WHERE rowid = ?", row)
            place = min(place, (start, 0) if time is None else (time, row))
        rows = _read(site, selection, (start, 0), place, "DESC", size + 1)
        older = str(rows[size - 1][1]) if len(rows) > size else None
        return Page(_as_events(rows[:size], site.timezone), older)


def all_events(site: Site, wanted: EventFilter) -> Iterator[DoorEvent]:
    """Oldest first. The site is not held while the caller works, however slowly it does."""
    selection = select(site, wanted)
    start, end = read_period(site, wanted.since, wanted.until)
    place = (start, 0)
    while rows := _read(site, selection, place, (end, 0), "ASC", BATCH):
        yield from _as_events(rows, site.timezone)
        place = rows[-1][:2]


def write_events_csv(site: Site, events: Iterable[DoorEvent], file: TextIO) -> None:
    write_csv(events, file, DoorEvent, site.timezone)


def activity(site: Site, person_id: str) -> Activity:
    """A hand that was not recognised at all has no name, so it is not among the refusals."""
    entries = event_page(site, EventFilter(person_id, kinds=["granted"]), size=1)
    refusals = event_page(site, EventFilter(person_id, kinds=["denied"]), size=RECENT_REFUSALS)
    return Activity(next(iter(entries.items), None), refusals.items)


type Place = tuple[float, int]  # a time, and a row's id to order events of the same time


def _read(
    site: Site, selection: Selection, after: Place, before: Place, order: str, limit: int
) -> list[Any]:
    return site.db.execute(
        "SELECT time, event.rowid, event, doors.name, people.name FROM door_events AS event "
        "JOIN doors ON doors.id = door_id LEFT JOIN people ON people.id = person_id "
        f"WHERE event.rowid IN (SELECT rowid FROM {selection.source} AND time BETWEEN ? AND ? "
        "AND (time > ? OR rowid > ?) AND (time < ? OR rowid < ?) "
        f"ORDER BY time {order}, rowid {order} LIMIT ?) ORDER BY 1 {order}, 2 {order}",
        (*selection.values, after[0], before[0], *after, *before, limit),
    ).fetchall()


def _as_events(rows: list[Any], zone: ZoneInfo) -> list[DoorEvent]:
    decode, events = msgspec.json.Decoder(DoorEvent).decode, []
    for _, _, text, door, name in rows:
        event = decode(text)
        time = event.time.astimezone(zone)
        events.append(copy.replace(event, time=time, door=door, person=name))
    return events
