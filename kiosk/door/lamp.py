"""Switches the lamp as the recogniser asks, and reports each tick of its pattern."""

import secrets
import time
from collections.abc import Callable

from kiosk.door.async_utils import Timer
from kiosk.hardware.board import Board
from kiosk.ipc.messages import Flicker, LampTick, NightLight
from kiosk.lamp.pattern import TICK_SECONDS, Switcher


class LampDriver:
    """The pattern is the door's, so no fault of the recogniser can pass the flash limit."""

    def __init__(self, board: Board, report: Callable[[LampTick], None]) -> None:
        self._board = board
        self._report = report
        self._switcher = Switcher(secrets.SystemRandom())
        self._timer = Timer(self._tick)
        self._is_ticking = False

    def hear(self, wish: Flicker | NightLight) -> None:
        self._switcher.hear(wish, time.monotonic())
        if "lamp" in self._board.outputs and not self._is_ticking:
            self._tick()

    def switch_off(self) -> None:
        self.hear(NightLight(False))
        self.hear(Flicker(False))

    def _tick(self) -> None:
        now = time.monotonic()
        self._is_ticking = self._switcher.is_busy(now)
        if self._is_ticking:
            tick = self._switcher.tick(now)
            self._board.switch("lamp", tick.lit)
            self._timer.set(now + TICK_SECONDS)
            self._report(tick)
