"""Reads the door's parts into one Status."""

import math
import os
import time
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import cast

from kiosk.access.pins import fewest_digits
from kiosk.control import Status
from kiosk.door.active_bundle import ActiveBundle
from kiosk.door.credentials import ReaderInput
from kiosk.door.event_queue import EventQueue
from kiosk.door.latch import Latch
from kiosk.door.modes import Modes
from kiosk.door.presenter import Presenter
from kiosk.door.reporter import Reporter
from kiosk.door.supervisor import Supervisor
from kiosk.events.record import Alarm
from kiosk.hardware.board import Board


@dataclass(frozen=True)
class StatusReader:
    release: str
    board: Board
    latch: Latch
    modes: Modes
    bundle: ActiveBundle
    reader: ReaderInput
    supervisor: Supervisor
    presenter: Presenter
    events: EventQueue
    reporter: Reporter
    started_at: float = field(default_factory=time.monotonic)

    def read(self) -> Status:
        lock, roster, clock = self.latch.state, self.bundle.roster, self.bundle.clock()
        bundle, process, now = roster.bundle, self.supervisor.process, time.monotonic()
        until = None
        if lock.held_until is not None:
            ends = datetime.now(UTC) + timedelta(seconds=lock.held_until - now + 0.5)
            until = ends.replace(microsecond=0)
        blocked = self.modes.overrides.blocked - roster.rules.erased
        return Status(
            release=self.release,
            door_name=roster.door_name,
            pid=os.getpid(),
            uptime_seconds=float(int(now - self.started_at)),
            unlocked=lock.unlocked_by is not None,
            unlocked_by=lock.unlocked_by,
            unlocked_until=until,
            lockdown=self.modes.lockdown,
            hours_ended=self.modes.overrides.hours_ended,
            blocked=tuple(sorted(roster.names.get(key, key) for key in blocked)),
            inputs=dict(self.board.inputs),
            outputs=dict(self.board.outputs),
            alarms=cast(tuple[Alarm, ...], lock.alarms),
            faults=tuple(self.reporter.faults.values()),
            camera=self.supervisor.heartbeat,
            recogniser_pid=process.pid if process else None,
            recogniser_restarts=self.supervisor.restarts,
            bundle_number=bundle.number if bundle else None,
            bundle_built=datetime.fromtimestamp(bundle.built_at, UTC) if bundle else None,
            people=len(roster.names),
            clock_trusted=clock.trusted,
            clock_reason=clock.reason,
            clock_matters=roster.clock_matters,
            log_id=self.events.log_id,
            last_event_id=self.events.last_id,
            keypad_wait_seconds=math.ceil(self.reader.keypad_wait_seconds()),
            fewest_pin_digits=fewest_digits(roster.pins),
            display=self.presenter.display(),
        )
