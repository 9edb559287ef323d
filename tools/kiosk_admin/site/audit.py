"""Write the audit log: who changed what in the site.

Triggers on the connection write it, in the same transaction as the change, so an operation needs
no call of its own. An entry refers to a person by id. Any other personal data goes in its `detail`,
which an erasure clears. PINs, keys and consent texts are never copied.
"""

import sqlite3
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from kiosk_admin.site.store import Site

ERASED = ""  # in place of an erased person's id
_INSERT = "INSERT INTO audit (time, actor, person_id, action, detail)"


class Watch(NamedTuple):
    """One trigger. `detail`, `person` and `when` are SQL, and a null `detail` logs nothing."""

    event: str
    action: str
    detail: str = "''"
    person: str = "NULL"
    when: str = "1"


def _name(table: str, key: str) -> str:
    return f"(SELECT name FROM {table} WHERE id = {key})"


def _rows(table: str, added: str, removed: str, detail: str, person: str = "") -> Iterator[Watch]:
    """`ROW` stands for the row. One that goes with its erased owner is not logged."""
    when = f"EXISTS (SELECT 1 FROM people WHERE id = {person})" if person else "1"
    for event, row, action in (("INSERT", "NEW", added), ("DELETE", "OLD", removed)):
        parts = (sql.replace("ROW", row) for sql in (detail, person or "NULL", when))
        yield Watch(f"{event} ON {table}", action, *parts)


def _column(table: str, column: str, action: str, detail: str = "''", when: str = "1") -> Watch:
    """`column` may list several that belong together."""
    differs = " OR ".join(f"OLD.{each} IS NOT NEW.{each}" for each in column.split(", "))
    person = "NEW.id" if table == "people" else "NULL"
    return Watch(
        f"UPDATE OF {column} ON {table}", action, detail, person, f"({differs}) AND {when}"
    )


def _from_to(value: str) -> str:
    old, new = (f"coalesce({value.replace('ROW', row)}, 'none')" for row in ("OLD", "NEW"))
    return f"{old} || ' to ' || {new}"


def _minute(iso_time: str) -> str:
    return f"replace(substr({iso_time}, 1, 16), 'T', ' ')"


def _setting(name: str, action: str) -> Watch:
    return Watch("INSERT ON settings", action, "NEW.value", when=f"NEW.name = '{name}'")


def _people() -> Iterator[Watch]:
    def changed(column: str, action: str, detail: str = "''", when: str = "1") -> Watch:
        return _column("people", column, action, detail, when)

    yield Watch("INSERT ON people", "added", person="NEW.id")
    yield Watch("INSERT ON erasures", "erased", person=f"'{ERASED}'")
    yield changed("name", "renamed", _from_to("ROW.name"))
    yield changed("status", "revoked", when="NEW.status = 'revoked'")
    yield changed("status", "resumed", when="NEW.status = 'active'")
    end = "coalesce('until ' || " + _minute("NEW.suspended_until") + ", '')"
    yield changed("status, suspended_until", "suspended", end, "NEW.status = 'suspended'")
    yield changed("staff_number", "changed staff number", _from_to("ROW.staff_number"))
    for day, moment in (("valid_from", "starts_at"), ("valid_until", "ends_at")):
        limit = f"coalesce({_minute(f'ROW.{moment}')}, ROW.{day})"
        yield changed(f"{day}, {moment}", f"changed {day.replace('_', ' ')}", _from_to(limit))
    yield changed("unlock_seconds", "changed unlock seconds", _from_to("ROW.unlock_seconds"))
    yield changed("no_fist", "changed fist", "iif(NEW.no_fist, 'not asked for', 'asked for')")
    yield changed("pin_hash", "set PIN", when="NEW.pin_hash IS NOT NULL")
    yield changed("pin_hash", "removed PIN", when="NEW.pin_hash IS NULL")
    consent, until = "consent, consent_at, consent_until", "'until ' || NEW.consent_until"
    yield changed(consent, "recorded consent", f"coalesce({until}, '')", "NEW.consent IS NOT NULL")
    yield changed(consent, "withdrew consent", when="NEW.consent IS NULL")

    owner, card = "ROW.person_id", "(ROW.card >> 16) || ':' || (ROW.card & 65535)"
    group = _name("groups", "ROW.group_id")
    yield from _rows("cards", "added card", "removed card", card, owner)
    yield from _rows("group_members", "joined group", "left group", group, owner)
    yield from _rows("hands", "added hand", "removed hand", "ROW.id || ', ' || ROW.label", owner)
    visit = (
        "iif(ROW.every_door, 'every door ', '') || coalesce('during ' || ROW.hours, 'at any time')"
    )
    yield from _rows("visitors", "added visit", "removed visit", visit, owner)
    door = _name("doors", "ROW.door_id")
    yield from _rows("visitor_doors", "added door to visit", "removed door from visit", door, owner)
    owner = "(SELECT person_id FROM hands WHERE id = ROW.hand_id)"
    yield from _rows(
        "pictures", "added picture", "removed picture", "'hand ' || ROW.hand_id", owner
    )
    yield Watch("DELETE ON barred", "freed a revoked person's card")


