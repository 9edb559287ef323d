"""The site's one SQLite file: making it, opening it, and changing it all or nothing."""

import getpass
import os
import secrets
import shutil
import sqlite3
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import date, datetime
from pathlib import Path
from types import TracebackType
from typing import Any, Self
from zoneinfo import ZoneInfo

from kiosk.errors import KioskError
from kiosk.files import exists, is_file, is_folder, make_private_folder
from kiosk.names import encodable
from kiosk_admin.site.audit import watch_changes
from kiosk_admin.site.migrations import MIGRATIONS, migrate, stored_version

STORE_NAME = "site.db"
WAIT_SECONDS = 300
WORKBENCH = "bundle"


class Site:
    """An open site. Use it in a `with`, which closes it and words SQLite's faults for the user."""

    def __init__(self, folder: Path, wait_seconds: float = WAIT_SECONDS) -> None:
        self.folder = folder
        self.path = folder / STORE_NAME
        self._wait_seconds = wait_seconds
        self.actor = _system_user()  # whom the audit log names
        # Working files go here. An erasure deletes them, and a backup skips them.
        self.cache_folder = folder / "cache"
        # The default rollback journal is gone after each commit. A WAL would keep erased pages.
        try:
            self.db = sqlite3.connect(self.path, timeout=wait_seconds, isolation_level=None)
        except sqlite3.OperationalError as error:
            raise self._explain(error) from error
        # Nearly all of a site is pictures, and larger pages make them quicker to read.
        self.db.execute("PRAGMA page_size = 16384")
        self.db.execute("PRAGMA foreign_keys = ON")
        self.db.execute("PRAGMA secure_delete = ON")

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        self.db.close()
        if type(error) in (sqlite3.OperationalError, sqlite3.DatabaseError):
            raise self._explain(error) from error

    def _explain(self, error: BaseException | None) -> KioskError:
        remedy = {
            sqlite3.SQLITE_BUSY: "; another command is using it, so try again when that has ended",
            sqlite3.SQLITE_CORRUPT: "; restore a backup into a new folder",
            sqlite3.SQLITE_NOTADB: "; restore a backup into a new folder",
        }.get(getattr(error, "sqlite_errorcode", 0), "")
        return KioskError(f"cannot use {self.path}: {error}{remedy}")

    @contextmanager
    def transaction(self, *, write: bool = True, keep: bool = True) -> Iterator[None]:
        """All or nothing, on a store that no other command changes meanwhile. It may be nested.

        Without `keep`, it is a dry run.
        """
        nested = self.db.in_transaction
        self.db.execute("SAVEPOINT part" if nested else "BEGIN IMMEDIATE" if write else "BEGIN")
        try:
            yield
            if keep:
                self.db.execute("RELEASE part" if nested else "COMMIT")
                return
        except BaseException:
            self._undo(nested)
            raise
        self._undo(nested)

    def _undo(self, nested: bool) -> None:
        if not nested:
            self.db.rollback()
        elif self.db.in_transaction:  # a full disk has already rolled everything back
            self.db.execute("ROLLBACK TO part")
            self.db.execute("RELEASE part")

    def is_empty(self) -> bool:
        return not self.value("SELECT count(*) FROM sqlite_master")

    def check_whole(self) -> None:
        if self.value("PRAGMA quick_check(1)") != "ok":
            raise KioskError(f"{self.path} is damaged; restore a backup into a new folder")

    def check_output(self, path: Path) -> None:
        """Refuse to write a file over the store, or where it cannot go."""
        if exists(path) and path.samefile(self.path):
            raise KioskError(f"{path} is the site itself; choose another file")
        if path.is_symlink() or (exists(path) and not is_file(path)):  # such as /dev/stdout
            raise KioskError(f"{path} is not a plain file, and would be replaced by one")
        if not is_folder(path.parent):
            raise KioskError(f"there is no folder {path.parent}")

    def value(self, query: str, *parameters: Any) -> Any:
        """The first column of the first row, or None."""
        row = self.db.execute(query, parameters).fetchone()
        return row[0] if row else None

    def column(self, query: str, *parameters: Any) -> list[Any]:
        return [row[0] for row in self.db.execute(query, parameters)]

    def set_rows(
        self, table: str, owner: str, key: object, columns: str, rows: Iterable[tuple[Any, ...]]
    ) -> None:
        """Make these the rows whose `owner` is `key`. Rows that stay are not logged as changed."""
        wanted, marks = set(rows), ", ".join("?" for _ in columns.split(","))
        chosen = f"FROM {table} WHERE {owner} = ?"
        held = set(self.db.execute(f"SELECT {columns} {chosen}", (key,)))
        for row in sorted(held - wanted):
            self.db.execute(f"DELETE {chosen} AND ({columns}) = ({marks})", (key, *row))
        for row in sorted(wanted - held):
            insert = f"INSERT INTO {table} ({owner}, {columns}) VALUES (?, {marks})"
            self.db.execute(insert, (key, *row))

    def setting(self, name: str) -> Any:
        return self.value("SELECT value FROM settings WHERE name = ?", name)

    def set_setting(self, name: str, value: str | bytes | float) -> None:
        self.db.execute("INSERT OR REPLACE INTO settings VALUES (?, ?)", (name, value))

    @property
    def id(self) -> str:
        return self.setting("site_id")

    @property
    def timezone(self) -> ZoneInfo:
        return ZoneInfo(self.setting("timezone"))

    def now(self) -> datetime:
        return datetime.now(self.timezone)

    def today(self) -> date:
        return self.now().date()

    @contextmanager
    def workbench(self) -> Iterator[Path]:
        """A folder for copies of the site's data, to be used only while the store is locked.

        If a kill leaves it behind, the next command deletes it.
        """
        folder = self.cache_folder / WORKBENCH
        shutil.rmtree(folder, ignore_errors=True)
        for new in (self.cache_folder, folder):
            make_private_folder(new)
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)

    def ask_for_scrub(self) -> None:
        """Call in the transaction that deletes personal data, and call `scrub` after it."""
        self.set_setting("scrubs_owed", self.setting("scrubs_owed") + 1)

    def scrub(self) -> None:
        """Wipe the cache, and the copies of deleted rows that `secure_delete` misses."""
        if not self.setting("scrubs_owed") or self.db.in_transaction:
            return
        import subprocess  # few commands need it

        program = Path(__file__).with_name("wipe.py")
        words = map(str, (program, self.path, self.cache_folder, self._wait_seconds))
        try:
            self.db.execute("PRAGMA journal_mode = DELETE")  # another program may have changed it
            done = subprocess.run(
                [sys.executable, "-IS", *words], capture_output=True, text=True, errors="replace"
            )
            if done.returncode:
                raise OSError(done.stderr.strip() or "the wipe was stopped")
        except (sqlite3.OperationalError, OSError) as error:
            raise KioskError(
                f"the data is deleted, but traces may stay in {self.folder} ({error}); "
                "each later command tries again to wipe them"
            ) from error


