"""The event log: one SQLite file, written by the door alone and bounded by count."""

import copy
import os
import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import closing, suppress
from pathlib import Path

from kiosk.errors import KioskError
from kiosk.events.record import Event
from kiosk.files import exists

FORMAT_VERSION = 1
WRITE_VERSION_AT, WAL_WRITE_VERSION = 18, 2  # in SQLite's header
DAMAGE_CODES = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
# SQLite quotes a garbled schema in its error, which Python then fails to decode.
LOG_ERRORS = (sqlite3.Error, UnicodeDecodeError, OSError, KioskError)
COLUMNS = (
    "time",
    "kind",
    "reason",
    "detail",
    "person_id",
    "user",
    "score",
    "sharpness",
    "brightness",
    "bundle_number",
    "clock_trusted",
)
_INSERT = f"INSERT INTO events ({', '.join(COLUMNS)}) VALUES ({', '.join('?' * len(COLUMNS))})"


def log_path(state_dir: Path) -> Path:
    return state_dir / "events.db"


def format_version(database: sqlite3.Connection) -> int:
    """0 for a file that holds no log yet."""
    (version,) = database.execute("PRAGMA user_version").fetchone()
    if version > FORMAT_VERSION and not _says_it_is_ours(database):
        raise KioskError(f"the event log has format {version}: it needs a newer release")
    return version


def _says_it_is_ours(database: sqlite3.Connection) -> bool:
    """By the version's second copy. In any doubt the log may be newer, and is left alone."""
    with suppress(sqlite3.Error, UnicodeDecodeError):
        known = database.execute("SELECT 1 FROM log WHERE format <= ?", (FORMAT_VERSION,))
        return bool(known.fetchone())
    return False


class CorruptLog(KioskError):
    """The file's pages contradict each other."""


def identify_log(database: sqlite3.Connection) -> str:
    """The log's id, if it has that, its version and every column. SQLite checks none of these."""
    try:
        database.execute(f"SELECT id, {', '.join(COLUMNS)} FROM events LIMIT 0")
        found = database.execute(
            "SELECT CAST(id AS BLOB) FROM log, pragma_user_version WHERE format = user_version"
        ).fetchone()
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_ERROR:
            raise CorruptLog(f"the event log is corrupt: {error}") from error
        raise
    if not (found and found[0] and found[0].isalnum()):
        raise CorruptLog("the event log is corrupt: it has lost its id or its version")
    return found[0].decode()


def is_damage(error: BaseException | None) -> bool:
    """Whether the error, or its cause, says that the file itself is beyond use."""
    primary_code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    if isinstance(error, CorruptLog | UnicodeDecodeError) or primary_code in DAMAGE_CODES:
        return True
    return error is not None and is_damage(error.__cause__)


def set_aside(state_dir: Path) -> Path:
    """Keep the latest damaged log for a rescue by hand, and make room for a new one."""
    path = log_path(state_dir)
    for suffix in ("-wal", "-shm"):
        Path(f"{path}{suffix}").unlink(missing_ok=True)
    return path.replace(path.with_suffix(".damaged"))


class EventLog:
    def __init__(self, state_dir: Path, most_events: int) -> None:
        self._most_events = most_events
        self._path = log_path(state_dir)
        if not exists(self._path):  # closing a descriptor would drop a reader's locks
            os.close(os.open(self._path, os.O_CREAT | os.O_WRONLY, 0o600))
        self._database = sqlite3.connect(self._path)
        try:
            self._prepare()
            self.id = identify_log(self._database)
            self.last_id: int = self._database.execute(
                "SELECT coalesce(max(id), 0) FROM events"
            ).fetchone()[0]
        except BaseException:
            self.close()
            raise

    def _prepare(self) -> None:
        version = format_version(self._database)
        if version == 0 and self._database.execute("SELECT 1 FROM sqlite_master").fetchone():
            raise CorruptLog("the event log is corrupt: it has lost its version")
        if version != 0:
            identify_log(self._database)
            self._try_writing()
        self._database.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON;"
            "PRAGMA journal_size_limit = 4194304;"
        )
        if version == 0:
            schema = Path(__file__).with_name("schema_1.sql").read_text()
            self._database.executescript(f"BEGIN; {schema} COMMIT;")

    def _try_writing(self) -> None:
        """SQLite takes a garbled write version for a later SQLite's, and will only read."""
        try:
            with self._database:
                self._database.execute("DELETE FROM log WHERE false")
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode == sqlite3.SQLITE_READONLY:
                with self._path.open("rb") as file:
                    if file.read(WRITE_VERSION_AT + 1)[-1] > WAL_WRITE_VERSION:
                        raise CorruptLog("the event log's header is corrupt") from error
            raise

    def check(self) -> None:
        """Read every page. It takes seconds on a full log."""
        self._database.execute("PRAGMA shrink_memory")
        (finding,) = self._database.execute("PRAGMA quick_check(1)").fetchone()
        if finding != "ok":
            raise CorruptLog(finding)

    def append(self, events: Sequence[Event]) -> list[Event]:
        """Store all or none, durably, and return them with their ids."""
        stored = []
        last_id = self.last_id
        with self._database, closing(self._database.cursor()) as cursor:
            for event in events:
                rest = (getattr(event, column) for column in COLUMNS[1:])
                last_id = cursor.execute(_INSERT, (event.time.timestamp(), *rest)).lastrowid or 0
                stored.append(copy.replace(event, id=last_id))
            # By count and never by age, so that a wrong clock cannot empty the log.
            cursor.execute("DELETE FROM events WHERE id <= ?", (last_id - self._most_events,))
        self.last_id = last_id
        return stored

    def forget(self, person_ids: Iterable[str]) -> None:
        """Cut erased people's events loose from them, so that no old backup can name them."""
        with self._database:
            changed = self._database.executemany(
                "UPDATE events SET person_id = NULL WHERE person_id = ?",
                ((person_id,) for person_id in person_ids),
            ).rowcount
        if changed:
            self._database.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        self._database.close()
