"""A visitor's doors and hours. They belong to the one person, and need no group."""

from collections import defaultdict
from collections.abc import Iterable

from kiosk.access.rules import Grant, Schedule
from kiosk_admin.site.access.schedules import format_windows, parse_windows
from kiosk_admin.site.names.named import DOORS
from kiosk_admin.site.store import Site

_ANY_DAY = "mon,tue,wed,thu,fri,sat,sun,holiday "  # left out of the name that people read


def set_visit(site: Site, person_id: str, doors: Iterable[str] | None, hours: str) -> None:
    """`doors` is None for every door. Empty `hours` set no limit beyond the person's dates."""
    windows = format_windows(parse_windows(hours)) if hours else None
    with site.transaction():
        rows = [(DOORS.id_of(site, door),) for door in doors or ()]
        site.db.execute("DELETE FROM visitors WHERE person_id = ?", (person_id,))
        site.db.execute(
            "INSERT INTO visitors VALUES (?, ?, ?)", (person_id, doors is None, windows)
        )
        site.set_rows("visitor_doors", "person_id", person_id, "door_id", rows)


def read_visits(site: Site, person_id: str | None = None) -> dict[str, Grant]:
    """By the id of each visitor, or of this one. A door that was removed is left out."""
    chosen = "WHERE ?1 IS NULL OR person_id = ?1"
    doors = defaultdict(set)
    query = f"SELECT person_id, name FROM visitor_doors JOIN doors ON id = door_id {chosen}"
    for key, door in site.db.execute(query, (person_id,)):
        doors[key].add(door)
    query = f"SELECT person_id, every_door, hours FROM visitors {chosen}"
    return {
        key: Grant(
            None if every_door else frozenset(doors[key]),
            Schedule(hours.removeprefix(_ANY_DAY), tuple(sorted(parse_windows(hours))))
            if hours
            else None,
        )
        for key, every_door, hours in site.db.execute(query, (person_id,))
    }


def describe_visit(visit: Grant) -> list[str]:
    when = f"during {visit.schedule.name}" if visit.schedule else "at any time"
    doors = ["every door"] if visit.doors is None else [f"door {d}" for d in sorted(visit.doors)]
    return [f"{door} {when}, as a visitor" for door in doors]
