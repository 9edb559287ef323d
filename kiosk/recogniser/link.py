"""The recogniser's end of its pipes to the door."""

import os
import queue
import threading
from contextlib import suppress
from typing import IO, Self

import msgspec

from kiosk.ipc.messages import FromRecogniser, ToRecogniser, encode_line


class DoorLink:
    def __init__(self, incoming: IO[bytes], outgoing: IO[bytes]) -> None:
        self.closed = threading.Event()
        self._outgoing = outgoing
        self._sending = threading.Lock()
        self._received: queue.SimpleQueue[ToRecogniser] = queue.SimpleQueue()
        threading.Thread(target=self._listen, args=[incoming], daemon=True).start()

    @classmethod
    def on_stdio(cls) -> Self:
        """Take stdout over, so that whatever a library prints goes to stderr and not the door."""
        incoming, outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        os.dup2(2, 1)
        return cls(incoming, outgoing)

    def send(self, *messages: FromRecogniser) -> None:
        if not messages:
            return
        with self._sending, suppress(BrokenPipeError):  # the door has gone, and stdin will say so
            self._outgoing.write(b"".join(map(encode_line, messages)))
            self._outgoing.flush()

    def receive(self) -> list[ToRecogniser]:
        """What has arrived, without waiting."""
        return [self._received.get() for _ in range(self._received.qsize())]

    def _listen(self, incoming: IO[bytes]) -> None:
        try:
            with incoming:
                for line in incoming:
                    self._received.put(msgspec.json.decode(line, type=ToRecogniser))
        finally:
            self.closed.set()
