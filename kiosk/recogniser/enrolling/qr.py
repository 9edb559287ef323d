"""Read invitations' QR codes from the camera's frames, a few times a second at most."""

import math

import cv2

from kiosk.access.invitations import code_in_qr
from kiosk.attempt.motion import MotionGate
from kiosk.camera.frame import Frame

GAP_SECONDS = 0.3
MISSES_TO_LEAVE = 2


class CodeReader:
    def __init__(self) -> None:
        self._detector = cv2.QRCodeDetectorAruco()
        self._gate = MotionGate()
        self._looked_at = -math.inf
        self._last: str | None = None
        self._misses = 0

    def read(self, frame: Frame) -> str | None:
        """A code is given once, and again only after it has left the picture."""
        now = frame.captured_at
        if now - self._looked_at < GAP_SECONDS:
            return None
        if self._last is None and not self._gate.worth_searching(frame):
            return None
        self._looked_at = now
        code = self._decode(frame)
        self._misses = 0 if code else self._misses + 1
        if self._misses >= MISSES_TO_LEAVE:
            self._last = None
        if code in (None, self._last):
            return None
        self._last = code
        return code

    def _decode(self, frame: Frame) -> str | None:
        try:
            content = self._detector.detectAndDecodeBytes(frame.image[..., 1].copy())[0]
        except cv2.error:  # on shapes that only look like a code's corners
            return None
        return code_in_qr((content or b"").decode("latin-1"))
