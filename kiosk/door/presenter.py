"""Tells the person at the door, and every follower, how things stand."""

import math
import os
import time
from datetime import UTC, datetime, timedelta
from typing import cast

from kiosk.config import OutputName
from kiosk.control import Display, Status
from kiosk.door import signals
from kiosk.door.async_utils import woken
from kiosk.door.parts import Parts
from kiosk.events.record import Alarm

INDICATORS: tuple[OutputName, ...] = ("green_light", "amber_light", "red_light", "buzzer")
REFRESH_SECONDS = 1.0


class Presenter:
    def __init__(self, parts: Parts, release: str) -> None:
        self._parts = parts
        self._release = release
        self._started_at = time.monotonic()
        self._pattern: signals.Pattern = {}
        self._pattern_since = 0.0
        self._tested: OutputName | None = None
        self._test_ends_at = 0.0

    def display(self) -> Display:
        parts = self._parts
        lock, faults, hint = parts.latch.state, parts.reporter.faults, parts.supervisor.hint
        claim = parts.entrance.display()
        if claim and not (claim.signal == "need_hand" and hint != "show_hand"):
            return claim
        if lock.unlocked_by:
            return Display(signal="unlocked")
        if lock.lockdown:
            return Display(signal="lockdown")
        if parts.supervisor.heartbeat is None or faults.keys() & {"camera", "bundle"}:
            return Display(signal="out_of_order")
        if left := parts.hands.delay.seconds_left(time.monotonic()):
            return Display(signal="wait", wait_seconds=math.ceil(left))
        return Display(signal="ready" if hint == "show_hand" else "working", hint=hint)

    def status(self) -> Status:
        parts = self._parts
        lock, roster, clock = parts.latch.state, parts.knowledge.roster, parts.knowledge.clock()
        bundle, process, now = roster.bundle, parts.supervisor.process, time.monotonic()
        until = None
        if lock.held_until is not None:
            ends = datetime.now(UTC) + timedelta(seconds=lock.held_until - now + 0.5)
            until = ends.replace(microsecond=0)
        blocked = parts.modes.overrides.blocked - roster.rules.erased
        return Status(
            release=self._release,
            door_name=roster.door_name,
            pid=os.getpid(),
            uptime_seconds=float(int(now - self._started_at)),
            unlocked=lock.unlocked_by is not None,
            unlocked_by=lock.unlocked_by,
            unlocked_until=until,
            lockdown=lock.lockdown,
            hours_ended=parts.modes.overrides.hours_ended,
            blocked=tuple(sorted(roster.names.get(key, key) for key in blocked)),
            inputs=dict(parts.board.inputs),
            outputs=dict(parts.board.outputs),
            alarms=cast(tuple[Alarm, ...], lock.alarms),
            faults=tuple(parts.reporter.faults.values()),
            camera=parts.supervisor.heartbeat,
            recogniser_pid=process.pid if process else None,
            recogniser_restarts=parts.supervisor.restarts,
            bundle_number=bundle.number if bundle else None,
            bundle_built=datetime.fromtimestamp(bundle.built_at, UTC) if bundle else None,
            people=len(roster.names),
            clock_trusted=clock.trusted,
            clock_reason=clock.reason,
            clock_matters=roster.clock_matters,
            log_id=parts.recorder.log_id,
            last_event_id=parts.recorder.last_id,
            display=self.display(),
        )

    def test_output(self, output: OutputName, seconds: float) -> None:
        """For so long, every light is dark and the buzzer quiet, but for this one."""
        self._end_test()
        self._tested, self._test_ends_at = output, time.monotonic() + seconds
        self._parts.reporter.changed.set()

    async def run(self) -> None:
        parts = self._parts
        while True:
            parts.entrance.notice_lock()
            display = self.display()
            steady_seconds = self._light(display)
            if parts.followers.any():
                parts.followers.show(display, self.status())
            await woken(parts.reporter.changed, min(steady_seconds, REFRESH_SECONDS))

    def _light(self, display: Display) -> float:
        """Set the lights and the buzzer, and return how long they stay as they are."""
        board, lock, now = self._parts.board, self._parts.latch.state, time.monotonic()
        if self._tested and now < self._test_ends_at:
            for name in (*INDICATORS, self._tested):
                board.switch(name, name == self._tested)
            return self._test_ends_at - now
        self._end_test()
        if (pattern := signals.pattern_for(display)) != self._pattern:
            self._pattern, self._pattern_since = pattern, now
        pattern = signals.with_lock(pattern, lock.unlocked_by is not None, bool(lock.alarms))
        steady_seconds = math.inf
        for name in board.outputs.keys() & INDICATORS:
            rhythm = pattern.get(name)
            on, seconds = rhythm.at(now - self._pattern_since) if rhythm else (False, math.inf)
            board.switch(name, on)
            steady_seconds = min(steady_seconds, seconds)
        return steady_seconds

    def _end_test(self) -> None:
        if self._tested:
            self._parts.board.switch(self._tested, False)
        self._tested = None
