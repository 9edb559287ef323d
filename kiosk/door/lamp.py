"""Switches the lamp as the recogniser asks, and reports each tick of its pattern."""

import secrets
import time
from collections.abc import Callable

from kiosk.door.async_utils import Timer
from kiosk.hardware.board import Board
from kiosk.ipc.messages import LampTick
from kiosk.lamp.pattern import TICK_SECONDS, Pattern

LONGEST_FLICKER_SECONDS = 20.0


class LampDriver:
    """The pattern is the door's, so no fault of the recogniser can pass the flash limit."""

    def __init__(self, board: Board, report: Callable[[LampTick], None]) -> None:
        self._board = board
        self._report = report
        self._pattern = Pattern(secrets.SystemRandom())
        self._timer = Timer(self._tick)
        self._is_ticking = False
        self._flicker_ends_at = 0.0
        self._rests_lit = False

    def set_flicker(self, wanted: bool) -> None:
        self._flicker_ends_at = time.monotonic() + LONGEST_FLICKER_SECONDS if wanted else 0.0
        self._wake()

    def set_night_light(self, lit: bool) -> None:
        self._rests_lit = lit
        self._wake()

    def switch_off(self) -> None:
        self._rests_lit = False
        self.set_flicker(False)

    def _wake(self) -> None:
        if "lamp" in self._board.outputs and not self._is_ticking:
            self._tick()

    def _tick(self) -> None:
        now, pattern = time.monotonic(), self._pattern
        flickers = now < self._flicker_ends_at
        self._is_ticking = flickers or pattern.lit != self._rests_lit
        if self._is_ticking:
            tick = (pattern.flicker if flickers else pattern.rest)(now, self._rests_lit)
            self._board.switch("lamp", tick.lit)
            self._timer.set(now + TICK_SECONDS)
            self._report(tick)
