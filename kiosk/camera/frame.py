"""What every source of frames gives, and how it fails."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray

from kiosk.errors import KioskError

Image = NDArray[np.uint8]
type Points = NDArray[np.floating]  # (n, 2): x and y in a frame's pixels
Fault = Literal["missing", "busy", "forbidden", "unusable", "unplugged", "hung", "repeating"]
# Frames come on the camera's own beat, so one that is this early still counts as due.
EARLY_SECONDS = 0.01


@dataclass(frozen=True)
class Frame:
    image: Image  # BGR
    captured_at: float  # time.monotonic()
    mode: str = ""  # how a camera is set up, in words for a technician


def next_due(captured_at: float, gap_seconds: float) -> float:
    """The time from which a frame is wanted again."""
    return captured_at + gap_seconds - EARLY_SECONDS


class CameraError(KioskError):
    """Reopening a camera in the process where it failed can hang, so start a new process."""

    def __init__(self, fault: Fault, cause: str, remedy: str) -> None:
        super().__init__(cause, remedy)
        self.fault = fault


class Source(ABC):
    @abstractmethod
    def read(self, gap_seconds: float = 0.0) -> Frame | None:
        """Wait for the newest frame captured about `gap_seconds` or more after the last one read.

        Frames in the gap are not converted, which saves CPU. None is the end of a video file.
        """

    def expose_for(self, frame: Frame, skin: Points | None, hold: bool = False) -> bool:
        """Set the exposure by the points of `frame` that lie on the hand, or None with no hand.

        Call it for every frame read. With `hold`, the hand is exposed first, and exposure and
        white balance then stay still until a call without it. Returns whether the exposure has
        settled, which a source that has no control of it always has.
        """
        return True

    @abstractmethod
    def close(self) -> None: ...

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
