"""Whether the time of day can be trusted: NTP, a battery clock or a push must confirm it."""

import ctypes
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import msgspec

from kiosk.access.policy import decide
from kiosk.access.rules import Rules
from kiosk.bundle.clock_check import TOLERANCE_SECONDS, confirmed_by_push

TIMESYNC_STAMP = Path("/run/systemd/timesync/synchronized")
BATTERY_CLOCKS = Path("/sys/class/rtc")
TIME_ERROR = 5  # adjtimex: the clock is not synchronised


class ClockTrust(msgspec.Struct, frozen=True):
    trusted: bool
    reason: str


class TimeSource(msgspec.Struct, frozen=True):
    """What confirmed the clock, and how it was set then. A jump of the clock ends the trust."""

    name: str
    booted_at: float


def booted_at() -> float:
    """The clock less the monotonic time: it moves only when the clock is set."""
    return time.time() - time.monotonic()


def judge_clock(source: TimeSource | None, built_at: float, now: float, boot: float) -> ClockTrust:
    if source is None:
        return ClockTrust(False, "no NTP, battery clock or push has confirmed it since boot")
    if abs(boot - source.booted_at) > TOLERANCE_SECONDS:
        return ClockTrust(False, f"it has jumped since {source.name} confirmed it")
    if now < built_at - TOLERANCE_SECONDS:  # the office's clock may be a little fast
        return ClockTrust(False, "it is earlier than the door's bundle")
    return ClockTrust(True, f"confirmed by {source.name}")


def clock_matters(rules: Rules, door: str | None) -> bool:
    """Whether an untrusted clock changes anything that this door does."""
    if door in rules.doors and rules.doors[door].opening_hours:
        return True
    return any(decide(rules, key, door, None).reason == "clock_untrusted" for key in rules.people)


def kernel_is_synchronised() -> bool:
    if sys.platform != "linux":
        return False
    timex = ctypes.create_string_buffer(512)  # all zeros: read, and change nothing
    return 0 <= ctypes.CDLL(None).adjtimex(timex) < TIME_ERROR


class TimeSources:
    def __init__(
        self,
        state_dir: Path,
        timesync_stamp: Path = TIMESYNC_STAMP,
        battery_clocks: Path = BATTERY_CLOCKS,
        kernel_synchronised: Callable[[], bool] = kernel_is_synchronised,
    ) -> None:
        self._state_dir = state_dir
        self._timesync_stamp = timesync_stamp
        self._battery_clocks = battery_clocks
        self._kernel_synchronised = kernel_synchronised
        self._stamp_seen: int | None = None

    def ask(self) -> TimeSource | None:
        """A source that confirms the clock now. An earlier one holds until the clock jumps."""
        boot = booted_at()
        if self._timesyncd_has_synchronised() or self._kernel_synchronised():
            return TimeSource("NTP", boot)
        if confirmed_by_push(self._state_dir):
            return TimeSource("a push", boot)
        if self._battery_clock_agrees():
            return TimeSource("the battery clock", boot)
        return None

    def _timesyncd_has_synchronised(self) -> bool:
        """timesyncd touches its stamp at each answer, and a sandbox may forbid adjtimex."""
        try:
            stamp = self._timesync_stamp.stat().st_mtime_ns
        except OSError:
            return False
        before, self._stamp_seen = self._stamp_seen, stamp
        # A stamp from before the boot, or from the future, shows that the clock has jumped since.
        return stamp != before and booted_at() <= stamp / 1e9 <= time.time() + TOLERANCE_SECONDS

    def _battery_clock_agrees(self) -> bool:
        """One with a flat battery restarts in 1970 or 2000, which is earlier than any bundle."""
        for reading in self._battery_clocks.glob("rtc*/since_epoch"):
            with suppress(OSError, ValueError):
                if abs(int(reading.read_text()) - time.time()) <= TOLERANCE_SECONDS:
                    return True
        return False


def clock_trust(state_dir: Path, built_at: float | None) -> ClockTrust:
    """What a door that started now would conclude."""
    return judge_clock(TimeSources(state_dir).ask(), built_at or 0, time.time(), booted_at())
