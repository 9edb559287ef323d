"""Give one instruction at a time, for long enough to read it."""

import math

from kiosk.ipc.messages import Guidance, Hint

READING_SECONDS = 0.4
# These are cues to act on, and any delay in them is a delay at the door.
CUES: frozenset[Hint] = frozenset({"bend_fingers", "open_hand", "remove_hand", "show_hand"})


class Coach:
    def __init__(self) -> None:
        self.hint: Hint = "show_hand"
        self._said_at = -math.inf

    def advise(self, hint: Hint, now: float) -> Guidance | None:
        """The message to send, if the instruction changes now."""
        being_read = now - self._said_at < READING_SECONDS and self.hint != "show_hand"
        if hint == self.hint or (being_read and hint not in CUES):
            return None
        self.hint, self._said_at = hint, now
        return Guidance(hint)
