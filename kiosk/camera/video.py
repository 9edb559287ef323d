"""A video file that behaves like a camera: it plays at its own rate, and waits for no reader."""

import math
import time
from pathlib import Path
from typing import cast

import cv2

from kiosk.camera.frame import CameraError, Frame, Image, Source, next_due
from kiosk.files import is_file

USUAL_FRAMES_PER_SECOND = 30


class VideoSource(Source):
    """Play starts at the first `read`, so that nothing is lost while the models load."""

    def __init__(self, path: Path, in_real_time: bool = True) -> None:
        self._in_real_time = in_real_time
        remedy = 'set camera.source to a video file, "picamera2" or a path in /dev/v4l/by-id'
        try:
            if not is_file(path):
                raise CameraError("missing", f"the video file {path} is missing", remedy)
            path.open("rb").close()  # OpenCV would not say why it cannot
        except PermissionError as error:
            move = "move it to where the door's user may read it, such as /etc/kiosk"
            raise CameraError("forbidden", f"no permission for {path}", move) from error
        self._capture = cv2.VideoCapture(str(path.resolve()), cv2.CAP_FFMPEG)
        if not self._capture.grab():
            raise CameraError("unusable", f"{path} cannot be read as a video", remedy)
        self._capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
        rate = self._capture.get(cv2.CAP_PROP_FPS)
        self._frame_seconds = 1 / (rate if 0 < rate < math.inf else USUAL_FRAMES_PER_SECOND)
        self._position_seconds = self._capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
        self._started_at: float | None = None

    def read(self, gap_seconds: float = 0.0) -> Frame | None:
        if self._started_at is None:
            self._started_at = time.monotonic() - self._position_seconds
        else:
            played = time.monotonic() - self._started_at if self._in_real_time else 0.0
            on_screen_now = played - self._frame_seconds
            after_gap = next_due(self._position_seconds, gap_seconds)
            if not self._advance_past(max(self._position_seconds, on_screen_now, after_gap)):
                return None
        whole, image = self._capture.retrieve()
        if not whole:
            return None
        captured_at = self._started_at + self._position_seconds
        if self._in_real_time:
            time.sleep(max(0.0, captured_at - time.monotonic()))
        return Frame(cast(Image, image), captured_at)

    def close(self) -> None:
        self._capture.release()

    def _advance_past(self, seconds: float) -> bool:
        while self._position_seconds <= seconds:
            if not self._capture.grab():
                return False
            # A phone varies its rate, so its stamps count. A bare stream has none.
            stamp = self._capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
            unstamped = self._position_seconds + self._frame_seconds
            self._position_seconds = stamp if stamp > self._position_seconds else unstamped
        return True
