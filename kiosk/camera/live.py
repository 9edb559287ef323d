"""Keep a camera drained on a thread, so that no frame queues, and notice when it fails."""

import math
import threading
import time
from typing import Protocol

import numpy as np

from kiosk.camera.exposure import Controls, Meter
from kiosk.camera.frame import CameraError, Frame, Image, Points, Source, next_due

FIRST_FRAME_SECONDS = 5.0
HUNG_SECONDS = 2.0
REPEATING_SECONDS = 3.0
OLDEST_STAMP_SECONDS = 60.0
# A picture with no more contrast than this is darkness or glare, which has no sensor noise.
FLAT_LEVELS = 16


class Camera(Protocol):
    name: str
    remedy: str  # for a camera that hangs or repeats itself
    mode: str

    @property
    def controls(self) -> Controls | None:
        """None leaves exposure and white balance to the camera."""

    def grab(self) -> float:
        """Wait for the next frame, and return the driver's time for it in seconds."""

    def convert(self) -> Image | None:
        """The frame last grabbed, or None if it is damaged."""

    def close(self) -> None: ...


def capture_time(driver_seconds: float) -> float:
    """Linux stamps frames with the monotonic clock. Other systems count from elsewhere."""
    now = time.monotonic()
    return driver_seconds if now - OLDEST_STAMP_SECONDS < driver_seconds <= now else now


class LiveSource(Source):
    def __init__(self, camera: Camera) -> None:
        self._camera = camera
        self._meter = Meter(camera.controls) if camera.controls else None
        by_hand = camera.controls and camera.controls.limits
        exposure = "exposed for the hand" if by_hand else "the camera sets its own exposure"
        self._mode = f"{camera.mode}; {exposure}"
        self._changed = threading.Condition()
        self._newest: Frame | None = None
        self._failure: Exception | None = None
        self._closing = False
        self._wanted_from = -math.inf
        self._last_read: Frame | None = None
        self._picture_changed_at = -math.inf
        self._thread = threading.Thread(target=self._drain, name="camera", daemon=True)
        self._thread.start()

    def read(self, gap_seconds: float = 0.0) -> Frame:
        last = self._last_read
        patience = HUNG_SECONDS if last else FIRST_FRAME_SECONDS
        with self._changed:
            if last:
                self._wanted_from = next_due(last.captured_at, gap_seconds)
            self._changed.wait_for(lambda: self._failure or self._due(), gap_seconds + patience)
            if self._failure:
                raise self._failure
            frame, self._newest = self._newest, None
            if frame is None:
                cause = f"the camera {self._camera.name} timed out: no frame for {patience:g} s"
                raise CameraError("hung", cause, self._camera.remedy)
            self._wanted_from = next_due(frame.captured_at, gap_seconds)
        self._check_for_change(frame)
        self._last_read = frame
        return frame

    def expose_for(self, frame: Frame, skin: Points | None, hold: bool = False) -> bool:
        return self._meter.expose_for(frame, skin, hold) if self._meter else True

    def close(self) -> None:
        self._closing = True
        self._thread.join(timeout=1)  # a hung driver is left to the end of the process

    def _due(self) -> bool:
        return self._newest is not None and self._newest.captured_at >= self._wanted_from

    def _check_for_change(self, frame: Frame) -> None:
        rows = frame.image[::16]
        same = self._last_read and np.array_equal(rows, self._last_read.image[::16])
        if not same or np.ptp(rows) <= FLAT_LEVELS:
            self._picture_changed_at = frame.captured_at
        elif frame.captured_at - self._picture_changed_at >= REPEATING_SECONDS:
            cause = f"the camera {self._camera.name} repeats one frame"
            raise CameraError("repeating", cause, self._camera.remedy)

    def _drain(self) -> None:
        try:
            while not self._closing:
                captured_at = capture_time(self._camera.grab())
                image = self._camera.convert() if captured_at >= self._wanted_from else None
                if image is not None:
                    with self._changed:
                        self._newest = Frame(image, captured_at, self._mode)
                        self._changed.notify()
        except Exception as error:
            with self._changed:
                self._failure = error
                self._changed.notify()
        finally:
            self._camera.close()
