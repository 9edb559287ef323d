"""The office's queries on a site of 10,000 people and a million events."""

import random
import statistics
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from benchmarks.speed.table import Row
from benchmarks.speed.timing import run, scratch
from kiosk.events.record import Event, Kind
from kiosk.names import name_key
from kiosk_admin.doors.registry import add_door, find_door
from kiosk_admin.site.events import DAY_SECONDS, keep_events
from kiosk_admin.site.store import Site, create_site

DOORS = 10
DAYS = 30  # all in one month's report, which is the hardest case
RUNS = 5
FIRST_NAMES = ("Ada", "Ben", "Chloé", "Dev", "Eve", "Farid", "Greta", "Hugo", "Inés", "Jo")
QUERIES = (
    "events",
    "events --person 'Ada Member 70' --csv",
    "events --door 'door 3' --kind denied,alarm",
    "events --kind fault",
    "events --until 20d",
    "events --since 2h --json",
    "visits",
    "visits --month last",
    "visits --daily",
    "struggling",
    "list chloe",
    "list 12:1070",
    "list --only no-hand",
    "list --only absent",
    "list",
    "show 'Ada Member 70'",
    "audit",
    "audit --by nobody",
)


def make_big_site(folder: Path, people: int = 10_000, events: int = 1_000_000) -> None:
    """People are named like "Ada Member 70". Most have a hand's row, but none has a picture."""
    chance, start = random.Random(0), time.time() - DAYS * DAY_SECONDS
    ids = [chance.randbytes(8).hex() for _ in range(people)]
    with create_site(folder, "Europe/London") as site, site.transaction():
        for number, key in enumerate(ids):
            _add_member(site, number, key, start)
        add_events(site, events)


def add_events(site: Site, count: int) -> None:
    """At new doors, by the site's people."""
    chance, start = random.Random(1), time.time() - DAYS * DAY_SECONDS
    ids = site.column("SELECT id FROM people")
    site.db.execute("PRAGMA cache_size = -500000")
    with site.transaction():
        for door in range(1, DOORS + 1):
            add_door(site, name := f"door {door}")
            traffic = _traffic(chance, ids, start, count // DOORS)
            reported = ((each, _as_sent(each)) for each in traffic)
            keep_events(site, find_door(site, name).id, "log", reported)


def _add_member(site: Site, number: int, key: str, added_at: float) -> None:
    name = f"{FIRST_NAMES[number % len(FIRST_NAMES)]} Member {number}"
    site.db.execute(
        "INSERT INTO people (id, name, name_key, staff_number, staff_key, added_at) "
        "VALUES (?1, ?2, ?3, ?4, ?4, ?5)",
        (key, name, name_key(name), f"{number + 1}", added_at),
    )
    site.db.execute("INSERT INTO cards VALUES (?, ?)", ((12 << 16) + 1000 + number, key))
    site.db.execute("INSERT INTO group_members VALUES (?, 1)", (key,))
    if number % 20:
        site.db.execute("INSERT INTO hands VALUES (NULL, ?, 'right palm', ?)", (key, added_at))


def _traffic(chance: random.Random, ids: list[str], start: float, count: int) -> Iterator[Event]:
    """An attempt, an unlock and a lock in turn, with one attempt in twenty refused."""
    kind: Kind
    for number in range(count):
        at = datetime.fromtimestamp(start + DAYS * DAY_SECONDS * number / count, UTC)
        if number % 3:
            kind, who, score = "unlocked" if number % 3 == 1 else "locked", None, None
        elif chance.random() < 0.05:
            kind, who, score = "denied", None, 1.0
        else:
            kind, who, score = "granted", chance.choice(ids), round(chance.gauss(20, 4), 1)
        reason = "not recognised" if kind == "denied" else "hand"
        yield Event(id=number + 1, time=at, kind=kind, reason=reason, person_id=who, score=score)


def _as_sent(event: Event) -> dict[str, object]:
    return {
        key: getattr(event, key) for key in ("id", "time", "kind", "reason", "person_id", "score")
    }


def queries() -> Iterator[Row]:
    with scratch() as folder:
        make_big_site(folder / "site")
        for query in QUERIES:
            costs = [run(folder, f"kiosk-admin {query}") for _ in range(RUNS)]
            seconds = statistics.median(cost.seconds for cost in costs)
            yield Row(f"`kiosk-admin {query}`, a million events", seconds, "s", 0.3)
