import threading
import time

import numpy as np

from kiosk.camera.frame import CameraError
from kiosk.camera.live import LiveSource, capture_time
from tests.support.programs import wait_for


def noise(seed):
    return np.random.default_rng(seed).integers(256, size=(48, 64, 3), dtype=np.uint8)


class Camera:
    """Gives `picture(n)` as its nth frame, about a hundred times a second."""

    name = "under test"
    remedy = "check the cable"
    mode = "100 frames a second"
    controls = None

    def __init__(self, picture=noise):
        self.picture = picture
        self.grabbed = self.converted = 0
        self.closed = False

    def grab(self):
        time.sleep(0.01)
        self.grabbed += 1
        return time.monotonic()

    def convert(self):
        self.converted += 1
        return self.picture(self.grabbed)

    def close(self):
        self.closed = True


def read_until_fault(source, seconds=20):
    deadline = time.monotonic() + seconds
    try:
        while time.monotonic() < deadline:
            source.read()
    except CameraError as error:
        return error


def test_a_slow_reader_gets_the_newest_frame_and_never_one_twice():
    camera = Camera(lambda number: np.full((2, 2, 3), number))
    with LiveSource(camera) as source:
        source.read()
        wait_for(lambda: camera.grabbed > 20)
        newest, following = (source.read().image[0, 0, 0] for _ in range(2))
    assert 20 <= newest < following
    wait_for(lambda: camera.closed)


def test_frames_that_fall_in_the_gap_are_not_converted():
    camera = Camera()
    with LiveSource(camera) as source:
        times = [source.read(gap_seconds=0.2).captured_at for _ in range(6)]
    assert min(np.diff(times)) > 0.18
    assert camera.converted < camera.grabbed / 2


def test_a_damaged_frame_is_passed_over():
    with LiveSource(Camera(lambda number: None if number % 2 else noise(number))) as source:
        assert [source.read().image.shape for _ in range(3)] == [(48, 64, 3)] * 3


def test_a_hung_camera_is_noticed_and_does_not_hang_the_reader():
    working = threading.Event()
    working.set()
    with LiveSource(Camera(lambda number: working.wait() and noise(number))) as source:
        source.read()
        working.clear()
        error = read_until_fault(source)
    working.set()
    assert (error.fault, error.remedy) == ("hung", "check the cable")


def test_a_failure_in_the_driver_reaches_the_reader():
    def unplugged(_):
        raise CameraError("unplugged", "it was unplugged", "plug it in")

    with LiveSource(Camera(unplugged)) as source:
        assert str(read_until_fault(source)) == "it was unplugged; plug it in"


def test_a_camera_that_repeats_one_frame_is_a_fault():
    with LiveSource(Camera(lambda _: noise(0))) as source:
        assert read_until_fault(source).fault == "repeating"


def test_a_camera_in_the_dark_is_no_fault():
    with LiveSource(Camera(lambda _: np.zeros((48, 64, 3), np.uint8))) as source:
        assert read_until_fault(source, seconds=3.5) is None


def test_a_drivers_stamp_counts_only_if_it_is_on_the_monotonic_clock():
    before = time.monotonic()
    assert capture_time(before - 0.05) == before - 0.05
    for stamp in (0.0, time.time()):
        assert before <= capture_time(stamp) <= time.monotonic()
