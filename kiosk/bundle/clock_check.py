"""A push vouches for a door's clock, but only if it agrees with the office's."""

import time
from contextlib import suppress
from pathlib import Path

import msgspec

from kiosk.bundle.records import DamagedState, read_record, write_record
from kiosk.files import exists

CLOCK_FILE = "clock-check.json"
TOLERANCE_SECONDS = 60  # covers the SSH login, which passes between the two readings
BOOT_ID = Path("/proc/sys/kernel/random/boot_id")


class ClockReading(msgspec.Struct, frozen=True):
    boot_id: str
    booted_at: float  # the clock less the time since boot: it moves only when the clock is set


def read_clock() -> ClockReading:
    boot_id = BOOT_ID.read_text().strip() if exists(BOOT_ID) else ""
    return ClockReading(boot_id, time.time() - time.monotonic())


def compare_with_office(state_dir: Path, office_time: float) -> float:
    """Record the office's view of the time, and return how many seconds this door is ahead."""
    ahead = time.time() - office_time
    here = read_clock()
    with suppress(OSError):  # a full disk leaves the clock unconfirmed, and the check-in goes on
        write_record(state_dir / CLOCK_FILE, ClockReading(here.boot_id, here.booted_at - ahead))
    return ahead


def confirmed_by_push(state_dir: Path, now: ClockReading | None = None) -> bool:
    """Whether the clock, as it stands now, agrees with what a push said during this boot."""
    try:
        office = read_record(state_dir / CLOCK_FILE, ClockReading)
    except DamagedState:
        return False
    now = now or read_clock()
    return (
        office is not None
        and office.boot_id == now.boot_id
        and abs(office.booted_at - now.booted_at) <= TOLERANCE_SECONDS
    )
