"""Chooses what the person at the door is told, and shows it on the lights and the buzzer."""

import math
import time
from collections.abc import Callable

from kiosk.config import OutputName
from kiosk.control import Display
from kiosk.door import signals
from kiosk.door.access_controller import AccessController
from kiosk.door.async_utils import woken
from kiosk.door.credentials import HandInput
from kiosk.door.latch import Latch
from kiosk.door.modes import Modes
from kiosk.door.reporter import Reporter
from kiosk.door.self_enrolment import SelfEnrolment
from kiosk.door.supervisor import Supervisor
from kiosk.hardware.board import Board

INDICATORS: tuple[OutputName, ...] = ("green_light", "amber_light", "red_light", "buzzer")
REFRESH_SECONDS = 1.0


class Presenter:
    def __init__(
        self,
        board: Board,
        latch: Latch,
        modes: Modes,
        controller: AccessController,
        hands: HandInput,
        supervisor: Supervisor,
        enrolment: SelfEnrolment,
        reporter: Reporter,
    ) -> None:
        self._board = board
        self._latch = latch
        self._modes = modes
        self._controller = controller
        self._hands = hands
        self._supervisor = supervisor
        self._enrolment = enrolment
        self._reporter = reporter
        self._pattern: signals.Pattern = {}
        self._pattern_since = 0.0
        self._tested: OutputName | None = None
        self._test_ends_at = 0.0

    def display(self) -> Display:
        lock, faults, hint = self._latch.state, self._reporter.faults, self._supervisor.hint
        if result := self._controller.result or self._enrolment.display():
            return result
        attempting, first = self._supervisor.attempt_running, self._controller.first_factor
        if first and "hand" in first.factors and not attempting:
            return Display(signal="need_card_or_pin")
        if first and hint == "show_hand":
            return Display(signal="need_hand")
        if self._controller.asking_panel and not attempting:
            return Display(signal="working", hint="remove_hand")
        # The last person's unlock is about to end, so the next person needs their cues.
        if lock.stands_open or (lock.unlocked_by and not attempting):
            return Display(signal="unlocked")
        if self._modes.lockdown:
            return Display(signal="lockdown")
        if faults.keys() & {"camera", "bundle"}:
            return Display(signal="out_of_order")
        if self._supervisor.heartbeat is None:  # it is starting, for the first time or again
            return Display(signal="out_of_order" if "recogniser" in faults else "working")
        if left := self._hands.delay.seconds_left(time.monotonic()):
            return Display(signal="wait", wait_seconds=math.ceil(left))
        return Display(signal="ready" if hint == "show_hand" else "working", hint=hint)

    def test_output(self, output: OutputName, seconds: float) -> None:
        """For so long, every light is dark and the buzzer quiet, but for this one."""
        self._end_test()
        self._tested, self._test_ends_at = output, time.monotonic() + seconds
        self._reporter.changed.set()

    async def run(self, publish: Callable[[], None]) -> None:
        """`publish` is called whenever the display or the status may have changed."""
        while True:
            steady_seconds = self._light(self.display())
            publish()
            await woken(self._reporter.changed, min(steady_seconds, REFRESH_SECONDS))

    def _light(self, display: Display) -> float:
        """Set the lights and the buzzer, and return how long they stay as they are."""
        board, lock, now = self._board, self._latch.state, time.monotonic()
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
            self._board.switch(self._tested, False)
        self._tested = None
