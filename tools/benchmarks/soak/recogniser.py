"""The real recogniser, shown an owner and a stranger in turn as fast as it can look."""

import sys
import time
from copy import replace
from pathlib import Path

import cv2

from kiosk.camera.frame import Frame, Source
from kiosk.config import load_config
from kiosk.ipc.messages import FromRecogniser, Verdict
from kiosk.recogniser.link import DoorLink
from kiosk.recogniser.loop import Recogniser
from kiosk_admin.demo.synthetic import FRAMES_PER_SECOND, walk_up_frames

OWNER, STRANGER = 1, 99


class HurriedCamera(Source):
    """Its clock is the film's, so a walk-up of five seconds takes only its CPU time."""

    def __init__(self, walk_ups: int) -> None:
        self._film = [*walk_up_frames(OWNER), *walk_up_frames(STRANGER)]
        self._end = len(self._film) * walk_ups // 2
        self._place = 0

    def read(self, gap_seconds: float = 0.0) -> Frame | None:
        self._place += max(round(gap_seconds * FRAMES_PER_SECOND), 1)
        if self._place >= self._end:
            return None
        image = self._film[self._place % len(self._film)]
        return Frame(image.copy(), self._place / FRAMES_PER_SECOND)  # a frame that is kept shows

    def close(self) -> None:
        self._film.clear()


class RestampingLink(DoorLink):
    """The door refuses a verdict that is not fresh by its own clock."""

    def send(self, *messages: FromRecogniser) -> None:
        now = time.monotonic()
        super().send(
            *(replace(m, captured_at=now) if isinstance(m, Verdict) else m for m in messages)
        )


if __name__ == "__main__":
    cv2.setNumThreads(1)
    config, link = load_config(Path(sys.argv[1])), RestampingLink.on_stdio()
    Recogniser(config, link, lambda _: HurriedCamera(int(sys.argv[2]))).run()
