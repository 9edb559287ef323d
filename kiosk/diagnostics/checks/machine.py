"""The computer under the door: its disk, temperature and power."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import msgspec

from kiosk.diagnostics.finding import Finding

MEGABYTE = 10**6
FULL_MEGABYTES = 10  # the log's journal alone takes 4
LOW_MEGABYTES = 200
THROTTLING_CELSIUS = 80  # a Pi slows its cores from here


class Machine(msgspec.Struct, frozen=True):
    disk_free_megabytes: int
    disk_read_only: bool
    temperature_celsius: float | None
    under_voltage: bool


def read_machine(state_dir: Path, classes: Path = Path("/sys/class")) -> Machine:
    existing = next(path for path in (state_dir, *state_dir.parents) if os.access(path, os.F_OK))
    disk = os.statvfs(existing)
    out_of_inodes = disk.f_files and not disk.f_favail
    millidegrees = _number(classes / "thermal/thermal_zone0/temp")
    supplies = classes.glob("hwmon/*/in0_lcrit_alarm")
    return Machine(
        disk_free_megabytes=0 if out_of_inodes else disk.f_bavail * disk.f_frsize // MEGABYTE,
        disk_read_only=bool(disk.f_flag & os.ST_RDONLY),
        temperature_celsius=None if millidegrees is None else millidegrees / 1000,
        under_voltage=any(map(_number, supplies)),
    )


def _number(path: Path) -> int | None:
    with suppress(OSError, ValueError):
        return int(path.read_text())
    return None


def check_machine(machine: Machine, state_dir: Path) -> Iterator[Finding]:
    free = f"{machine.disk_free_megabytes:,} MB free"
    make_room = "free some space: try `sudo journalctl --vacuum-size=50M` and `sudo apt clean`"
    if machine.disk_read_only:
        remedy = "look for card errors in `dmesg`, reboot, and replace the card if it happens again"
        yield Finding("disk", "fault", f"the disk of {state_dir} is read-only", remedy)
    elif machine.disk_free_megabytes < FULL_MEGABYTES:
        yield Finding("disk", "fault", f"the disk is full: {free} for {state_dir}", make_room)
    elif machine.disk_free_megabytes < LOW_MEGABYTES:
        yield Finding("disk", "warning", f"the disk is nearly full: {free}", make_room)
    else:
        yield Finding("disk", "ok", free)
    if (celsius := machine.temperature_celsius) is not None:
        if celsius < THROTTLING_CELSIUS:
            yield Finding("temperature", "ok", f"{celsius:.0f} °C")
        else:
            cause = f"{celsius:.0f} °C, and from {THROTTLING_CELSIUS} the processor slows down"
            yield Finding("temperature", "warning", cause, "fit a heat sink, and shade the case")
    if machine.under_voltage:
        remedy = "use a stronger supply, and feed the lock from one of its own"
        yield Finding("power", "warning", "the supply voltage is too low", remedy)
