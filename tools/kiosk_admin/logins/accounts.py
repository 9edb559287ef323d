"""Add and remove logins. Each person chooses their own password, through a one-time link."""

import secrets
import sqlite3
from dataclasses import dataclass
from typing import Literal

from kiosk.errors import KioskError
from kiosk.names import name_key
from kiosk_admin.logins.passwords import check_password, hash_password
from kiosk_admin.logins.store import Logins, digest
from kiosk_admin.site.names.named import clean_name, not_found

LINK_HOURS = 24
DEFAULT_PORT = 8470

type Role = Literal["administrator", "receptionist"]

_SELECT = "SELECT id, name, role, password_hash IS NOT NULL FROM logins"


@dataclass(frozen=True)
class Login:
    id: int
    name: str
    role: Role
    has_password: bool

    @property
    def is_administrator(self) -> bool:
        return self.role == "administrator"


class DeadLink(KioskError):
    def __init__(self) -> None:
        super().__init__(
            "this link has been used, or has expired",
            "ask an administrator for a new one, or run `kiosk-admin login reset NAME`",
        )


def select_logins(db: sqlite3.Connection, condition: str, *parameters: object) -> list[Login]:
    rows = db.execute(f"{_SELECT} WHERE {condition} ORDER BY name_key", parameters)
    return [Login(key, name, role, bool(has_password)) for key, name, role, has_password in rows]


def list_logins(logins: Logins) -> list[Login]:
    with logins.transaction() as db:
        return select_logins(db, "1")


def add_login(logins: Logins, name: str, role: Role) -> str:
    """Return the link at which they choose their password."""
    with logins.transaction() as db:
        return _new_link(db, logins, _insert(db, name, role))


def reset_login(logins: Logins, name: str) -> str:
    """End the login's password and sessions, and return a link for a new password."""
    with logins.transaction() as db:
        login = _named(db, name)
        replace_password(db, login, None)
        return _new_link(db, logins, login.id)


def remove_login(logins: Logins, name: str) -> Login:
    """Its sessions end at once."""
    with logins.transaction() as db:
        login = _named(db, name)
        db.execute("DELETE FROM logins WHERE id = ?", (login.id,))
    return login


def announce_server(logins: Logins, url: str) -> str | None:
    """Note where the pages are. While no administrator can log in, return a link that makes one."""
    with logins.transaction() as db:
        db.execute("INSERT OR REPLACE INTO server VALUES (1, ?)", (url,))
        return None if _has_administrator(db) else _new_link(db, logins, None)


def link_holder(logins: Logins, token: str) -> Login | None:
    """Whom a link is for, or None for the first administrator. Raises `DeadLink`."""
    with logins.transaction() as db:
        return _link_holder(db, logins, token)


def use_link(logins: Logins, token: str, password: str, first_name: str = "") -> Login:
    """Set the password. `first_name` names the first administrator."""
    holder = link_holder(logins, token)
    check_password(password, holder.name if holder else first_name)
    password_hash = hash_password(password)
    with logins.transaction() as db:
        login = _link_holder(db, logins, token)
        if login is None:
            [login] = select_logins(db, "id = ?", _insert(db, first_name, "administrator"))
        replace_password(db, login, password_hash)
        if login.is_administrator:
            db.execute("DELETE FROM links WHERE login_id IS NULL")
    return login


def replace_password(db: sqlite3.Connection, login: Login, password_hash: str | None) -> None:
    """Also end the login's sessions and links, and forgive its wrong guesses."""
    db.execute("UPDATE logins SET password_hash = ? WHERE id = ?", (password_hash, login.id))
    db.execute("DELETE FROM sessions WHERE login_id = ?", (login.id,))
    db.execute("DELETE FROM links WHERE login_id = ?", (login.id,))
    db.execute("DELETE FROM wrong_guesses WHERE name = ?", (digest(name_key(login.name)),))


def _has_administrator(db: sqlite3.Connection) -> bool:
    return bool(select_logins(db, "role = 'administrator' AND password_hash IS NOT NULL"))


def _named(db: sqlite3.Connection, name: str) -> Login:
    if found := select_logins(db, "name_key = ?", name_key(clean_name(name))):
        return found[0]
    raise not_found("login", name, [login.name for login in select_logins(db, "1")])


def _insert(db: sqlite3.Connection, name: str, role: Role) -> int | None:
    name = clean_name(name)
    if select_logins(db, "name_key = ?", name_key(name)):
        raise KioskError(f"there is already a login named {name!r}")
    insert = "INSERT INTO logins (name, name_key, role) VALUES (?, ?, ?)"
    return db.execute(insert, (name, name_key(name), role)).lastrowid


def _new_link(db: sqlite3.Connection, logins: Logins, login_id: int | None) -> str:
    token, ends_at = secrets.token_urlsafe(24), logins.clock() + LINK_HOURS * 3600
    db.execute("DELETE FROM links WHERE login_id IS ?", (login_id,))
    db.execute("INSERT INTO links VALUES (?, ?, ?)", (digest(token), login_id, ends_at))
    known = db.execute("SELECT url FROM server").fetchone()
    return f"{known[0] if known else f'http://127.0.0.1:{DEFAULT_PORT}/'}welcome/{token}"


def _link_holder(db: sqlite3.Connection, logins: Logins, token: str) -> Login | None:
    query = "SELECT login_id FROM links WHERE digest = ? AND ends_at > ?"
    row = db.execute(query, (digest(token), logins.clock())).fetchone()
    if row is None:
        raise DeadLink
    return select_logins(db, "id = ?", row[0])[0] if row[0] else None
