"""Serve the camera's pictures on demand. A client costs the recogniser only while it asks."""

import socket
import threading
import time
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

import cv2
import msgspec

from kiosk.camera.frame import Frame
from kiosk.control import sockets
from kiosk.errors import KioskError
from kiosk.ipc.messages import Hint, encode_line
from kiosk.recogniser.pictures import AskPicture, AskShots, Picture
from kiosk.recogniser.scene import measure_scene
from kiosk.recogniser.shot_feed import ShotFeed
from kiosk.vision.hand import Hand
from kiosk.vision.quality import Quality, quality_of
from kiosk.vision.regions import cut_regions

MOST_CLIENTS = 8
LONGEST_REQUEST_BYTES = 256
IDLE_CLIENT_SECONDS = 60.0
LISTEN_AGAIN_SECONDS = 2.0
PREVIEW_SIDE = 640
PREVIEW_QUALITY = 75
FULL_QUALITY = 97


@dataclass(frozen=True)
class View:
    frame: Frame
    hand: Hand | None
    hint: Hint


def picture_of(view: View, full: bool) -> Picture:
    image, hand = view.frame.image, view.hand
    height, width = image.shape[:2]
    if hand:
        seen = quality_of(hand, cut_regions(image, hand))
    else:
        seen = Quality(*measure_scene(image), problem=None)
    if not full and (scale := PREVIEW_SIDE / max(height, width)) < 1:
        image = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)  # type: ignore[assignment]
    quality = [cv2.IMWRITE_JPEG_QUALITY, FULL_QUALITY if full else PREVIEW_QUALITY]
    return Picture(
        jpeg=cv2.imencode(".jpg", image, quality)[1].tobytes(),
        width=width,
        height=height,
        captured_at=view.frame.captured_at,
        landmarks=hand.outline.round(1).tolist() if hand else None,
        hint=view.hint,
        brightness=seen.brightness,
        sharpness=seen.sharpness,
        problem=seen.problem.reason if seen.problem else None,
        detail=seen.problem.detail if seen.problem else "",
        mode=view.frame.mode,
    )


class PictureServer:
    """Each client has a thread, so one that stops reading holds up only itself."""

    def __init__(self, path: Path, group: str | None, shots: ShotFeed) -> None:
        self._shots = shots
        self._view: View | None = None
        self._changed = threading.Condition()
        self._seats = threading.Semaphore(MOST_CLIENTS)
        self._path, self._group = path, group
        # Not on the thread: a recogniser with no camera could end before it had run.
        listener = self._listen()
        threading.Thread(target=self._accept, args=[listener], daemon=True).start()

    def publish(self, view: View) -> None:
        with self._changed:
            self._view = view
            self._changed.notify_all()

    def _listen(self) -> socket.socket | None:
        """On a full or read-only disk there is no socket, and hands are recognised all the same."""
        with suppress(OSError, KioskError):
            return sockets.listen(self._path, self._group)
        return None

    def _accept(self, listener: socket.socket | None) -> None:
        while True:
            if listener:
                with suppress(OSError), listener:
                    while True:
                        self._seat(listener.accept()[0])
            time.sleep(LISTEN_AGAIN_SECONDS)
            listener = self._listen()

    def _seat(self, client: socket.socket) -> None:
        if self._seats.acquire(blocking=False):
            threading.Thread(target=self._serve, args=[client], daemon=True).start()
        else:
            client.close()

    def _serve(self, client: socket.socket) -> None:
        client.settimeout(IDLE_CLIENT_SECONDS)
        view = None
        try:
            with suppress(OSError, msgspec.DecodeError), client, client.makefile("rb") as lines:
                while line := lines.readline(LONGEST_REQUEST_BYTES):
                    request = msgspec.json.decode(line, type=AskPicture | AskShots)
                    if isinstance(request, AskShots):
                        return self._send_shots(client)
                    view = self._view_after(view)
                    client.sendall(encode_line(picture_of(view, request.full)))
        finally:
            self._seats.release()

    def _send_shots(self, client: socket.socket) -> None:
        with closing(self._shots.follow()) as shots:
            for shot in shots:
                client.sendall(encode_line(shot))

    def _view_after(self, sent: View | None) -> View:
        with self._changed:
            while self._view is None or self._view is sent:
                self._changed.wait()
            return self._view