def prepare_site(folder: Path) -> Site:
    """Open the folder's store as it is, or a private, empty file where there is none."""
    make_private_folder(folder)
    if not any(folder.iterdir()):
        folder.chmod(0o700)
    (folder / STORE_NAME).touch(mode=0o600)
    return Site(folder)


def create_site(folder: Path, timezone: str = "UTC") -> Site:
    """Make a new site. A kill leaves an empty file, which the next try takes over."""
    with prepare_site(folder) as site, site.transaction():
        if not site.is_empty():
            raise KioskError(f"{folder} already holds a site")
        migrate(site.db)
        site.set_setting("site_id", secrets.token_hex(16))
        site.set_setting("timezone", timezone)
        site.set_setting("pin_salt", secrets.token_bytes(16))
        site.set_setting("secret", secrets.token_bytes(32))
        site.set_setting("unnamed_key_id", secrets.token_hex(16))
        site.set_setting("bundle_number", 0)
        site.set_setting("forgettings", 0)
        site.set_setting("scrubs_owed", 0)
    return _audited(Site(folder))


def open_site(folder: Path, wait_seconds: float = WAIT_SECONDS, actor: str | None = None) -> Site:
    """Open a site, bring its schema up to date, and finish an erasure that a kill cut short.

    The audit log puts its changes down to `actor`, or else to the system's user.
    """
    no_site = KioskError(f"no site in {folder}; make one with `init`, or name another with --site")
    if not is_file(folder / STORE_NAME):
        raise no_site
    with Site(folder, wait_seconds) as site:
        version = stored_version(site.db)
        if version == 0:
            raise no_site
        if version != len(MIGRATIONS):
            with site.transaction():
                migrate(site.db)
        with suppress(KioskError):  # a full disk must not block `revoke`
            site.scrub()
    _delete_leftovers(folder)
    return _audited(Site(folder, wait_seconds), actor)


def _audited(site: Site, actor: str | None = None) -> Site:
    with ExitStack() as on_fault:
        on_fault.enter_context(site)
        site.actor = actor or site.actor
        watch_changes(site.db, lambda: site.actor)
        on_fault.pop_all()
    return site


def _system_user() -> str:
    """With sudo, both the account that acts and the one that called it."""
    try:
        user = getpass.getuser()
    except OSError:  # a container may run under a number with no account
        user = "unknown user"
    caller = os.environ.get("SUDO_USER", user)
    return encodable(user if caller == user else f"{caller} as {user}")


def _delete_leftovers(folder: Path) -> None:
    """A locked store means that a build or a restore may still be using them."""
    with suppress(KioskError), Site(folder, wait_seconds=0) as site:
        # Version 1 made its backups in folders named tmp...
        leftovers = [*site.cache_folder.glob(WORKBENCH), *site.cache_folder.glob("tmp*")]
        if leftovers:
            with site.transaction():
                for leftover in leftovers:
                    shutil.rmtree(leftover, ignore_errors=True)
