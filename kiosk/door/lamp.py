"""Switches the lamp while the recogniser asks for a flicker, and reports each switch."""

import secrets
import time
from collections.abc import Callable

from kiosk.door.async_utils import Timer
from kiosk.hardware.board import Board
from kiosk.ipc.messages import LampSwitched

LEVEL_SECONDS = (0.05, 0.25)
LONGEST_FLICKER_SECONDS = 20.0


class LampDriver:
    def __init__(self, board: Board, report: Callable[[LampSwitched], None]) -> None:
        self._board = board
        self._report = report
        self._timer = Timer(self._switch)
        self._ends_at = 0.0

    def set_flicker(self, wanted: bool) -> None:
        wanted = wanted and "lamp" in self._board.outputs
        self._ends_at = time.monotonic() + LONGEST_FLICKER_SECONDS if wanted else 0.0
        self._switch()

    def _switch(self) -> None:
        now = time.monotonic()
        going = now < self._ends_at
        was_lit = self._board.outputs.get("lamp", False)
        lit = going and not was_lit
        self._board.switch("lamp", lit)
        self._timer.set(now + secrets.SystemRandom().uniform(*LEVEL_SECONDS) if going else None)
        if lit != was_lit:
            self._report(LampSwitched(lit, now))
