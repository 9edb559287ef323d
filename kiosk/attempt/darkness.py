"""Pass over frames in which the light was off, as every second one is on some infrared cameras."""

import math

import cv2

from kiosk.attempt.motion import thumbnail
from kiosk.camera.frame import Frame

DARK_SHARE = 0.6  # of the latest lit frame's brightness
# Where a flickering lamp is the only light, a frame may be exposed as it switches, and be half lit.
HALF_LIT_SHARE = 0.8
LONGEST_DARK_SECONDS = 0.25  # after this, the light has changed for good
PAIR_EVERY_SECONDS = 1.0


class DarkFrames:
    def __init__(self) -> None:
        self.wants_next_frame = False
        self.has_brightened = False  # from the frame before to the latest, as much as dark to lit
        self._lit_level = self._last_level = 0.0
        self._lit_at = self._paired_at = -math.inf

    def is_dark(self, frame: Frame, is_blind_unlit: bool) -> bool:
        now, level = frame.captured_at, sum(cv2.mean(thumbnail(frame.image)))
        share = HALF_LIT_SHARE if is_blind_unlit else DARK_SHARE
        is_dark = level < share * self._lit_level and now - self._lit_at <= LONGEST_DARK_SECONDS
        self.has_brightened, self._last_level = self._last_level < DARK_SHARE * level, level
        if not is_dark:
            self._lit_level, self._lit_at = level, now
        # An even pace could meet only the dark frames, so now and then two in a row are read.
        self.wants_next_frame = is_dark or now - self._paired_at > PAIR_EVERY_SECONDS
        if self.wants_next_frame:
            self._paired_at = now
        return is_dark
