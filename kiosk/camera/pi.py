"""The Raspberry Pi camera, through picamera2."""

import errno
import os
import time
from queue import SimpleQueue
from typing import Any, cast

import cv2

from kiosk.camera.exposure import Limits
from kiosk.camera.frame import CameraError, Image
from kiosk.camera.live import FIRST_FRAME_SECONDS
from kiosk.config import CameraConfig

CHECK_THE_CABLE = "check that its ribbon cable is short, undamaged and seated at both ends"
MANUAL_FOCUS = 0  # libcamera's AfModeManual
BUFFERS = 4
# A control travels with the next buffer to be queued, and the sensor takes two frames to obey.
CONTROL_DELAY_FRAMES = 1 + BUFFERS + 2
# A Pi's own cameras give RGB888, which is blue, green, red in memory. Others choose for themselves.
TO_BGR = {
    "RGB888": None,
    "NV12": cv2.COLOR_YUV2BGR_NV12,
    "YUYV": cv2.COLOR_YUV2BGR_YUYV,
    "MJPEG": cv2.COLOR_RGB2BGR,
}


def open_picamera2() -> Any:
    try:
        from picamera2 import Picamera2
    except (ImportError, ValueError) as error:  # ValueError: a part built for another NumPy
        remedy = "run deploy/install.sh, or set camera.source to a USB camera"
        raise CameraError("missing", f"picamera2 cannot be loaded ({error})", remedy) from error
    if not Picamera2.global_camera_info():
        remedy = f"{CHECK_THE_CABLE}, and that this user is in the group video"
        raise CameraError("missing", "the camera picamera2 is missing", remedy)
    try:
        return Picamera2()
    except RuntimeError as error:
        reason = str(error.__cause__ or error)
        if os.strerror(errno.EBUSY) not in reason:
            cause = f"cannot open the camera picamera2 ({reason})"
            raise CameraError("unusable", cause, "see whether `rpicam-hello` can") from error
        remedy = "stop the program that `sudo fuser -v /dev/media*` names"
        raise CameraError("busy", "the camera picamera2 is in use", remedy) from error


def full_view_size(sensor_size: tuple[int, int], frame_height: int) -> tuple[int, int]:
    """The sensor mode to ask for: all its pixels, binned two by two if that leaves enough rows.

    Left alone, picamera2 takes the mode nearest to the frame's size, which may be a crop.
    """
    width, height = sensor_size
    return (width // 2, height // 2) if height // 2 >= frame_height else sensor_size


def describe_mode(camera: Any) -> str:
    sensor = camera.camera_configuration()["sensor"]
    if not sensor or "ScalerCrop" not in camera.camera_controls:  # not one of a Pi's own cameras
        return "no sensor modes"
    *_, seen_height = camera.camera_controls["ScalerCrop"][1]
    share = seen_height / camera.sensor_resolution[1]
    view = "the full view" if share >= 1 else f"{share:.0%} of the view's height"
    width, height = sensor["output_size"]
    return f"{camera.camera_properties['Model']} in sensor mode {width}x{height}, {view}"


class PiControls:
    """Changes wait for the camera's thread: picamera2 can lose a control that another one sets."""

    def __init__(self, camera: Any, frame_seconds: float) -> None:
        self._camera = camera
        self._frame_seconds = frame_seconds
        self._changes: SimpleQueue[dict[str, Any]] = SimpleQueue()
        self.metadata: dict[str, Any] = {}  # of the newest frame
        ranges = camera.camera_controls
        self.limits = Limits(
            shortest_seconds=max(ranges["ExposureTime"][0], 1) / 1e6,
            longest_seconds=frame_seconds,
            most_gain=ranges["AnalogueGain"][1],
        )

    def exposure(self) -> float:
        return self.metadata.get("ExposureTime", 0) / 1e6 * self.metadata.get("AnalogueGain", 1)

    def set_exposure(self, seconds: float, gain: float) -> float:
        self._changes.put({"ExposureTime": round(seconds * 1e6), "AnalogueGain": gain})
        return time.monotonic() + CONTROL_DELAY_FRAMES * self._frame_seconds

    def hold_white_balance(self, hold: bool) -> None:
        if "AwbEnable" in self._camera.camera_controls:  # a monochrome sensor has none
            self._changes.put({"AwbEnable": not hold})

    def send_changes(self) -> None:
        while not self._changes.empty():
            self._camera.set_controls(self._changes.get())


class PiCamera:
    name = "picamera2"
    remedy = CHECK_THE_CABLE

    def __init__(self, config: CameraConfig) -> None:
        camera = self._camera = open_picamera2()
        self._request: Any = None
        frame_microseconds = round(1e6 / config.frames_per_second)
        wishes = {
            "FrameDurationLimits": (frame_microseconds, frame_microseconds),
            # Autofocus would rest on the background, and hunt while the hand is shown.
            "AfMode": MANUAL_FOCUS,
            "LensPosition": 1 / config.focus_metres,
        }
        try:
            camera.configure(
                camera.create_video_configuration(
                    {"format": "RGB888", "size": (config.width, config.height)},
                    sensor={"output_size": full_view_size(camera.sensor_resolution, config.height)},
                    controls={key: wishes[key] for key in wishes.keys() & camera.camera_controls},
                    buffer_count=BUFFERS,
                    queue=False,
                )
            )
            self._to_bgr = TO_BGR[camera.camera_configuration()["main"]["format"]]
            camera.start()
        except (RuntimeError, KeyError) as error:
            camera.close()
            cause = f"the camera picamera2 does not start ({error})"
            remedy = f"check camera.width and camera.height, and {CHECK_THE_CABLE}"
            raise CameraError("unusable", cause, remedy) from error
        self.mode = describe_mode(camera)
        self.controls: PiControls | None = None
        ranges = camera.camera_controls
        if config.expose_for_hand and {"ExposureTime", "AnalogueGain"} <= ranges.keys():
            # A mode may be slower than the configuration asks.
            fastest = ranges.get("FrameDurationLimits", [0])[0]
            self.controls = PiControls(camera, max(frame_microseconds, fastest) / 1e6)

    def grab(self) -> float:
        if self.controls:
            self.controls.send_changes()
        self._release_request()
        try:
            self._request = self._camera.capture_request(wait=FIRST_FRAME_SECONDS)
        except TimeoutError as error:
            self._camera.cancel_all_and_flush()
            raise CameraError("hung", "the camera picamera2 timed out", self.remedy) from error
        metadata = self._request.get_metadata()
        if self.controls:
            self.controls.metadata = metadata
        return metadata.get("SensorTimestamp", 0) / 1e9

    def convert(self) -> Image:
        image = self._request.make_array("main")
        return image if self._to_bgr is None else cast(Image, cv2.cvtColor(image, self._to_bgr))

    def close(self) -> None:
        self._release_request()
        self._camera.close()

    def _release_request(self) -> None:
        if self._request:
            self._request.release()
            self._request = None
