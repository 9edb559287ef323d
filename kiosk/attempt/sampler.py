"""Choose the few frames of an attempt that are worth reading."""

import math

from kiosk.attempt.pose import is_open
from kiosk.attempt.tracking import STEADY_PER_SECOND, Sighting
from kiosk.ipc.messages import Hint
from kiosk.matching.template import Reading, read_hand

UNUSABLE_PAUSE_SECONDS = 0.12


class FrameSampler:
    """One sample for each pause and one more. A frame with a problem does not use one up."""

    def __init__(self, pauses_seconds: tuple[float, ...], hint_if_closed: Hint) -> None:
        self.hint: Hint = "hold_still"
        self._pauses_seconds = [*pauses_seconds, math.inf]
        self._hint_if_closed = hint_if_closed
        self._due_at = -math.inf
        self._waiting_since: float | None = None

    @property
    def are_spent(self) -> bool:
        return not self._pauses_seconds

    def take(self, sighting: Sighting, even_if_moving: bool = False) -> Reading | None:
        """Read this frame if it is due and looks good. If not, `hint` says what would help."""
        now = sighting.frame.captured_at
        if not is_open(sighting.hand):
            self.hint = self._hint_if_closed
            return None
        if now < self._due_at:
            return None
        self.hint = "hold_still"
        if self._waiting_since is None:
            self._waiting_since = now
        # The longer the wait, the more movement is accepted: some hands cannot be still.
        fastest = STEADY_PER_SECOND * (1 + now - self._waiting_since)
        if sighting.speed > fastest and not even_if_moving:
            return None
        reading = read_hand(sighting.frame.image, sighting.hand)
        if reading.problem:
            self.hint, self._due_at = reading.problem.hint, now + UNUSABLE_PAUSE_SECONDS
        else:
            self._due_at = now + self._pauses_seconds.pop(0)
        return reading
