"""A sensor behind as much of libcamera as picamera2 needs to open and configure a camera."""

import importlib.util
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass
from types import SimpleNamespace
from unittest.mock import MagicMock

import numpy as np
import pytest

from tests.support.programs import missing

# As `rpicam-hello --list-cameras` prints them: bits, size, frames a second, and the part seen.
SENSORS = {
    "imx219": [  # Camera Module 2
        (bits, *mode)
        for bits in (10, 8)
        for mode in [
            ((640, 480), 206, (1000, 752, 1280, 960)),
            ((1640, 1232), 41, (0, 0, 3280, 2464)),
            ((1920, 1080), 47, (680, 692, 1920, 1080)),
            ((3280, 2464), 21, (0, 0, 3280, 2464)),
        ]
    ],
    "imx708": [  # Camera Module 3
        (10, (1536, 864), 120, (768, 432, 3072, 1728)),
        (10, (2304, 1296), 56, (0, 0, 4608, 2592)),
        (10, (4608, 2592), 14, (0, 0, 4608, 2592)),
    ],
    "imx477": [  # the HQ camera
        (10, (1332, 990), 120, (696, 528, 2664, 1980)),
        (12, (2028, 1080), 50, (0, 440, 4056, 2160)),
        (12, (2028, 1520), 40, (0, 0, 4056, 3040)),
        (12, (4056, 3040), 10, (0, 0, 4056, 3040)),
    ],
}
# picamera2 imports these for displays, encoders and raw files.
UNUSED = "av jsonschema kms libarchive piexif pidng pidng.camdefs pidng.core prctl simplejpeg"


@dataclass
class Size:
    width: int
    height: int


@dataclass
class Rectangle:
    x: int
    y: int
    width: int
    height: int


class Transform:
    def __init__(self, other=None, **flips):
        vars(self).update(
            vars(other) if other else {"hflip": 0, "vflip": 0, "transpose": 0} | flips
        )

    def __str__(self):
        return str(vars(self))


@dataclass(frozen=True)
class Id:
    name: str


class ColorSpace:
    YcbcrEncoding = Range = MagicMock()
    primaries = transferFunction = None

    def __init__(self, _other=None):
        pass

    def __str__(self):
        return "a colour space"

    Sycc = Smpte170m = Rec709 = Raw = classmethod(lambda cls: cls())


class Camera:
    """Takes the sensor mode that it is given, and then reports that mode's limits."""

    id = "/base/camera"

    def __init__(self, model):
        self.modes = SENSORS[model]
        self.mode = self.modes[0]
        self.properties = {Id("Model"): model, Id("ColorFilterArrangement"): 0}
        self.acquire = self.release = lambda: None

    @property
    def controls(self):
        _, _, rate, seen = self.mode
        ranges = {
            "ExposureTime": (26, 10**8),
            "AnalogueGain": (1.0, 16.0),
            "AwbEnable": (False, True),
            "FrameDurationLimits": (10**6 // rate, 10**8),
            "ScalerCrop": (Rectangle(0, 0, 64, 64), Rectangle(*seen)),
        }
        return {
            Id(name): SimpleNamespace(min=least, max=most, default=least)
            for name, (least, most) in ranges.items()
        }

    def generate_configuration(self, roles):
        sizes = {}
        for bits, size, _, _ in self.modes:
            sizes.setdefault(f"SRGGB{bits}", []).append(Size(*size))
        formats = SimpleNamespace(pixel_formats=list(sizes), sizes=sizes.get)
        streams = [MagicMock(formats=formats) for _ in roles]
        return MagicMock(at=streams.__getitem__)

    def configure(self, configuration):
        sensor = configuration.sensor_config
        wanted = sensor.bit_depth, sensor.output_size.to_tuple()
        (self.mode,) = (mode for mode in self.modes if mode[:2] == wanted)


def libcamera_with(camera):
    libcamera = MagicMock(
        Size=Size,
        Rectangle=Rectangle,
        Transform=Transform,
        ColorSpace=ColorSpace,
        PixelFormat=str,
        SensorConfiguration=SimpleNamespace,
        _libcamera=SimpleNamespace(ColorSpace=ColorSpace, Transform=Transform),
    )
    libcamera.CameraManager.singleton().cameras = [camera]
    return libcamera


@contextmanager
def picamera2_on(model):
    """picamera2's real class, up to streaming. `sent` collects the controls for each frame."""
    if not importlib.util.find_spec("picamera2"):
        missing("picamera2, from the dependency group camera-tests,")
    camera, sent = Camera(model), []
    metadata = {"ExposureTime": 30_000, "AnalogueGain": 2.0}

    def capture_request(self, wait):
        sent.append(self.controls.make_dict())
        self.controls = type(self.controls)(self)
        time.sleep(1 / 30)
        noise = np.random.default_rng(len(sent)).integers(256, size=(96, 128, 3), dtype=np.uint8)
        return MagicMock(get_metadata=lambda: metadata, make_array=lambda _: noise)

    with pytest.MonkeyPatch.context() as patch:
        for name in [*UNUSED.split(), "pykms", "tqdm"]:
            patch.setitem(sys.modules, name, MagicMock())
        patch.setitem(sys.modules, "videodev2", MagicMock(__all__=[]))
        patch.setitem(sys.modules, "libcamera", libcamera_with(camera))
        try:
            module = importlib.import_module("picamera2.picamera2")
            module.DmaAllocator = MagicMock
            module.CameraManager.add = module.CameraManager.cleanup = lambda *_: None
            module.Picamera2.start = lambda _: None
            module.Picamera2.capture_request = capture_request
            yield SimpleNamespace(Picamera2=module.Picamera2, sensor=camera, sent=sent)
        finally:
            for name in [name for name in sys.modules if name.split(".")[0] == "picamera2"]:
                del sys.modules[name]
