"""How far a request has come, for the page that waits on it, and that page's camera pictures."""

import queue
from collections.abc import Iterable, Iterator
from contextlib import suppress

from kiosk.errors import KioskError

FIRST_PICTURE_SECONDS = 120  # the browser first asks whether it may use the camera
NEXT_PICTURE_SECONDS = 20


class Progress:
    """One thread does the work and writes here. The server reads it, and hands in pictures."""

    def __init__(self) -> None:
        self.step = ""
        self.advice = ""
        self.done = 0
        self.total = 0  # 0: unknown
        self.stopped = False
        self._pictures: queue.Queue[bytes] = queue.Queue(1)

    def track[Item](self, items: Iterable[Item], step: str, total: int) -> Iterator[Item]:
        self.step, self.done, self.total = step, 0, total
        for item in items:
            yield item
            self.done += 1
        self.total = 0

    def offer_picture(self, jpeg: bytes) -> None:
        """It replaces a picture that is still waiting, so that coaching never lags."""
        with suppress(queue.Empty):
            self._pictures.get_nowait()
        self._pictures.put_nowait(jpeg)

    def pictures(self) -> Iterator[bytes]:
        seconds = FIRST_PICTURE_SECONDS
        with suppress(queue.Empty):
            while (jpeg := self._pictures.get(timeout=seconds)) and not self.stopped:
                yield jpeg
                seconds = NEXT_PICTURE_SECONDS
        raise KioskError("the camera was stopped, and nothing was enrolled")

    def stop(self) -> None:
        self.stopped = True
        self.offer_picture(b"")
