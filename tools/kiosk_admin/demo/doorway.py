"""A real door whose camera sees drawn hands: `python -m kiosk_admin.demo.doorway CONFIG`.

The camera shows an empty room until a seed is written to CUE_FILE, beside the configuration.
"""

import os
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np

from kiosk.camera.frame import Frame, Source
from kiosk.door.daemon import run_door
from kiosk.ipc.handover import take_over
from kiosk.recogniser.link import DoorLink
from kiosk.recogniser.loop import Recogniser
from kiosk_admin.demo.synthetic import FRAMES_PER_SECOND, draw_room, walk_up_frames
from kiosk_admin.demo.synthetic.scenes import VIDEO_SIZE

CUE_FILE = "cue"
IDLE_GAP_SECONDS = 0.25


class DrawnCamera(Source):
    """It skips no frame of a walk-up, so on a busy computer the hand only moves more slowly."""

    def __init__(self, cue: Path) -> None:
        self._cue = cue
        self._walk_up: Iterator[np.ndarray] = iter(())
        self._read_at = 0.0

    def read(self, gap_seconds: float = 0.0) -> Frame:
        image, gap = next(self._walk_up, None), 1 / FRAMES_PER_SECOND
        if image is None:
            image, gap = draw_room(VIDEO_SIZE), IDLE_GAP_SECONDS
            with suppress(FileNotFoundError):
                self._walk_up = walk_up_frames(int(self._cue.read_text()))
                self._cue.unlink()
        time.sleep(max(0.0, self._read_at + gap - time.monotonic()))
        self._read_at = time.monotonic()
        return Frame(image, self._read_at)

    def close(self) -> None:
        """There is no device to release."""


def _recognise(config_path: Path) -> None:
    link, camera = DoorLink.on_stdio(), DrawnCamera(config_path.with_name(CUE_FILE))
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Recogniser(take_over(config_path), link, lambda _: camera).run()
    os._exit(0)  # as the real recogniser does


if __name__ == "__main__":
    if sys.argv[2:] == ["recogniser"]:
        _recognise(Path(sys.argv[1]))
    run_door(Path(sys.argv[1]), [sys.executable, "-Pm", __spec__.name, sys.argv[1], "recogniser"])
