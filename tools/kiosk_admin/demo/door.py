"""The demo's door: the real daemon and its screen, on a simulated board."""

import subprocess
import sys
import time
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

import msgspec

from kiosk.bundle.check_in import CheckIn
from kiosk.bundle.install import install
from kiosk.bundle.state import pair
from kiosk.diagnostics.check_in import gather_check_in
from kiosk.errors import KioskError
from kiosk.events.queries import read_pages
from kiosk.events.record import Event, EventQuery
from kiosk_admin.doors.build import build_bundle
from kiosk_admin.doors.keys import pairing_for
from kiosk_admin.site.people import list_people
from kiosk_admin.site.store import Site

POLL_SECONDS = 0.1
STOP_SECONDS = 10
WORDS = 'offline = ["hand-kiosk demo", "Follow the story in the terminal"]\n'


def provision(site: Site, state_dir: Path, door: str | None = None) -> int:
    """Do what `pairing`, `pair`, `build` and `install` do. Returns the bundle's number."""
    pair(state_dir, pairing_for(site, door))
    bundle = state_dir / "new.bundle"
    number = build_bundle(site, bundle)
    with bundle.open("rb") as file:
        install(state_dir, file)
    bundle.unlink()
    return number


class DemoDoor:
    def __init__(self, folder: Path, site: Site, source: str) -> None:
        """Every setting is the default, but for what the screen says before and after the run."""
        self._path = folder / "kiosk.toml"
        self._journal = folder / "door.log"
        quoted = msgspec.json.encode(source).decode()
        self._path.write_text(
            f'state_dir = "door"\n[camera]\nsource = {quoted}\n[board]\ndriver = "simulated"\n'
            '[screen]\nwords_file = "words.toml"\n',
            encoding="utf-8",
        )
        (folder / "words.toml").write_text(WORDS, encoding="utf-8")
        self._state_dir = folder / "door"
        self._names = {person.id: person.name for person in list_people(site)}
        self._last_id = 0
        self.update(site)

    def update(self, site: Site) -> None:
        provision(site, self._state_dir)

    def check_in(self) -> CheckIn:
        return gather_check_in(self._path, ("", 0), None)

    @contextmanager
    def screen(self) -> Iterator[str]:
        """Serve the door's page, and give its address."""
        with self._running("screen", "--port", "0") as server:
            assert server.stdout
            if not (address := server.stdout.readline().strip()):
                raise self._failure("screen")
            yield address

    def run(self, seconds: float) -> Generator[Event]:
        """The door's events as they happen, until its video ends or the time is up."""
        ends_at, ended = time.monotonic() + seconds, False
        with self._running("run") as daemon:
            while not ended:
                time.sleep(POLL_SECONDS)
                if time.monotonic() > ends_at:
                    stop_process(daemon)
                ended = daemon.poll() is not None
                pages = read_pages(self._state_dir, EventQuery(after_id=self._last_id), self._names)
                for event in chain.from_iterable(pages):
                    self._last_id = event.id or self._last_id
                    yield event
        if daemon.returncode:
            raise self._failure("daemon")

    @contextmanager
    def _running(self, *words: str) -> Iterator["subprocess.Popen[str]"]:
        command = [sys.executable, "-P", "-m", "kiosk", "--config", str(self._path), *words]
        with (
            self._journal.open("a") as journal,
            subprocess.Popen(command, stdout=subprocess.PIPE, stderr=journal, text=True) as child,
        ):
            try:
                yield child
            finally:
                stop_process(child)

    def _failure(self, part: str) -> KioskError:
        return KioskError(f"the door's {part} failed:\n{self._journal.read_text()[-2000:].strip()}")


def stop_process(child: "subprocess.Popen[Any]") -> None:
    child.terminate()
    try:
        child.wait(STOP_SECONDS)
    except subprocess.TimeoutExpired:
        child.kill()
        child.wait()
