"""Keep the events that doors report, for a limited time and up to a limited number."""

import time
from collections.abc import Iterable, Mapping
from typing import Any

import msgspec

from kiosk.errors import KioskError
from kiosk.events.record import Event
from kiosk_admin.site.store import Site

DEFAULT_DAYS = 730
MOST_DAYS = 3660
MOST_OF_A_DOOR = 1_000_000
COUNT_EVERY = 1000  # events, since counting takes longer than storing
DAY_SECONDS = 86_400

type Reported = tuple[Event, Mapping[str, Any]]  # as this release reads it, and as it was sent


def keep_events(site: Site, door_id: int, log_id: str | None, events: Iterable[Reported]) -> int:
    """Return how many were new. An erased person's id is left out."""
    with site.transaction():
        before, now = _last_row(site), int(time.time())
        erased = set(site.column("SELECT person_id FROM erasures"))
        added = site.db.executemany(
            "INSERT OR IGNORE INTO door_events "
            "(door_id, log_id, kept_at, event_id, time, person_id, kind, reason, score, event) "
            "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            ((door_id, log_id, now, *_columns(*each, erased)) for each in events),
        ).rowcount
        _drop_old(site, now)
        if before // COUNT_EVERY != _last_row(site) // COUNT_EVERY:
            _drop_surplus(site)
    return added


def days_kept(site: Site) -> int:
    return site.setting("event_days") or DEFAULT_DAYS


def set_days_kept(site: Site, days: int) -> int:
    """Return how many events were too old, and are deleted."""
    if not 1 <= days <= MOST_DAYS:
        raise KioskError(f"events can be kept for 1 to {MOST_DAYS} days")
    with site.transaction():
        site.set_setting("event_days", days)
        return _drop_old(site, time.time())


def _columns(event: Event, sent: Mapping[str, Any], erased: set[str]) -> tuple[object, ...]:
    kept = {key: value for key, value in sent.items() if key != "person_id" or value not in erased}
    kept.pop("door", None)  # the office adds that on reading
    when, text = event.time.timestamp(), msgspec.json.encode(kept).decode()
    return event.id, when, kept.get("person_id"), event.kind, event.reason, event.score, text


def _last_row(site: Site) -> int:
    return site.value("SELECT max(rowid) FROM door_events") or 0


def _drop_old(site: Site, now: float) -> int:
    """Age counts from an event's arrival, because a door's clock may be wrong.

    The last event of each log stays, so that the door is not asked for the others again.
    """
    query = "SELECT rowid FROM door_events WHERE kept_at >= ? ORDER BY rowid LIMIT 1"
    first_kept = site.value(query, now - days_kept(site) * DAY_SECONDS) or _last_row(site) + 1
    return site.db.execute(
        "DELETE FROM door_events AS old WHERE rowid < ? AND EXISTS (SELECT 1 FROM door_events "
        "WHERE door_id = old.door_id AND log_id = old.log_id AND event_id > old.event_id)",
        (first_kept,),
    ).rowcount


def _drop_surplus(site: Site) -> None:
    """Each door has its own limit, so a faulty one cannot push out the events of the others."""
    if _last_row(site) <= MOST_OF_A_DOOR:
        return
    query = "SELECT door_id, count(*) - ? AS extra FROM door_events GROUP BY 1 HAVING extra > 0"
    site.db.executemany(
        "DELETE FROM door_events WHERE rowid IN "
        "(SELECT rowid FROM door_events WHERE door_id = ? ORDER BY rowid LIMIT ?)",
        site.db.execute(query, (MOST_OF_A_DOOR,)).fetchall(),
    )
