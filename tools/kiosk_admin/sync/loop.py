"""The sync loop. One thread decides and stores; sessions, pushes and alerts run beside it."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path

import filelock

from kiosk.bundle.check_in import REPORT_SECONDS
from kiosk.errors import KioskError
from kiosk.files import is_file
from kiosk_admin.doors.health import Health, store_health, stored_health
from kiosk_admin.doors.registry import list_doors
from kiosk_admin.operations.fleet.status import SYNC_LOCK, is_syncing
from kiosk_admin.site.changes import last_changes, note_lapsed_consent
from kiosk_admin.site.store import STORE_NAME, Site, open_site
from kiosk_admin.sync.alerts import Alerts
from kiosk_admin.sync.sending import Sender
from kiosk_admin.sync.watch import Watch

STEP_SECONDS = 0.4
TROUBLE_SECONDS = 5  # between steps, while the site cannot be used
STOP_SECONDS = 10

type Tell = Callable[[str], None]


@contextmanager
def syncing(folder: Path, tell: Tell) -> Iterator[None]:
    """Sync in the background for the length of the block. Other threads call `tell` with news."""
    with open_site(folder) as site:
        is_syncing(site)  # so that a folder which cannot hold the lock is reported now
    stop = threading.Event()
    arguments = folder, partial(_tell_if_possible, tell), stop
    thread = threading.Thread(target=_run, args=arguments, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join(STOP_SECONDS)


def _tell_if_possible(tell: Tell, text: str) -> None:
    """A closed terminal or a full log must not end the loop."""
    with suppress(OSError, UnicodeError):
        tell(text)


def _run(folder: Path, tell: Tell, stop: threading.Event) -> None:
    lock = filelock.FileLock(folder / SYNC_LOCK, timeout=2 * STEP_SECONDS, mode=0o600)
    waited = False
    while not stop.is_set():
        with suppress(filelock.Timeout), lock, closing(Loop(folder, tell)) as loop:
            if waited:
                tell("The other sync has ended, so this one takes over.")
            _keep_stepping(loop, tell, stop)
            return
        if not waited:
            tell("Another sync is running on this site. This one takes over if it ends.")
        waited = True


def _keep_stepping(loop: "Loop", tell: Tell, stop: threading.Event) -> None:
    trouble = None
    while not stop.wait(TROUBLE_SECONDS if trouble else STEP_SECONDS):
        try:
            loop.step()
            trouble = None
        except Exception as error:  # such as a full disk; the doors need the loop afterwards
            loop.hang_up()  # so that events which were not stored are sent again
            if trouble != (text := str(error) or repr(error)):
                tell(f"Sync is held up, and keeps trying: {text}")
            trouble = text


class Loop:
    def __init__(self, folder: Path, tell: Tell, clock: Callable[[], float] = time.time) -> None:
        """`clock` dates a door's trouble. Retries go by the monotonic clock."""
        self._folder, self._tell, self._clock = folder, tell, clock
        self._watches: dict[int, Watch] = {}
        self._sender = Sender(folder, tell, time.monotonic())
        self._alerts = Alerts(tell)
        self._stored: dict[int, Health] = {}
        self._contacts_due_at = 0.0

    def step(self) -> None:
        # Opened for each step, so that the loop follows a restore.
        if not is_file(self._folder / STORE_NAME):
            raise KioskError(f"there is no longer a site in {self._folder}")
        with Site(self._folder) as site:
            now, watches = time.monotonic(), self._follow_doors(site)
            for watch in watches:
                watch.listen(site, now)
            with site.transaction(write=False):  # the doors and the changes, as of one moment
                watches, changes = self._follow_doors(site), last_changes(site)
            self._sender.step(watches, changes, now)
            for watch in watches:
                watch.health = watch.health.dated(self._clock())
            self._alerts.step(site, watches, self._clock())
            self._store_health(site, watches)
            if now >= self._contacts_due_at:
                self._store_contacts(site, watches)
                note_lapsed_consent(site)
                self._contacts_due_at = now + REPORT_SECONDS

    def hang_up(self) -> None:
        for watch in self._watches.values():
            watch.hang_up()

    def close(self) -> None:
        self.hang_up()
        self._sender.close()
        self._alerts.close()

    def _follow_doors(self, site: Site) -> list[Watch]:
        doors = {door.id: door for door in list_doors(site) if door.address}
        for gone in self._watches.keys() - doors.keys():
            self._watches.pop(gone).hang_up()
        if new := doors.keys() - self._watches.keys():
            known = stored_health(site)
            self._watches |= {key: Watch(doors[key], known.get(key, Health())) for key in new}
        for key, watch in self._watches.items():
            watch.follow(doors[key])
        return list(self._watches.values())

    def _store_health(self, site: Site, watches: list[Watch]) -> None:
        if not (
            changed := [w for w in watches if w.asked and w.health != self._stored.get(w.door.id)]
        ):
            return
        with site.transaction():
            for watch in changed:
                store_health(site, watch.door.id, watch.health)
        for watch in changed:
            before = self._stored.get(watch.door.id)
            self._stored[watch.door.id] = watch.health
            if before is None or before.faults() != watch.health.faults():
                faults = [f"{fault.part}: {fault.cause}" for fault in watch.health.faults()]
                self._tell(f"{watch.door.name}: {'; '.join(faults) or 'working'}")

    def _store_contacts(self, site: Site, watches: list[Watch]) -> None:
        """All in one write, so that idle doors do not keep the disk busy."""
        if rows := [(watch.heard_at, watch.door.id) for watch in watches if watch.heard_at]:
            with site.transaction():
                site.db.executemany("UPDATE doors SET heard_at = ? WHERE id = ?", rows)
        for watch in watches:
            watch.heard_at = None
