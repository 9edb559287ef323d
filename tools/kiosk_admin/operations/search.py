"""Find people by part of a name, a staff number or a card, and by what they lack."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import timedelta

from kiosk.errors import KioskError
from kiosk.names import encodable, name_key
from kiosk_admin.operations.logs.periods import PAGE_SIZE
from kiosk_admin.operations.people import Listed, standing_of
from kiosk_admin.site.fields import parse_card, staff_key
from kiosk_admin.site.names.named import GROUPS, MAX_NAME_LENGTH
from kiosk_admin.site.names.near_names import search_text
from kiosk_admin.site.people import STATUS, people_with_ids
from kiosk_admin.site.store import Site

SOON = timedelta(days=30)
LONG_AGO = timedelta(days=90)

_HERE = "status != 'revoked'"
_ENDED = "(valid_until < :today OR unixepoch(ends_at) <= :now)"
_FILTERS = {
    "no-hand": ("No hand yet", f"{_HERE} AND id NOT IN (SELECT person_id FROM hands)"),
    "no-card": ("No card", f"{_HERE} AND id NOT IN (SELECT person_id FROM cards)"),
    "no-group": (
        "In no group",
        f"{_HERE} AND id NOT IN "
        "(SELECT person_id FROM group_members UNION ALL SELECT person_id FROM visitors)",
    ),
    "visitors": ("Visitors", "id IN (SELECT person_id FROM visitors)"),
    "suspended": ("Suspended", f"{STATUS} = 'suspended'"),
    "revoked": ("Revoked", "status = 'revoked'"),
    "expired": ("Expired", f"{_HERE} AND {_ENDED}"),
    "expiring": (
        "Ending within 30 days",
        f"{_HERE} AND valid_until <= :soon AND {_ENDED} IS NOT TRUE",
    ),
    "absent": (
        "Not let in for 90 days",
        f"{_HERE} AND added_at < :long_ago AND NOT EXISTS (SELECT 1 FROM door_events "
        "WHERE person_id = people.id AND kind = 'granted' AND time >= :long_ago)",
    ),
}
FILTERS = {key: label for key, (label, _) in _FILTERS.items()}


@dataclass(frozen=True)
class Found:
    people: list[Listed]  # by name
    total: int  # of all pages


def search_people(
    site: Site,
    text: str = "",
    only: Collection[str] = (),
    group: str | None = None,
    offset: int = 0,
    limit: int | None = PAGE_SIZE,
    *,
    by_card: bool = True,
) -> Found:
    """Every one of the filters in `only` must hold.

    Turn `by_card` off for someone who may not learn cards' numbers, which are enough to copy them.
    """
    if unknown := set(only) - set(FILTERS):
        raise KioskError(
            f"there is no filter {min(unknown)!r}", f"choose from {', '.join(FILTERS)}"
        )
    if len(text) > MAX_NAME_LENGTH:
        raise KioskError(f"a search has at most {MAX_NAME_LENGTH} characters")
    conditions = [_FILTERS[key][1] for key in only] or ["1"]
    with site.transaction(write=False):
        now = site.now()
        values = {
            "now": now.timestamp(),
            "today": str(now.date()),
            "soon": str(now.date() + SOON),
            "long_ago": (now - LONG_AGO).timestamp(),
        }
        if group:
            conditions.append("id IN (SELECT person_id FROM group_members WHERE group_id = :group)")
            values["group"] = GROUPS.id_of(site, group)
        rows = site.db.execute(
            f"SELECT id, name_key, staff_key FROM people WHERE {' AND '.join(conditions)} "
            "ORDER BY name_key, status = 'revoked', added_at DESC",
            values,
        ).fetchall()
        ids = [row[0] for row in rows]
        if name_key(text):
            ids = _matching(encodable(text), rows, _card_holders(site, text) if by_card else [])
        people = people_with_ids(site, ids[offset:][:limit])
    return Found([Listed(person, standing_of(person, now)) for person in people], len(ids))


def _card_holders(site: Site, text: str) -> list[str]:
    """A short number may be a card's without its facility code."""
    try:
        card = parse_card(text)
    except KioskError:
        return []
    return site.column("SELECT person_id FROM cards WHERE card = ?1 OR card & 65535 = ?1", card)


def _matching(text: str, rows: list[tuple[str, str, str | None]], holders: list[str]) -> list[str]:
    """Each word may be any part of the name. A number or a card must be whole."""
    words = search_text(name_key(text)).partition("\n")[0].split() or [name_key(text)]
    number, exact = staff_key(text), {text.strip(), *holders}
    return [
        key
        for key, name, staff in rows
        if key in exact or staff == number or all(map(search_text(name).__contains__, words))
    ]
