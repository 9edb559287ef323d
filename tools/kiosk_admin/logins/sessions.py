"""Log in and out, with a limit on wrong guesses."""

import hmac
import math
import secrets
import sqlite3
from dataclasses import dataclass

from kiosk.errors import KioskError
from kiosk.names import name_key
from kiosk_admin.logins.accounts import Login, replace_password, select_logins
from kiosk_admin.logins.passwords import check_password, hash_password, matches
from kiosk_admin.logins.store import Logins, digest

IDLE_SECONDS = 3600
LONGEST_SECONDS = 12 * 3600
NOTE_USE_SECONDS = 60  # so that most pages write nothing

GUESS_SECONDS = 15 * 60
# The first limit is the lowest, so that one stranger cannot lock a login out everywhere.
GUESS_LIMITS = {
    "name = :name AND address = :address": 5,
    "name = :name": 20,
    "address = :address": 30,
}


@dataclass(frozen=True)
class Session:
    token: str
    login: Login

    @property
    def form_token(self) -> str:
        """Every form carries it, and no other site can learn it."""
        return hmac.new(self.token.encode(), b"form", "sha256").hexdigest()


class WrongPassword(KioskError):
    pass


def log_in(logins: Logins, name: str, password: str, address: str) -> Session:
    guesser: dict[str, object] = {"name": digest(name_key(name)), "address": address}
    # The guess is counted first, so that many at once cannot pass the limit.
    with logins.transaction() as db:
        _count_guess(db, guesser, logins.clock())
        query = "SELECT password_hash FROM logins WHERE name_key = ?"
        [stored] = db.execute(query, (name_key(name),)).fetchone() or [None]
    if matches(password, stored):
        with logins.transaction() as db:
            for login in select_logins(db, "password_hash = ?", stored):  # unless it just changed
                forgive = "DELETE FROM wrong_guesses WHERE name = :name AND address = :address"
                db.execute(forgive, guesser)
                return _start(db, login, logins.clock())
    raise WrongPassword("that name and password do not match")


def start_session(logins: Logins, login: Login) -> Session:
    """For someone who has just used their link."""
    with logins.transaction() as db:
        return _start(db, login, logins.clock())


def find_session(logins: Logins, token: str, *, in_use: bool = True) -> Session | None:
    """A page that refreshes itself is not `in_use`, and does not keep the session alive."""
    now = logins.clock()
    with logins.transaction() as db:
        db.execute(
            "DELETE FROM sessions WHERE used_at <= ? OR started_at <= ?",
            (now - IDLE_SECONDS, now - LONGEST_SECONDS),
        )
        if in_use:
            db.execute(
                "UPDATE sessions SET used_at = ? WHERE digest = ? AND used_at < ?",
                (now, digest(token), now - NOTE_USE_SECONDS),
            )
        holder = "id = (SELECT login_id FROM sessions WHERE digest = ?)"
        found = select_logins(db, holder, digest(token))
    return Session(token, found[0]) if found else None


def log_out(logins: Logins, session: Session) -> None:
    with logins.transaction() as db:
        db.execute("DELETE FROM sessions WHERE digest = ?", (digest(session.token),))


def change_password(logins: Logins, name: str, old: str, new: str, address: str) -> Session:
    """End all the login's sessions, and return a new one."""
    check_password(new, name)
    password_hash = hash_password(new)
    proof = log_in(logins, name, old, address)
    with logins.transaction() as db:
        if not db.execute("DELETE FROM sessions WHERE digest = ?", (digest(proof.token),)).rowcount:
            raise KioskError("this login has just been reset or removed")
        replace_password(db, proof.login, password_hash)
        return _start(db, proof.login, logins.clock())


def _start(db: sqlite3.Connection, login: Login, now: float) -> Session:
    token = secrets.token_urlsafe(32)
    db.execute("INSERT INTO sessions VALUES (?, ?, ?, ?)", (digest(token), login.id, now, now))
    return Session(token, login)


def _count_guess(db: sqlite3.Connection, guesser: dict[str, object], now: float) -> None:
    db.execute("DELETE FROM wrong_guesses WHERE time <= ?", (now - GUESS_SECONDS,))
    for condition, limit in GUESS_LIMITS.items():
        query = f"SELECT count(*), min(time) FROM wrong_guesses WHERE {condition}"
        count, first = db.execute(query, guesser).fetchone()
        if count >= limit:
            minutes = math.ceil((first + GUESS_SECONDS - now) / 60)
            raise KioskError("too many wrong passwords", f"try again in {minutes} min")
    db.execute("INSERT INTO wrong_guesses VALUES (:name, :address, :now)", guesser | {"now": now})
