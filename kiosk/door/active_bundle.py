"""What the door decides by: its bundle's rules, and whether its clock can be trusted."""

import asyncio
import itertools
import time
from datetime import UTC, datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import msgspec

from kiosk.access.rules import Rules
from kiosk.bundle.clock_check import TOLERANCE_SECONDS
from kiosk.bundle.installed import BundleWatch, InstalledBundle, load_installed
from kiosk.door.async_utils import Worker
from kiosk.door.clock import (
    ClockTrust,
    TimeSource,
    TimeSources,
    booted_at,
    clock_matters,
    judge_clock,
)
from kiosk.door.reporter import Reporter
from kiosk.errors import KioskError

POLL_SECONDS = 0.5
POLLS_PER_CLOCK_CHECK = 4
RETRY_SECONDS = 5.0
NO_BUNDLE = "no bundle is installed; pair the door, then push one or run `kiosk install FILE`"


class Roster(msgspec.Struct, frozen=True):
    """A bundle made ready for the loop. The empty one admits nobody."""

    bundle: InstalledBundle | None = None
    rules: Rules = Rules()
    names: dict[str, str] = {}
    clock_matters: bool = False
    pins: int = 0  # how many people have one
    zone: ZoneInfo | None = None  # held here, so that the loop never loads it from the disk
    fault: str | None = None

    @property
    def door_name(self) -> str | None:
        return self.bundle.door_name if self.bundle else None


def load_roster(state_dir: Path) -> Roster:
    try:
        bundle = load_installed(state_dir)
        if bundle is None:
            return Roster(fault=NO_BUNDLE)
        rules, zone = bundle.rules, bundle.time_zone()
        names = {person_id: person.name for person_id, person in rules.people.items()}
        matters = clock_matters(rules, bundle.door_name)
        pins = sum(person.pin_hash is not None for person in rules.people.values())
        return Roster(bundle, rules, names, matters, pins, zone)
    except (KioskError, OSError) as error:
        return Roster(fault=str(error))


class ActiveBundle:
    """The installed bundle, loaded again whenever it changes."""

    def __init__(self, state_dir: Path) -> None:
        self.roster = Roster()
        self.loaded = asyncio.Event()
        self._state_dir = state_dir
        self._time_source: TimeSource | None = None
        self._booted_at = booted_at()
        self._was_trusted: bool | None = None

    @property
    def number(self) -> int | None:
        return self.roster.bundle.number if self.roster.bundle else None

    def clock(self) -> ClockTrust:
        """Judged afresh each time, so that a jump counts at once."""
        built_at = self.roster.bundle.built_at if self.roster.bundle else 0
        return judge_clock(self._time_source, built_at, time.time(), booted_at())

    def trusted_now(self) -> datetime | None:
        now = datetime.now(UTC)
        return now if self.clock().trusted else None

    async def run(self, reporter: Reporter) -> None:
        worker = Worker("bundle")
        watch, sources = BundleWatch(self._state_dir), TimeSources(self._state_dir)
        retry_at = 0.0

        def look(retry: bool, ask: bool) -> tuple[Roster | None, TimeSource | None]:
            roster = load_roster(self._state_dir) if watch.changed() or retry else None
            return roster, sources.ask() if roster or ask else None

        for poll in itertools.count():
            retry = self.roster.fault is not None and time.monotonic() > retry_at
            roster, source = await worker.run(look, retry, poll % POLLS_PER_CLOCK_CHECK == 0)
            self._time_source = source or self._time_source
            if roster:
                retry_at = time.monotonic() + RETRY_SECONDS
                self._take(roster, reporter)
            self._report_clock(reporter)
            self.loaded.set()
            await asyncio.sleep(POLL_SECONDS)

    def _take(self, roster: Roster, reporter: Reporter) -> None:
        before, self.roster = self.number, roster
        reporter.set_fault("bundle", roster.fault)
        if self.number not in (None, before):
            reporter.record("bundle", detail=f"number {self.number}")

    def _report_clock(self, reporter: Reporter) -> None:
        clock = self.clock()
        before, self._booted_at = self._booted_at, booted_at()
        if abs(jump := self._booted_at - before) > TOLERANCE_SECONDS:
            reporter.record("clock", "jumped", f"by {jump:+.0f} seconds")
        if clock.trusted != self._was_trusted:
            self._was_trusted = clock.trusted
            reporter.record("clock", "trusted" if clock.trusted else "untrusted", clock.reason)
