"""People: finding, adding and changing them. Each has a random id that is never used again."""

import secrets
import time
from collections import defaultdict
from collections.abc import Iterable
from datetime import date, datetime
from typing import Any, Literal

import msgspec

from kiosk.access.rules import latest_end
from kiosk.errors import KioskError
from kiosk.names import name_key
from kiosk_admin.site.names.named import DEFAULT_GROUP_ID, GROUPS, clean_name, not_found
from kiosk_admin.site.store import Site

MAX_CONSENT_LENGTH = 2000
MANY_PEOPLE = 2000

Status = Literal["active", "suspended", "revoked"]


class PersonRecord(msgspec.Struct, frozen=True, array_like=True):
    id: str
    name: str
    staff_number: str | None
    status: Status
    valid_from: date | None
    valid_until: date | None
    consent: str | None
    consent_at: float | None
    consent_until: date | None
    pin_hash: bytes | None
    unlock_seconds: float | None
    no_fist: bool
    starts_at: datetime | None  # the time on the first day, if it has one
    ends_at: datetime | None  # the time on the last day
    suspended_until: datetime | None
    added_at: float
    groups: tuple[str, ...]
    cards: tuple[int, ...]
    hand_ids: tuple[int, ...]

    @property
    def lacks_second_factor(self) -> bool:
        """Whether their hand counts only with a card or PIN, and they have neither."""
        return self.no_fist and not self.cards and not self.pin_hash


# A suspension with an end stays in its row afterwards, so that nothing need run when it ends.
_IS_OVER = "status = 'suspended' AND unixepoch(suspended_until) <= unixepoch()"
STATUS = f"iif({_IS_OVER}, 'active', status)"
_COLUMNS = {name: name for name in PersonRecord.__struct_fields__[:-3]} | {
    "status": STATUS,
    "suspended_until": f"iif({_IS_OVER}, NULL, suspended_until)",
}
_LISTS = (
    "SELECT person_id, name FROM group_members JOIN groups ON id = group_id",
    "SELECT person_id, card FROM cards",
    "SELECT person_id, id FROM hands",
)


def list_people(site: Site) -> list[PersonRecord]:
    """Everyone, the revoked too, by name."""
    return _select(site, "1")


def person_by_id(site: Site, person_id: str) -> PersonRecord:
    return _select(site, "id = ?", person_id)[0]


def people_with_ids(site: Site, ids: list[str]) -> list[PersonRecord]:
    """By name."""
    return _select(
        site, "id IN (SELECT value FROM json_each(?))", msgspec.json.encode(ids).decode()
    )


def people_named(site: Site, name_or_id: str) -> list[PersonRecord]:
    """The name's present holder first, if there is one, and then its revoked holders."""
    name = clean_name(name_or_id)
    return _select(site, "id = ? OR name_key = ?", name, name_key(name))


def find_person(site: Site, name: str) -> PersonRecord | None:
    """The name's present holder. A revoked person holds no name."""
    found = _select(site, "name_key = ? AND status != 'revoked'", name_key(clean_name(name)))
    return found[0] if found else None


def get_person(site: Site, name_or_id: str) -> PersonRecord:
    found = people_named(site, name_or_id)
    if not found:
        raise not_found("person", name_or_id, site.column("SELECT name FROM people"))
    return found[0]


def ids_named(site: Site, name_or_id: str) -> list[str]:
    """Everyone who has or had this name, for a search of the logs."""
    return [each.id for each in people_named(site, name_or_id) or [get_person(site, name_or_id)]]


def get_only_person(site: Site, name_or_id: str) -> PersonRecord:
    """For what must not reach a namesake: erasing a person, or handing over their data."""
    found = people_named(site, name_or_id)
    if len(found) > 1:
        ids = ", ".join(f"{person.id} ({person.status})" for person in found)
        raise KioskError(f"{len(found)} people have had that name; give one of their ids: {ids}")
    return get_person(site, name_or_id)


def get_unrevoked(site: Site, name_or_id: str) -> PersonRecord:
    person = get_person(site, name_or_id)
    if person.status == "revoked":
        raise KioskError(f"{person.name} is revoked for good, and cannot be changed")
    return person


def newcomer_groups(site: Site) -> tuple[str, ...]:
    """The groups of a new person for whom none are named.

    The default group opens every door, so only a site with no groups of its own hands it out.
    """
    groups = GROUPS.names(site)
    return (groups[DEFAULT_GROUP_ID],) if len(groups) == 1 else ()


