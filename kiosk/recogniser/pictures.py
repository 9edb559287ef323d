"""Ask a running door what its camera sees. This client loads no arrays and no models."""

from collections.abc import Generator
from itertools import count
from typing import Any

import msgspec

from kiosk.config import Config
from kiosk.control import sockets
from kiosk.errors import KioskError
from kiosk.ipc.messages import Hint, Message, encode_line

SILENCE_SECONDS = 10.0


class AskPicture(Message, frozen=True):
    full: bool  # the whole frame, fit for enrolment; otherwise a small preview


class AskShots(Message, frozen=True):
    """For every frame from now on. See `kiosk.recogniser.recording`."""


class Picture(Message, frozen=True):
    jpeg: bytes
    width: int  # of the camera's frame, in whose pixels the landmarks are
    height: int
    captured_at: float
    landmarks: list[tuple[float, float]] | None
    hint: Hint
    brightness: float  # of the hand, or of the frame when there is none
    sharpness: float
    problem: str | None  # why this hand cannot be matched
    detail: str
    mode: str = ""  # how the camera is set up


class NoPictures(KioskError):
    """The door is stopped, has no camera, or does not show this user its pictures."""


def watch_pictures(config: Config, full: bool = False) -> Generator[Picture]:
    """Each step waits for a new frame, so a slow reader skips frames and delays nobody."""
    return ask_pictures(config, AskPicture(full), Picture)


def ask_pictures(config: Config, request: AskPicture | AskShots, answer: Any) -> Generator[Any]:
    """The answers, of that type. A picture is asked for each time, and shots only once."""
    path = config.socket_path("pictures")
    try:
        with sockets.connect(path, SILENCE_SECONDS) as server, server.makefile("rb") as lines:
            for number in count():
                if number == 0 or isinstance(request, AskPicture):
                    server.sendall(encode_line(request))
                if not (line := lines.readline()).endswith(b"\n"):
                    raise ConnectionResetError("the connection was closed")
                yield msgspec.json.decode(line, type=answer)
    except PermissionError as error:
        raise NoPictures(
            f"you may not open {path}: use sudo, or join the door's pictures_group"
        ) from error
    except (OSError, msgspec.DecodeError) as error:
        raise NoPictures(
            f"no pictures from the door ({error}): `kiosk doctor` checks the daemon and its camera"
        ) from error
