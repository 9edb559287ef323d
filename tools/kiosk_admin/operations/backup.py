"""Back the site up under a passphrase, and restore it without letting anyone back in."""

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

from kiosk.errors import KioskError
from kiosk.files import make_private_folder
from kiosk_admin.backup.lost_builds import UNCONFIRMED, inherit_as_lost
from kiosk_admin.backup.sealed_file import seal, unseal
from kiosk_admin.site import audit
from kiosk_admin.site.changes import last_changes, note_change
from kiosk_admin.site.migrations import migrate
from kiosk_admin.site.output import writing_whole
from kiosk_admin.site.people import list_people, people_with_ids, suspend_at_least
from kiosk_admin.site.removal import catch_up, withdraw_consent
from kiosk_admin.site.store import STORE_NAME, Site, open_site, prepare_site


def back_up(site: Site, path: Path, passphrase: str) -> None:
    with _snapshot(site) as source, writing_whole(path) as target:
        seal(source, target, passphrase)


@contextmanager
def _snapshot(site: Site) -> Iterator[IO[bytes]]:
    """A copy of the store that has no name: no kill leaves it, and no erasure takes it away."""
    with ExitStack() as stack:
        with site.transaction():
            make_private_folder(site.cache_folder)
            folder = stack.enter_context(
                TemporaryDirectory(dir=site.cache_folder, ignore_cleanup_errors=True)
            )
            path = Path(folder, STORE_NAME)
            path.touch(mode=0o600)
            file = stack.enter_context(path.open("rb"))
            copy = stack.enter_context(closing(sqlite3.connect(path)))
            copy.execute("PRAGMA journal_mode = OFF")
            copy.execute("PRAGMA synchronous = OFF")
            with suppress(PermissionError):  # Windows keeps the name of an open file
                path.unlink()
                path.parent.rmdir()
        with site.transaction(write=False):
            site.check_whole()  # or a damaged store would replace a good backup
            site.db.backup(copy)
        yield file


def restore(path: Path, folder: Path, passphrase: str, *, replace: bool = False) -> None:
    """Restore into an empty folder, or with `replace`, over a later state of the same site."""
    with path.open("rb") as source, prepare_site(folder) as site:
        # Keep the lock from reading the present site until it is overwritten.
        site.db.execute("PRAGMA locking_mode = EXCLUSIVE")
        with site.transaction():
            if not site.is_empty() and not replace:
                raise KioskError(
                    f"{folder} already holds a site", "give --replace, or another --site"
                )
        with site.workbench() as scratch:
            (scratch / STORE_NAME).touch(mode=0o600)
            with (scratch / STORE_NAME).open("wb") as target:
                unseal(source, target, passphrase)
            with open_site(scratch) as restored:
                with site.transaction(), restored.transaction():
                    if site.is_empty():
                        newest = restored.value("SELECT max(bundle_number) FROM doors")
                        restored.set_setting(UNCONFIRMED, newest or 1)
                    else:
                        _keep_what_was_taken_away(site, restored)
                    note_change(restored, "restore")
                    audit.note(restored, "restored a backup")
                restored.db.backup(site.db)
    with Site(folder) as site:
        site.scrub()


def _keep_what_was_taken_away(present: Site, restored: Site) -> None:
    migrate(present.db)
    if present.id != restored.id:
        raise KioskError(f"{present.folder} holds another site than the backup", "use a new folder")
    with restored.transaction():
        restored.ask_for_scrub()  # which also clears the present site's cache
        audit.carry_over(present, restored)
        inherit_as_lost(present, restored)
        restored.set_setting(UNCONFIRMED, present.setting(UNCONFIRMED) or 0)
        for counter in ("bundle_number", "forgettings"):
            highest = max(site.setting(counter) for site in (present, restored))
            restored.set_setting(counter, highest)
        restored.db.executemany(
            "UPDATE changes SET after_bundle = max(after_bundle, ?2) WHERE kind = ?1",
            last_changes(present).items(),
        )
        for table in ("barred", "retired_keys"):
            rows = present.db.execute(f"SELECT * FROM {table}")
            restored.db.executemany(f"INSERT OR IGNORE INTO {table} VALUES (?)", rows)
        erased = present.column("SELECT person_id FROM erasures")
        catch_up(restored, _ids(present, "status = 'revoked'"), erased)
        ends = {p.id: p.suspended_until for p in list_people(present) if p.status == "suspended"}
        for person in people_with_ids(restored, list(ends)):
            suspend_at_least(restored, person, ends[person.id])
        for person_id in _ids(present, "consent IS NULL") & _ids(restored, "consent IS NOT NULL"):
            withdraw_consent(restored, person_id)


def _ids(site: Site, condition: str) -> set[str]:
    return set(site.column(f"SELECT id FROM people WHERE {condition}"))
