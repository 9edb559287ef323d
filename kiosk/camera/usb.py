"""A USB camera, through OpenCV."""

import sys
from pathlib import Path
from typing import cast

import cv2

from kiosk.camera.frame import CameraError, Image
from kiosk.config import CameraConfig

if sys.platform == "linux":
    from kiosk.camera import v4l2


def linux_device(source: str) -> Path:
    return Path(f"/dev/video{source}" if source.isdigit() else source)


def open_capture(source: str) -> cv2.VideoCapture:
    if sys.platform == "linux":
        device = linux_device(source)
        if error := v4l2.why_not(device):
            raise error
        return cv2.VideoCapture(str(device), cv2.CAP_V4L2)
    return cv2.VideoCapture(int(source) if source.isdigit() else source)


class UsbCamera:
    remedy = "check its cable and the power supply, or try another USB port"

    def __init__(self, config: CameraConfig) -> None:
        self.name = config.source
        self._capture = open_capture(config.source)
        if not self._capture.isOpened():
            remedy = "check that it is plugged in, is not in use, and that this program may use it"
            raise CameraError("unusable", f"cannot open the camera {self.name}", remedy)
        # USB 2 carries this many pixels at a full rate only when they are compressed.
        # A camera that lacks a setting takes the nearest that it has.
        self._capture.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))
        self._capture.set(cv2.CAP_PROP_FRAME_WIDTH, config.width)
        self._capture.set(cv2.CAP_PROP_FRAME_HEIGHT, config.height)
        self._capture.set(cv2.CAP_PROP_FPS, config.frames_per_second)
        rate = self._capture.get(cv2.CAP_PROP_FPS)
        rate = rate if rate > 0 else config.frames_per_second
        self.mode = f"{rate:.0f} frames a second"
        self.controls: v4l2.UsbControls | None = None
        if config.expose_for_hand and sys.platform == "linux":
            try:
                device = v4l2.Device(linux_device(config.source))
            except OSError as error:
                self._capture.release()
                raise self._unplugged() from error
            self.controls = v4l2.UsbControls(device, 1 / rate)

    def grab(self) -> float:
        if self.controls:
            self.controls.send_changes()
        if not self._capture.grab():
            raise self._unplugged()
        return self._capture.get(cv2.CAP_PROP_POS_MSEC) / 1000

    def convert(self) -> Image | None:
        try:
            whole, image = self._capture.retrieve()
        except cv2.error:  # cheap cameras now and then send an empty JPEG
            return None
        return cast(Image, image) if whole else None

    def close(self) -> None:
        if self.controls:
            self.controls.close()
        self._capture.release()

    def _unplugged(self) -> CameraError:
        cause = f"the camera {self.name} was unplugged, or has stopped"
        return CameraError("unplugged", cause, self.remedy)
