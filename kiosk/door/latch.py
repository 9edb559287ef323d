"""The one place that drives the relay: the lock's state machine, on a timer."""

import time
from typing import cast

from kiosk.access import lock
from kiosk.config import DoorConfig
from kiosk.door.async_utils import Timer
from kiosk.door.reporter import Reporter
from kiosk.events.record import Kind
from kiosk.hardware.board import Board


class Latch:
    def __init__(self, board: Board, door: DoorConfig, reporter: Reporter) -> None:
        self._board = board
        self._door = door
        self._reporter = reporter
        self._stopped = False
        self._timer = Timer(lambda: self.apply(lock.Tick()))
        # In lockdown until the stored overrides have been read.
        self.state = lock.starting_state(board.inputs, lockdown=True, now=time.monotonic())
        self._enact(lock.LockState(opened_at=self.state.opened_at), lock.Tick())

    def apply(self, stimulus: lock.Stimulus, person_id: str | None = None) -> None:
        if self._stopped:
            return
        before = self.state
        self.state = lock.step(before, stimulus, time.monotonic(), self._door)
        self._enact(before, stimulus, person_id)

    def stop(self) -> None:
        self._stopped = True
        self._timer.set(None)
        self._board.switch("relay", False)
        if self.state.unlocked_by:
            self._reporter.record("locked", "stopped")
        self.state = lock.LockState(lockdown=True)

    def _enact(
        self, before: lock.LockState, stimulus: lock.Stimulus, person_id: str | None = None
    ) -> None:
        self._board.switch("relay", self.state.unlocked_by is not None)
        self._timer.set(lock.next_deadline(self.state, self._door))
        for kind, reason in lock.events(before, self.state, stimulus):
            whose = person_id if kind == "unlocked" else None
            self._reporter.record(cast(Kind, kind), reason, person_id=whose)
        if self.state != before:
            self._reporter.changed.set()
