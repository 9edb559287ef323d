"""Read the audit log of who changed what."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

import msgspec

from kiosk.names import encodable
from kiosk_admin.operations.logs.periods import BATCH, PAGE_SIZE, Page, read_period, read_place
from kiosk_admin.site.audit import ERASED
from kiosk_admin.site.people import ids_named
from kiosk_admin.site.store import Site


@dataclass(frozen=True)
class AuditFilter:
    """As typed. Every part that is not empty must hold."""

    person: str = ""
    actor: str = ""
    since: str = ""
    until: str = ""


class Entry(msgspec.Struct, frozen=True):
    id: int
    time: datetime
    actor: str
    person_id: str | None
    person: str | None
    action: str
    detail: str


def audit_page(
    site: Site, wanted: AuditFilter, before: str | None = None, size: int = PAGE_SIZE
) -> Page[Entry]:
    place = read_place(before) if before else sys.maxsize
    found = _select(site, _conditions(site, wanted), "audit.id < ?", place, "DESC", size + 1)
    return Page(found[:size], str(found[size - 1].id) if len(found) > size else None)


def all_entries(site: Site, wanted: AuditFilter) -> Iterator[Entry]:
    """Oldest first. The site is not held while the caller works, however slowly it does."""
    conditions, place = _conditions(site, wanted), 0
    while found := _select(site, conditions, "audit.id > ?", place, "ASC", BATCH):
        yield from found
        place = found[-1].id


def _conditions(site: Site, wanted: AuditFilter) -> dict[str, object]:
    start, end = read_period(site, wanted.since, wanted.until)
    conditions: dict[str, object] = {"time >= ?": start, "time < ?": end}
    if wanted.person.strip():
        ids = msgspec.json.encode(ids_named(site, wanted.person)).decode()
        conditions["person_id IN (SELECT value FROM json_each(?))"] = ids
    if actor := wanted.actor.strip():
        conditions["actor = ? COLLATE NOCASE"] = encodable(actor)
    return conditions


def _select(
    site: Site, conditions: dict[str, object], beyond: str, place: int, order: str, limit: int
) -> list[Entry]:
    zone = site.timezone
    rows = site.db.execute(
        "SELECT audit.id, time, actor, person_id, name, action, detail "
        "FROM audit LEFT JOIN people ON people.id = person_id "
        f"WHERE {' AND '.join([*conditions, beyond])} ORDER BY audit.id {order} LIMIT ?",
        (*conditions.values(), place, limit),
    )
    return [
        Entry(
            key,
            datetime.fromtimestamp(time, zone),
            actor,
            person_id or None,
            "an erased person" if person_id == ERASED else name or person_id,
            action,
            detail,
        )
        for key, time, actor, person_id, name, action, detail in rows
    ]