def _rules() -> Iterator[Watch]:
    for noun in ("group", "schedule", "door group", "door"):
        table = f"{noun.replace(' ', '_')}s"
        yield from _rows(table, f"added {noun}", f"removed {noun}", "ROW.name")
    door, door_group = _name("doors", "ROW.door_id"), _name("door_groups", "ROW.door_group_id")
    grant = (
        f"'group ' || {_name('groups', 'ROW.group_id')} || ' at ' || iif(ROW.every_door, "
        f"'every door', coalesce('door ' || {door}, 'door group ' || {door_group})) || "
        f"coalesce(' during ' || {_name('schedules', 'ROW.schedule_id')}, ' at any time')"
    )
    yield from _rows("grants", "allowed", "disallowed", grant)
    member = f"{door_group} || ': ' || {door}"
    yield from _rows("door_group_members", "added to door group", "removed from door group", member)
    window = (
        f"{_name('schedules', 'ROW.schedule_id')} || ': ' || "
        "iif(ROW.day = 7, 'holiday', substr('montuewedthufrisatsun', ROW.day * 3 + 1, 3)) || "
        "strftime(' %H:%M', ROW.start_minute * 60, 'unixepoch') || "
        "strftime('-%H:%M', ROW.end_minute * 60, 'unixepoch')"
    )
    yield from _rows("windows", "added hours", "removed hours", window)
    yield from _rows("holidays", "added holiday", "removed holiday", "ROW.day || ' ' || ROW.name")


def _doors_and_site() -> Iterator[Watch]:
    for column, action, value in (
        ("address", "changed door address", "ROW.address"),
        (
            "opening_schedule_id",
            "changed opening hours",
            _name("schedules", "ROW.opening_schedule_id"),
        ),
        ("second_factor", "changed second factor", "iif(ROW.second_factor, 'on', 'off')"),
    ):
        yield _column("doors", column, action, f"NEW.name || ': ' || {_from_to(value)}")
    yield _column("doors", "command", "changed door command", "NEW.name")
    yield _column("doors", "key_id", "changed door key", "NEW.name", "OLD.key_id IS NOT NULL")
    unnamed = "NEW.name = 'unnamed_key_id'"
    yield Watch("INSERT ON settings", "changed door key", "'doors with no name'", when=unnamed)
    yield _setting("timezone", "set time zone")
    yield _setting("event_days", "set days to keep events")
    answered, forgot = "answered for staff lists", "forgot answer for staff lists"
    yield from _rows("column_answers", answered, forgot, "ROW.heading || ': ' || ROW.meaning")
    status = "ROW.heading || '=' || ROW.value || iif(ROW.active, ': active', ': inactive')"
    yield from _rows("status_answers", answered, forgot, status)


def _self_enrolment() -> Iterator[Watch]:
    owner, until = "ROW.person_id", "'until ' || datetime(ROW.expires_at, 'unixepoch') || ' UTC'"
    yield from _rows("invitations", "invited", "ended invitation", until, owner)
    yield Watch("UPDATE ON invitations", "invited", until.replace("ROW", "NEW"), "NEW.person_id")
    queued = "ROW.id || ', from ' || ROW.source"
    yield from _rows("waiting_enrolments", "queued enrolment", "closed enrolment", queued, owner)
    yield Watch("INSERT ON settings", "set consent text", when="NEW.name = 'consent_text'")


WATCHES = (*_people(), *_rules(), *_doors_and_site(), *_self_enrolment())


def watch_changes(db: sqlite3.Connection, actor: Callable[[], str]) -> None:
    """Log every change that this connection makes from now on."""
    db.create_function("actor", 0, actor)
    for number, watch in enumerate(WATCHES):
        action = watch.action.replace("'", "''")
        db.execute(
            f"CREATE TEMP TRIGGER audit_{number} AFTER {watch.event} "
            f"WHEN {watch.when} AND {watch.detail} IS NOT NULL BEGIN {_INSERT} "
            f"VALUES (unixepoch(), actor(), {watch.person}, '{action}', {watch.detail}); END"
        )


def note(site: "Site", action: str, detail: str = "", person_id: str | None = None) -> None:
    """Log something that changes no table of the site, such as an unlock or a new login."""
    values = site.actor, person_id, action, detail
    site.db.execute(f"{_INSERT} VALUES (unixepoch(), ?, ?, ?, ?)", values)


def forget_person(site: "Site", person_id: str) -> None:
    """Keep who did what and when, but not to whom."""
    update = "UPDATE audit SET person_id = ?, detail = '' WHERE person_id = ?"
    site.db.execute(update, (ERASED, person_id))


def carry_over(present: "Site", restored: "Site") -> None:
    """Give a restored site the entries made since its backup, so that a restore hides nothing."""
    kept = restored.db.execute("SELECT time, actor, action FROM audit ORDER BY id DESC").fetchone()
    last = restored.value("SELECT coalesce(max(id), 0) FROM audit")
    same = present.db.execute("SELECT time, actor, action FROM audit WHERE id = ?", (last,))
    # If the logs have parted, as when the backup is of another copy, both are kept whole.
    rows = present.db.execute(
        "SELECT time, actor, person_id, action, detail FROM audit WHERE id > ? ORDER BY id",
        (last if same.fetchone() == kept else 0,),
    )
    restored.db.executemany(f"{_INSERT} VALUES (?, ?, ?, ?, ?)", rows)
    # Nobody could name these people in order to erase them.
    restored.db.execute(
        "UPDATE audit SET detail = '' WHERE person_id NOT IN (SELECT id FROM people) "
        "AND person_id IS NOT NULL"
    )
