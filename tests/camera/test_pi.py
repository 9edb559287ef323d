"""The Pi camera's driver on picamera2's own code, over a stand-in for libcamera."""

from contextlib import closing

import numpy as np
import pytest

from kiosk.camera.exposure import Meter
from kiosk.camera.frame import Frame
from kiosk.camera.pi import PiCamera, describe_mode
from kiosk.config import BoardConfig, CameraConfig, Config
from kiosk.diagnostics.camera.probe import check_camera
from tests.camera.libcamera_stand_in import picamera2_on

pytestmark = pytest.mark.skipif("sys.platform != 'linux'", reason="picamera2 is for Linux")


def pi_camera(**settings):
    return closing(PiCamera(CameraConfig(source="picamera2", **settings)))


def test_left_alone_picamera2_crops_the_view_of_a_camera_module_3():
    with picamera2_on("imx708") as pi, pi.Picamera2() as camera:
        camera.configure(camera.create_video_configuration({"size": (1280, 960)}))
        assert describe_mode(camera) == "imx708 in sensor mode 1536x864, 67% of the view's height"


@pytest.mark.parametrize(
    ("model", "size"), [("imx219", "1640x1232"), ("imx708", "2304x1296"), ("imx477", "2028x1520")]
)
def test_each_camera_gets_its_full_view_at_the_full_rate(model, size):
    with picamera2_on(model) as pi:
        for width, height in [(640, 480), (1280, 720), (1280, 960), (1920, 1080)]:
            with pi_camera(width=width, height=height) as camera:
                assert camera.mode == f"{model} in sensor mode {size}, the full view"
            _, _, rate, seen = pi.sensor.mode
            assert rate >= 30
            assert seen[:2] == (0, 0)


def test_a_frame_taller_than_the_binned_mode_gets_every_row():
    with picamera2_on("imx708"), pi_camera(width=2560, height=1440) as camera:
        assert camera.mode == "imx708 in sensor mode 4608x2592, the full view"


def test_the_cameras_long_shutter_becomes_a_short_one_and_white_balance_is_held():
    with picamera2_on("imx708") as pi, pi_camera() as camera:
        camera.grab()
        meter, well_lit = Meter(camera.controls), np.full((96, 128, 3), 125, np.uint8)
        for seconds, hold in enumerate([False, True, False]):
            meter.expose_for(Frame(well_lit, 1e12 + seconds), None, hold)
            camera.grab()
    assert pi.sent[1:] == [
        {"ExposureTime": 10_000, "AnalogueGain": pytest.approx(6)},
        {"AwbEnable": False},
        {"AwbEnable": True},
    ]


def test_exposure_can_be_left_to_the_camera():
    with picamera2_on("imx708"), pi_camera(expose_for_hand=False) as camera:
        assert camera.controls is None


@pytest.mark.slow
def test_doctor_shows_the_mode_and_judges_a_picture_exposed_as_the_door_would(tmp_path):
    config = Config(tmp_path, CameraConfig("picamera2"), BoardConfig("simulated"))
    with picamera2_on("imx708") as pi:
        findings = {finding.part: finding.text for finding in check_camera(config)}
    assert findings["camera mode"] == (
        "imx708 in sensor mode 2304x1296, the full view; exposed for the hand"
    )
    assert any(controls.get("ExposureTime") == 10_000 for controls in pi.sent)
