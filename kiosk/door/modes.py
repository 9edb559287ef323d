"""Lockdown, blocks and opening hours: what the door does when nobody is at it."""

import asyncio
from contextlib import suppress
from copy import replace
from typing import Any

from kiosk.access import lock
from kiosk.access.policy import in_opening_hours
from kiosk.bundle.state import accept_memory_loss, memory_loss, note_earlier_install
from kiosk.config import Config
from kiosk.door.active_bundle import ActiveBundle
from kiosk.door.async_utils import Worker
from kiosk.door.latch import Latch
from kiosk.door.reporter import Reporter
from kiosk.door.stored.overrides import LOSS, Overrides, load_overrides, save_overrides
from kiosk.errors import KioskError

CHECK_SECONDS = 2.0
NEEDS_CONTINUOUS_DUTY = (
    "some locks overheat when they are held on; "
    "if this one is rated for it, set `door.continuous_duty = true`"
)


class Modes:
    """Holds the overrides in memory, applies them to the lock, and stores them when it can."""

    def __init__(
        self, config: Config, latch: Latch, bundle: ActiveBundle, reporter: Reporter
    ) -> None:
        self.overrides = Overrides()
        self.damage: str | None = "the door is still reading its state"
        self.loaded = asyncio.Event()
        self._config = config
        self._latch = latch
        self._bundle = bundle
        self._reporter = reporter
        self._worker = Worker("overrides")
        self._syncing = asyncio.Lock()
        self._recalled = False
        self._stored: Overrides | None = None
        self._memory_loss: KioskError | None = None
        self._accept_wanted = False

    @property
    def loss(self) -> str | None:
        """What the door has lost. It stays in lockdown until that is cleared."""
        losses = (LOSS if self.overrides.lost else None, self._memory_loss)
        return ". Also, ".join(str(each) for each in losses if each) or None

    @property
    def lockdown(self) -> bool:
        return bool(self.overrides.lockdown or self.damage or self.loss)

    async def run(self) -> None:
        await self._sync()
        self.loaded.set()
        with suppress(OSError, KioskError):  # the next start or install tries again
            await self._worker.run(note_earlier_install, self._config.state_dir)
        while True:
            await asyncio.sleep(CHECK_SECONDS)
            await self._sync()

    def change(self, **changes: Any) -> None:
        self.overrides = replace(self.overrides, **changes)
        self.enforce()
        self._reporter.changed.set()

    def clear_loss(self) -> None:
        """A lost memory of bundles keeps the lockdown until the disk has taken this too."""
        self._accept_wanted = self._memory_loss is not None
        self.change(lost=False)

    async def saved(self) -> bool:
        """Try for a moment to store the overrides."""
        with suppress(TimeoutError):
            await asyncio.wait_for(self._sync(), CHECK_SECONDS)
        return self._stored == self.overrides

    def enforce(self) -> None:
        """Called on the loop's tick, so that opening hours end whatever the disk does."""
        roster, now = self._bundle.roster, self._bundle.trusted_now()
        in_hours = in_opening_hours(roster.rules, roster.door_name, now)
        if self.overrides.hours_ended and roster.bundle and now and not in_hours:
            self.overrides = replace(self.overrides, hours_ended=False)
        door, rules = self._config.door, roster.rules.doors.get(roster.door_name or "")
        has_hours = bool(rules and rules.opening_hours) and door.decided_by == "kiosk"
        cause = f"opening hours are not kept: {NEEDS_CONTINUOUS_DUTY}"
        self._reporter.set_fault("lock", cause if has_hours and not door.continuous_duty else None)
        stand_open = (
            has_hours and in_hours and door.continuous_duty and not self.overrides.hours_ended
        )
        lockdown = self.lockdown
        # Each step drives the relay, so a lockdown begins before the hours change, and ends after.
        if lockdown and not self._latch.state.lockdown:
            self._latch.apply(lock.SetLockdown(True))
        if stand_open != self._latch.state.opening_hours:
            self._latch.apply(lock.SetOpeningHours(stand_open))
        if not lockdown and self._latch.state.lockdown:
            self._latch.apply(lock.SetLockdown(False))

    async def _sync(self) -> None:
        state_dir = self._config.state_dir
        fault = None
        async with self._syncing:
            try:
                if self._accept_wanted:
                    self._accept_wanted = False
                    await self._worker.run(accept_memory_loss, state_dir)
                self._memory_loss = await self._worker.run(memory_loss, state_dir)
                self._stored = await self._worker.run(load_overrides, state_dir)
                self.damage = None
                # Saved at each start too, since an earlier release wrote no checksum.
                just_recalled = not self._recalled and self._stored != Overrides()
                if not self._recalled:
                    self._recall(self._stored)
                if (wanted := self.overrides) != self._stored or just_recalled:
                    await self._worker.run(save_overrides, state_dir, wanted)
                    self._stored = wanted
            except KioskError as error:
                fault = self.damage = str(error)
                self._stored = None
            except OSError as error:
                fault = f"a lockdown or block cannot be stored ({error.strerror}); check the disk"
        self._reporter.set_fault("state", fault or self.loss)
        self.enforce()

    def _recall(self, stored: Overrides) -> None:
        """Join what was stored to what was ordered while the store could not be read."""
        self._recalled = True
        self.overrides = Overrides(
            lockdown=stored.lockdown or self.overrides.lockdown,
            hours_ended=stored.hours_ended or self.overrides.hours_ended,
            blocked=stored.blocked | self.overrides.blocked,
            lost=stored.lost,
        )