def add_person(site: Site, name: str, groups: Iterable[str] | None = None) -> str:
    """Add someone, by default to the `newcomer_groups`, and return their id."""
    person_id = secrets.token_hex(8)
    with site.transaction():
        _refuse_taken_name(site, name, person_id)
        site.db.execute(
            "INSERT INTO people (id, name, name_key, added_at) VALUES (?, ?, ?, ?)",
            (person_id, clean_name(name), name_key(name), time.time()),
        )
        set_groups(site, person_id, newcomer_groups(site) if groups is None else groups)
    return person_id


def set_groups(site: Site, person_id: str, groups: Iterable[str]) -> None:
    rows = [(GROUPS.id_of(site, group),) for group in groups]
    site.set_rows("group_members", "person_id", person_id, "group_id", rows)


def rename_person(site: Site, person_id: str, name: str) -> None:
    with site.transaction():
        _refuse_taken_name(site, name, person_id)
        update_person(site, person_id, name=clean_name(name), name_key=name_key(name))


def former_names(site: Site) -> list[tuple[str, str]]:
    """The id and an earlier name of each renamed person, unless someone else has that name now."""
    rows = site.db.execute("SELECT person_id, name FROM former_names").fetchall()
    taken = "SELECT 1 FROM people WHERE name_key = ? AND status != 'revoked'"
    return [(key, name) for key, name in rows if not site.value(taken, name_key(name))]


def check_consent(text: str) -> None:
    if not text.strip() or len(text) > MAX_CONSENT_LENGTH:
        raise KioskError(f"say how consent was given, in 1 to {MAX_CONSENT_LENGTH} characters")
    try:
        text.encode()
    except UnicodeError as error:
        raise KioskError("the consent holds bytes that are not text; type it again") from error


def record_consent(site: Site, person_id: str, text: str, until: date | None = None) -> None:
    """Record how consent was given. It takes the place of any earlier consent and its end."""
    check_consent(text)
    update_person(site, person_id, consent=text, consent_at=time.time(), consent_until=until)


def suspend_at_least(site: Site, person: PersonRecord, until: datetime | None) -> bool:
    """Suspend someone, unless they are shut out for as long already. Return whether it did."""
    if person.status == "suspended":
        until = latest_end([until, person.suspended_until])
        if until == person.suspended_until:
            return False
    if person.status == "revoked" or (until and until <= site.now()):
        return False
    update_person(site, person.id, status="suspended", suspended_until=until)
    return True


def update_person(site: Site, person_id: str, **columns: Any) -> None:
    if "status" in columns:  # a new status never inherits the end of an earlier suspension
        columns.setdefault("suspended_until", None)
    assignments = ", ".join(f"{column} = ?" for column in columns)
    values = [value.isoformat() if isinstance(value, date) else value for value in columns.values()]
    site.db.execute(f"UPDATE people SET {assignments} WHERE id = ?", (*values, person_id))


def _refuse_taken_name(site: Site, name: str, person_id: str) -> None:
    holder = site.value(
        "SELECT name FROM people WHERE name_key = ? AND status != 'revoked' AND id != ?",
        name_key(clean_name(name)),
        person_id,
    )
    if holder:
        raise KioskError(f"there is already a person named {holder!r}")


def _select(site: Site, condition: str, *parameters: Any) -> list[PersonRecord]:
    chosen = f"FROM people WHERE {condition}"
    order = "ORDER BY name_key, status = 'revoked', added_at DESC"
    with site.transaction(write=False):
        rows = site.db.execute(
            f"SELECT {', '.join(_COLUMNS.values())} {chosen} {order}", parameters
        ).fetchall()
        # For much of a site, reading a whole table is quicker than searching it for each person.
        few = len(rows) < MANY_PEOPLE
        of_chosen = f"WHERE person_id IN (SELECT id {chosen})" if few else ""
        groups, cards, hands = (
            _by_person(site.db.execute(f"{query} {of_chosen} ORDER BY 2", parameters * few))
            for query in _LISTS
        )
    people = [(*row, groups[row[0]], cards[row[0]], hands[row[0]]) for row in rows]
    return msgspec.convert(people, list[PersonRecord], strict=False)  # SQLite has no booleans


def _by_person(rows: Iterable[tuple[str, Any]]) -> dict[str, list[Any]]:
    lists = defaultdict(list)
    for person_id, item in rows:
        lists[person_id].append(item)
    return lists
