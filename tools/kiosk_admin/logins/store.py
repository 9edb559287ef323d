"""The file of logins. It is apart from site.db, so that no restore brings a removed login back."""

import hashlib
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from kiosk.errors import KioskError
from kiosk_admin.site.migrations import migrate, stored_version

STORE_NAME = "logins.db"
MIGRATIONS = [Path(__file__).with_name("1.sql")]
WAIT_SECONDS = 30


@dataclass(frozen=True)
class Logins:
    folder: Path
    clock: Callable[[], float] = time.time

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """All or nothing. The file is made at its first use."""
        path = self.folder / STORE_NAME
        path.touch(mode=0o600)
        try:
            with closing(sqlite3.connect(path, timeout=WAIT_SECONDS, isolation_level=None)) as db:
                db.execute("PRAGMA foreign_keys = ON")
                db.execute("BEGIN IMMEDIATE")
                if stored_version(db) != len(MIGRATIONS):
                    migrate(db, MIGRATIONS)
                yield db
                db.commit()
        except sqlite3.DatabaseError as error:
            remedy = "if it is damaged, delete it, and `serve` prints a link for a first login"
            raise KioskError(f"cannot use {path}: {error}", remedy) from error


def digest(text: str) -> bytes:
    return hashlib.sha256(text.encode(errors="replace")).digest()
