"""A recording's file: a line with its version, then its setup and each shot as a line of JSON."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, cast

import cv2
import msgspec
import numpy as np

from kiosk.camera.frame import Frame, Image
from kiosk.errors import KioskError
from kiosk.ipc.messages import encode_line
from kiosk.recogniser.recording import MOST_BYTES, MOST_SHOTS, Recording, Setup, Shot

MAGIC = b"hand-kiosk recording "
VERSION = 1
LONGEST_LINE_BYTES = 32 * 2**20
LONGEST_SIDE = 4096
JPEG_START = b"\xff\xd8\xff"
RECORD_AGAIN = "copy it again, or make another with `kiosk record`"


def write_recording(file: BinaryIO, recording: Recording) -> None:
    file.write(MAGIC + b"%d %d\n" % (VERSION, len(recording.shots)))
    file.writelines(map(encode_line, (recording.setup, *recording.shots)))


def is_recording(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(MAGIC)) == MAGIC


def read_recording(path: Path) -> Recording:
    with path.open("rb") as file:
        version, _, count = file.readline(64).removeprefix(MAGIC).partition(b" ")
        try:
            if int(version) > VERSION:
                raise KioskError(f"{path} was recorded by a newer release", "upgrade this one")
            if not 0 < int(count) <= MOST_SHOTS or path.stat().st_size > 2 * MOST_BYTES:
                raise ValueError("it is empty, or larger than any attempt")
            setup = msgspec.json.decode(file.readline(LONGEST_LINE_BYTES), type=Setup)
            lines = (file.readline(LONGEST_LINE_BYTES) for _ in range(int(count)))
            return Recording(setup, [msgspec.json.decode(line, type=Shot) for line in lines])
        except (ValueError, RecursionError, msgspec.DecodeError) as error:
            raise KioskError(f"the recording {path} is damaged ({error})", RECORD_AGAIN) from error


def frames_of(recording: Recording) -> Iterator[tuple[Frame, Shot]]:
    shape, last_at = None, -math.inf
    for number, shot in enumerate(recording.shots, 1):
        image = _decode(shot.jpeg)
        if image is None or shape not in (None, image.shape) or shot.captured_at < last_at:
            raise KioskError(f"frame {number} of the recording is damaged", RECORD_AGAIN)
        shape, last_at = image.shape, shot.captured_at
        yield Frame(image, shot.captured_at, recording.setup.camera_mode), shot


def _decode(jpeg: bytes) -> Image | None:
    """A small file can claim a huge picture, so its size is learnt at an eighth of the scale."""
    data = np.frombuffer(jpeg, np.uint8)
    if not jpeg.startswith(JPEG_START):
        return None
    try:
        small = cv2.imdecode(data, cv2.IMREAD_REDUCED_GRAYSCALE_8)
    except cv2.error:
        return None
    if small is None or not 8 <= min(small.shape) <= max(small.shape) <= LONGEST_SIDE / 8:
        return None
    return cast(Image | None, cv2.imdecode(data, cv2.IMREAD_COLOR))
