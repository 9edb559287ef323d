"""A USB camera's controls, against a stand-in that answers ioctls as the kernel's uvcvideo does."""

import errno
import struct
from contextlib import closing
from pathlib import Path

import pytest

from kiosk.camera import v4l2
from kiosk.camera.v4l2 import (
    AUTO_WHITE_BALANCE,
    EXPOSURE_ABSOLUTE,
    EXPOSURE_AUTO,
    GAIN,
    WHITE_BALANCE_TEMPERATURE,
)

# Least, most and default.
WEBCAM = {
    EXPOSURE_AUTO: (0, 3, 3),
    EXPOSURE_ABSOLUTE: (3, 2047, 250),
    GAIN: (0, 255, 0),
    AUTO_WHITE_BALANCE: (0, 1, 1),
    WHITE_BALANCE_TEMPERATURE: (2000, 6500, 4000),
}
MANUAL_WHEN = {
    EXPOSURE_ABSOLUTE: (EXPOSURE_AUTO, 1),
    WHITE_BALANCE_TEMPERATURE: (AUTO_WHITE_BALANCE, 0),
}


class Webcam(v4l2.Device):
    def __init__(self, without=()):
        super().__init__(Path("/dev/null"))
        self.ranges = {key: span for key, span in WEBCAM.items() if key not in without}
        self.values = {key: span[2] for key, span in self.ranges.items()}

    def _ask(self, request, question):
        control, value = struct.unpack_from("Ii", question)
        assert len(question) == request >> 16 & 0x3FFF
        if control not in self.ranges:
            raise OSError(errno.EINVAL, "no such control")
        least, most, default = self.ranges[control]
        if request == v4l2.VIDIOC_QUERYCTRL:
            return struct.pack("II32s4i3I", control, 1, b"name", least, most, 1, default, 0, 0, 0)
        if request == v4l2.VIDIOC_S_CTRL:
            master, manual = MANUAL_WHEN.get(control, (None, None))
            if self.values.get(master) != manual:
                raise OSError(errno.EACCES, "the camera is setting it")
            self.values[control] = min(max(value, least), most)
            if (control, value) == (AUTO_WHITE_BALANCE, 0):
                self.values[WHITE_BALANCE_TEMPERATURE] = 4000
        return struct.pack("Ii", control, self.values[control])


def controls_of(webcam):
    return closing(v4l2.UsbControls(webcam, 1 / 30))


def test_shutter_and_gain_are_set_by_hand_and_given_back_at_the_end():
    webcam = Webcam()
    with controls_of(webcam) as controls:
        controls.set_exposure(*controls.limits.split(0.08))
        controls.send_changes()
        assert (webcam.values[EXPOSURE_ABSOLUTE], webcam.values[GAIN]) == (100, 255)
        assert controls.exposure() == pytest.approx(0.08)
    assert webcam.values[EXPOSURE_AUTO] == 3


def test_white_balance_is_held_where_it_was():
    webcam = Webcam()
    with controls_of(webcam) as controls:
        webcam.values[WHITE_BALANCE_TEMPERATURE] = 2800
        controls.hold_white_balance(True)
        controls.send_changes()
        assert webcam.values[AUTO_WHITE_BALANCE] == 0
        assert webcam.values[WHITE_BALANCE_TEMPERATURE] == 2800


def test_a_camera_that_a_killed_process_left_on_manual_is_made_automatic():
    webcam = Webcam()
    webcam.values |= {EXPOSURE_AUTO: 1, AUTO_WHITE_BALANCE: 0}
    with controls_of(webcam):
        assert (webcam.values[EXPOSURE_AUTO], webcam.values[AUTO_WHITE_BALANCE]) == (3, 1)


def test_a_camera_with_no_gain_gets_a_longer_shutter():
    with controls_of(Webcam(without=[GAIN])) as controls:
        assert controls.limits.split(0.02) == (0.02, 1)


def test_a_camera_with_no_controls_is_left_alone():
    with controls_of(Webcam(without=WEBCAM)) as controls:
        controls.hold_white_balance(True)
        controls.send_changes()
        assert controls.limits is None
