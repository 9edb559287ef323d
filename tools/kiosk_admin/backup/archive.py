"""Back the site up under a passphrase, and restore it without letting anyone back in."""

import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from kiosk.errors import KioskError
from kiosk.files import make_private_folder, replacing
from kiosk_admin.backup.lost_builds import inherit_as_lost
from kiosk_admin.backup.sealed_file import seal, unseal
from kiosk_admin.site.migrations import migrate
from kiosk_admin.site.people import update_person
from kiosk_admin.site.removal import catch_up, withdraw_consent
from kiosk_admin.site.store import STORE_NAME, Site, open_site, prepare_site


def back_up(site: Site, path: Path, passphrase: str) -> None:
    with _scratch_folder(site) as scratch:
        with closing(sqlite3.connect(scratch / STORE_NAME)) as copy:
            copy.execute("PRAGMA synchronous = OFF")
            with site.transaction(write=False):
                site.check_whole()  # or a damaged store would replace a good backup
                site.db.backup(copy)
        with (scratch / STORE_NAME).open("rb") as source, replacing(path) as target:
            seal(source, target, passphrase)


def restore(path: Path, folder: Path, passphrase: str, *, replace: bool = False) -> None:
    """Restore into an empty folder, or with `replace`, over a later state of the same site."""
    with path.open("rb") as source, prepare_site(folder) as site, _scratch_folder(site) as scratch:
        if not site.is_empty() and not replace:
            raise KioskError(f"{folder} already holds a site; give --replace, or another --site")
        with (scratch / STORE_NAME).open("wb") as target:
            unseal(source, target, passphrase)
        # Keep the lock from reading the present site until it is overwritten.
        site.db.execute("PRAGMA locking_mode = EXCLUSIVE")
        with open_site(scratch) as restored:
            with site.transaction():
                if not site.is_empty():
                    _keep_what_was_taken_away(site, restored)
            restored.db.backup(site.db)
        site.db.execute("PRAGMA locking_mode = NORMAL")
    with Site(folder) as site:
        site.scrub()


@contextmanager
def _scratch_folder(site: Site) -> Iterator[Path]:
    """In the cache, so that an erasure also deletes a copy that a kill has left behind."""
    make_private_folder(site.cache_folder)
    with tempfile.TemporaryDirectory(dir=site.cache_folder) as name:
        (Path(name) / STORE_NAME).touch(mode=0o600)
        yield Path(name)


def _keep_what_was_taken_away(present: Site, restored: Site) -> None:
    migrate(present.db)
    if present.id != restored.id:
        raise KioskError(f"{present.folder} holds another site than the backup; use a new folder")
    with restored.transaction():
        restored.ask_for_scrub()  # which also clears the present site's cache
        inherit_as_lost(present, restored)
        marks = ("revocation_after_bundle", "withdrawal_after_bundle")
        for counter in ("bundle_number", "forgettings", *marks):
            highest = max(site.setting(counter) or 0 for site in (present, restored))
            restored.set_setting(counter, highest)
        for table in ("barred", "retired_keys"):
            rows = present.db.execute(f"SELECT * FROM {table}")
            restored.db.executemany(f"INSERT OR IGNORE INTO {table} VALUES (?)", rows)
        erased = present.column("SELECT person_id FROM erasures")
        catch_up(restored, _ids(present, "status = 'revoked'"), erased)
        for person_id in _ids(present, "status = 'suspended'") & _ids(
            restored, "status = 'active'"
        ):
            update_person(restored, person_id, status="suspended")
        for person_id in _ids(present, "consent IS NULL") & _ids(restored, "consent IS NOT NULL"):
            withdraw_consent(restored, person_id)


def _ids(site: Site, condition: str) -> set[str]:
    return set(site.column(f"SELECT id FROM people WHERE {condition}"))
