"""Read the event log, whether or not the door is writing it."""

import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from kiosk.errors import KioskError
from kiosk.events.log import COLUMNS, format_version, identify_log, log_path
from kiosk.events.record import Event, EventQuery
from kiosk.files import exists
from kiosk.names import name_key

PAGE_EVENTS = 1000


def ids_named(names: Mapping[str, str], name_or_id: str) -> list[str]:
    """Who is meant: an id, or everyone of that name."""
    if name_or_id in names:
        return [name_or_id]
    wanted = name_key(name_or_id)
    return [person_id for person_id, name in names.items() if name_key(name) == wanted]


def _connect(path: Path, options: str) -> sqlite3.Connection:
    database = sqlite3.connect(f"{path.resolve().as_uri()}?{options}", uri=True)
    database.text_factory = partial(str, errors="replace")
    try:
        format_version(database)
    except BaseException:
        database.close()
        raise
    return database


def _open_to_read(path: Path) -> sqlite3.Connection:
    try:
        return _connect(path, "mode=ro")
    except sqlite3.OperationalError:
        # A full or read-only disk has no room for SQLite's side files. If they hold nothing,
        # nobody is writing, and the file can be read without them.
        pending = Path(f"{path}-wal")
        if exists(pending) and pending.stat().st_size:
            raise
        return _connect(path, "immutable=1")


@contextmanager
def _reading(state_dir: Path) -> Iterator[sqlite3.Connection | None]:
    """Gives None while there is no log."""
    path = log_path(state_dir)
    if not exists(path):
        yield None
        return
    try:
        with closing(_open_to_read(path)) as database:
            yield database if format_version(database) else None
    except (sqlite3.Error, UnicodeError, OverflowError) as error:
        raise KioskError(f"cannot read the event log {path}: {error}") from error


def read_log_id(state_dir: Path) -> str | None:
    with _reading(state_dir) as database:
        return identify_log(database) if database else None


def read_pages(
    state_dir: Path, query: EventQuery, names: Mapping[str, str]
) -> Iterator[list[Event]]:
    """Matching events, oldest first. Nothing stays open while a slow reader has a page."""
    conditions, values = _conditions(query, names)
    matching = f"FROM events WHERE id > ? {conditions} ORDER BY id"

    def select(statement: str, *arguments: Any) -> list[Any]:
        with _reading(state_dir) as database:
            return database.execute(statement, arguments).fetchall() if database else []

    after_id = query.after_id
    if query.latest is not None:
        too_old = f"SELECT id {matching} DESC LIMIT 1 OFFSET ?"
        if rows := select(too_old, after_id, *values, query.latest):
            after_id = rows[0][0]
    page = f"SELECT id, {', '.join(COLUMNS)} {matching} LIMIT {PAGE_EVENTS}"
    while rows := select(page, after_id, *values):
        if events := list(_events(rows, names)):
            yield events
        if len(rows) < PAGE_EVENTS:
            return
        after_id = rows[-1][0]


def _conditions(query: EventQuery, names: Mapping[str, str]) -> tuple[str, list[Any]]:
    asked: dict[str, list[Any]] = {}
    if query.kinds:
        # With several kinds the index would sort every match; `+` makes it a walk in id order.
        column = "kind" if len(query.kinds) == 1 else "+kind"
        asked[f"{column} IN ({_marks(len(query.kinds))})"] = list(query.kinds)
    if query.person is not None:
        ids = ids_named(names, query.person) or [query.person]
        asked[f"person_id IN ({_marks(len(ids))})"] = ids
    if query.reason is not None:
        asked["reason = ?"] = [query.reason]
    if query.since is not None:
        asked["time >= ?"] = [query.since.timestamp()]
    if query.until is not None:
        asked["time < ?"] = [query.until.timestamp()]
    values = [value for group in asked.values() for value in group]
    return " ".join(f"AND {condition}" for condition in asked), values


def _marks(count: int) -> str:
    return ", ".join("?" * count)


def _events(rows: list[Any], names: Mapping[str, str]) -> Iterator[Event]:
    """A row that a failing card has garbled is left out, and hides none of the others."""
    for row in rows:
        fields = dict(zip(("id", *COLUMNS), row, strict=True))
        fields["person"] = names.get(fields["person_id"])
        try:
            yield msgspec.convert(fields, Event, strict=False)
        except msgspec.ValidationError:
            continue
