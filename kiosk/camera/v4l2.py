"""What OpenCV cannot ask of a USB camera on Linux: why it fails, and its controls' ranges."""

import errno
import fcntl
import os
import struct
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from queue import SimpleQueue

from kiosk.camera.exposure import Limits
from kiosk.camera.frame import CameraError

# From linux/videodev2.h and linux/v4l2-controls.h.
VIDIOC_REQBUFS = 0xC0145608
VIDIOC_QUERYCTRL = 0xC0445624
VIDIOC_G_CTRL = 0xC008561B
VIDIOC_S_CTRL = 0xC008561C
QUERY = struct.Struct("I36x4iI8x")  # id; minimum, maximum, step and default; flags
CONTROL = struct.Struct("Ii")  # id, value
DISABLED = 1
AUTO_WHITE_BALANCE = 0x0098090C
AUTOGAIN = 0x00980912
GAIN = 0x00980913
WHITE_BALANCE_TEMPERATURE = 0x0098091A
EXPOSURE_AUTO = 0x009A0901
EXPOSURE_ABSOLUTE = 0x009A0902
EXPOSURE_MANUAL = 1
EXPOSURE_UNIT_SECONDS = 1e-4
AUTOMATIC_CONTROLS = (EXPOSURE_AUTO, AUTOGAIN, AUTO_WHITE_BALANCE)

# A request for no buffers changes nothing, but is checked like any other.
NO_CAPTURE_BUFFERS = struct.pack("5I", 0, 1, 1, 0, 0)
# V4L2 gives gain no unit. The meter corrects this guess by what it then sees.
ASSUMED_MOST_GAIN = 8.0
CONTROL_DELAY_FRAMES = 7  # no camera states it, so this is as long as a Pi camera's


def open_device(device: Path) -> int:
    return os.open(device, os.O_RDWR | os.O_NONBLOCK | os.O_NOCTTY)


def why_not(device: Path) -> CameraError | None:
    """Ask a Linux device what stands in the way, since OpenCV only says that it failed."""
    try:
        descriptor = open_device(device)
        try:
            fcntl.ioctl(descriptor, VIDIOC_REQBUFS, NO_CAPTURE_BUFFERS)
        finally:
            os.close(descriptor)
    except PermissionError:
        remedy = "add this user to the group video"
        return CameraError("forbidden", f"no permission to use the camera {device}", remedy)
    except OSError as error:
        if error.errno == errno.EBUSY:
            remedy = f"stop the program that `sudo fuser -v {device}` names"
            return CameraError("busy", f"the camera {device} is in use", remedy)
        if error.errno in (errno.ENOENT, errno.ENODEV, errno.ENXIO):
            remedy = "plug it in, or set camera.source to a path in /dev/v4l/by-id"
            return CameraError("missing", f"the camera {device} is missing", remedy)
        remedy = "set camera.source to a path in /dev/v4l/by-id that ends in index0"
        return CameraError("unusable", f"{device} is not a device that gives frames", remedy)
    return None


@dataclass(frozen=True)
class Range:
    least: int
    most: int
    default: int


class Device:
    """A camera's controls by number. One that it lacks or refuses is passed over."""

    def __init__(self, path: Path) -> None:
        self._descriptor = open_device(path)

    def range_of(self, control: int) -> Range | None:
        with suppress(OSError):
            answer = self._ask(VIDIOC_QUERYCTRL, QUERY.pack(control, 0, 0, 0, 0, 0))
            _, least, most, _, default, flags = QUERY.unpack(answer)
            if most > least and not flags & DISABLED:
                return Range(least, most, default)
        return None

    def get(self, control: int) -> int | None:
        with suppress(OSError):
            return CONTROL.unpack(self._ask(VIDIOC_G_CTRL, CONTROL.pack(control, 0)))[1]
        return None

    def set(self, control: int, value: int) -> None:
        with suppress(OSError):
            self._ask(VIDIOC_S_CTRL, CONTROL.pack(control, value))

    def close(self) -> None:
        os.close(self._descriptor)

    def _ask(self, request: int, question: bytes) -> bytes:
        return fcntl.ioctl(self._descriptor, request, question)


class UsbControls:
    """Changes wait for the camera's thread, since each is a slow exchange over USB."""

    def __init__(self, device: Device, frame_seconds: float) -> None:
        self._device = device
        self._frame_seconds = frame_seconds
        self._changes: SimpleQueue[tuple[int, int]] = SimpleQueue()
        self._gain = device.range_of(GAIN)
        self._manual = False
        self.limits: Limits | None = None
        if (shutter := device.range_of(EXPOSURE_ABSOLUTE)) and device.range_of(EXPOSURE_AUTO):
            self.limits = Limits(
                shortest_seconds=max(shutter.least, 1) * EXPOSURE_UNIT_SECONDS,
                longest_seconds=min(shutter.most * EXPOSURE_UNIT_SECONDS, frame_seconds),
                most_gain=ASSUMED_MOST_GAIN if self._gain else 1.0,
            )
        self._make_automatic()  # a camera keeps its settings, even those of a killed process

    def exposure(self) -> float:
        seconds = (self._device.get(EXPOSURE_ABSOLUTE) or 0) * EXPOSURE_UNIT_SECONDS
        if (gain := self._gain) and (value := self._device.get(GAIN)) is not None:
            share = (value - gain.least) / (gain.most - gain.least)
            return seconds * (1 + share * (ASSUMED_MOST_GAIN - 1))
        return seconds

    def set_exposure(self, seconds: float, gain: float) -> float:
        if not self._manual:
            self._manual = True
            self._changes.put((EXPOSURE_AUTO, EXPOSURE_MANUAL))
            self._changes.put((AUTOGAIN, 0))
        self._changes.put((EXPOSURE_ABSOLUTE, round(seconds / EXPOSURE_UNIT_SECONDS)))
        if span := self._gain:
            share = (gain - 1) / (ASSUMED_MOST_GAIN - 1)
            self._changes.put((GAIN, round(span.least + share * (span.most - span.least))))
        return time.monotonic() + CONTROL_DELAY_FRAMES * self._frame_seconds

    def hold_white_balance(self, hold: bool) -> None:
        self._changes.put((AUTO_WHITE_BALANCE, int(not hold)))

    def send_changes(self) -> None:
        while not self._changes.empty():
            change = self._changes.get()
            # Some cameras go back to their last manual temperature, and do not stay where they are.
            holds = change == (AUTO_WHITE_BALANCE, 0)
            temperature = self._device.get(WHITE_BALANCE_TEMPERATURE) if holds else None
            self._device.set(*change)
            if temperature:
                self._device.set(WHITE_BALANCE_TEMPERATURE, temperature)

    def close(self) -> None:
        self._make_automatic()
        self._device.close()

    def _make_automatic(self) -> None:
        for control in AUTOMATIC_CONTROLS:
            if span := self._device.range_of(control):
                self._device.set(control, span.default)
