"""The real recogniser, shown a queue of real hands that follow its cues in real time.

It plays the round of walk-ups that is its argument, and prints how many seconds that took.
"""

import os
import sys
import time
from collections.abc import Iterator
from itertools import count, cycle, islice, takewhile
from pathlib import Path

import cv2
import numpy as np

from benchmarks.liveness.films import walk_up_order
from benchmarks.liveness.takes import Clip
from benchmarks.speed.walk_ups import LEAD_SECONDS, TAIL_SECONDS, rounds
from benchmarks.speed.worker import RATE
from kiosk.camera.frame import Frame, Source, next_due
from kiosk.config import load_config
from kiosk.ipc.messages import FromRecogniser, Guidance, Hint
from kiosk.recogniser.link import DoorLink
from kiosk.recogniser.loop import Recogniser

SIZE = (720, 1280)
# In frames.
REACTION, GESTURE, CHANGE_OF_HANDS, PATIENCE = 7, 60, 9, 90


def _filling(image: np.ndarray) -> np.ndarray:
    (width, height), (rows, columns) = SIZE, image.shape[:2]
    scale = min(width / columns, height / rows)
    to_frame = [[scale, 0, (width - scale * columns) / 2], [0, scale, (height - scale * rows) / 2]]
    return cv2.warpAffine(image, np.array(to_frame), SIZE, borderMode=cv2.BORDER_REPLICATE)


def _lasting(clip: Clip, gesture: list[int]) -> list[int]:
    """GESTURE frames, by holding the fist. Showing each frame twice would make the fingers jerk."""
    moving = gesture[:: round(clip.rate / RATE)]
    fist = next(at for at, frame in enumerate(moving) if frame >= clip.fist - 1)
    closing, opening = moving[: fist + 1], moving[fist + 1 :]
    opening = opening[-(GESTURE - len(closing)) :]  # or a fist that was held longer is cut short
    return closing + closing[-1:] * (GESTURE - len(closing) - len(opening)) + opening


class WatchedLink(DoorLink):
    hint: Hint = "show_hand"

    def send(self, *messages: FromRecogniser) -> None:
        super().send(*messages)
        self.hint = next((m.hint for m in messages if isinstance(m, Guidance)), self.hint)


class QueueCamera(Source):
    def __init__(self, link: WatchedLink, clips: list[Clip]) -> None:
        self._link = link
        self._images = {clip: [*map(_filling, clip.read())] for clip in clips}
        self._frames = zip(count(), self._film())
        self._began: float | None = None
        self._last = -1.0

    def _until(self, hint: Hint, held: list[int]) -> Iterator[int]:
        """The held frames to and fro, so that the hand never jumps."""
        frames = islice(cycle(held + held[::-1]), PATIENCE)
        return takewhile(lambda _: self._link.hint != hint, frames)

    def _film(self) -> Iterator[np.ndarray]:
        for clip, images in self._images.items():
            lead, gesture, tail = walk_up_order(clip, LEAD_SECONDS, TAIL_SECONDS)
            yield from (images[n] for n in self._until("bend_fingers", lead[-REACTION::-1][:3]))
            yield from (images[n] for n in [*lead[-REACTION:], *_lasting(clip, gesture)])
            yield from (images[n] for n in self._until("remove_hand", tail))
            wall = np.median(images[0][::16, ::16], axis=(0, 1)).astype(np.uint8)
            yield from [np.full_like(images[0], wall)] * CHANGE_OF_HANDS

    def read(self, gap_seconds: float = 0.0) -> Frame | None:
        began = self._began = self._began or time.monotonic()
        due_at = max(next_due(self._last, gap_seconds), time.monotonic() - 1 / RATE)
        for number, image in self._frames:
            time.sleep(max((at := began + number / RATE) - time.monotonic(), 0))
            if at >= due_at:
                self._last = at
                return Frame(image, at)
        print(time.monotonic() - began, file=sys.stderr, flush=True)
        return None

    def close(self) -> None:
        self._images.clear()


if __name__ == "__main__":
    cv2.setNumThreads(1)
    link = WatchedLink.on_stdio()
    camera = QueueCamera(link, [each.clip for each in rounds()[int(sys.argv[1])]])
    Recogniser(load_config(Path("kiosk.toml")), link, lambda _: camera).run()
    os._exit(0)
