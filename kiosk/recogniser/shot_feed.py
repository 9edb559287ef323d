"""Gives a client that records every frame that the recogniser takes. Nothing is kept unasked."""

import copy
import queue
from collections.abc import Generator, Sequence
from importlib.metadata import version

import cv2

from kiosk.attempt.pipeline import FramePipeline
from kiosk.camera.frame import Frame
from kiosk.ipc.messages import FromRecogniser, LampTick, Verdict
from kiosk.lamp.history import LampHistory
from kiosk.recogniser.recording import Decision, Setup, Shot

MOST_WAITING_FRAMES = 30
JPEG_SETTINGS = (cv2.IMWRITE_JPEG_QUALITY, 97)

type Waiting = queue.Queue[tuple[Frame, Shot]]


def bare_shot(
    frame: Frame,
    pipeline: FramePipeline,
    ticks: Sequence[LampTick],
    messages: Sequence[FromRecogniser],
) -> Shot:
    """With no picture yet, since encoding one takes time."""
    sighting = None if pipeline.was_dark else pipeline.sighting
    verdicts = (message for message in messages if isinstance(message, Verdict))
    decisions = (Decision(v.person_id is not None, v.reason, v.detail) for v in verdicts)
    return Shot(
        jpeg=b"",
        captured_at=frame.captured_at,
        is_in_attempt=pipeline.is_in_attempt,
        ticks=list(ticks),
        landmarks=sighting.hand.outline.round(1).tolist() if sighting else None,
        decision=next(decisions, None),
    )


class ShotFeed:
    def __init__(self, liveness: bool, lamp: LampHistory | None) -> None:
        self._liveness = liveness
        self._lamp = lamp
        self._clients: set[Waiting] = set()

    def publish(
        self,
        frame: Frame,
        pipeline: FramePipeline,
        ticks: Sequence[LampTick],
        messages: Sequence[FromRecogniser],
    ) -> None:
        """A client that falls behind is dropped, as a recording with gaps would mislead."""
        for waiting in tuple(self._clients):
            try:
                waiting.put_nowait((frame, bare_shot(frame, pipeline, ticks, messages)))
            except queue.Full:
                waiting.shutdown(immediate=True)
                self._clients.discard(waiting)

    def follow(self) -> Generator[Setup | Shot]:
        """For the client's own thread."""
        waiting: Waiting = queue.Queue(MOST_WAITING_FRAMES)
        weights = self._lamp.weights.tolist() if self._lamp else None
        setup = Setup(version("hand-kiosk"), "", self._liveness, weights)
        self._clients.add(waiting)
        try:
            frame, shot = waiting.get()
            yield copy.replace(setup, camera_mode=frame.mode)
            while True:
                _, jpeg = cv2.imencode(".jpg", frame.image, JPEG_SETTINGS)
                yield copy.replace(shot, jpeg=jpeg.tobytes())
                frame, shot = waiting.get()
        except queue.ShutDown:
            return
        finally:
            self._clients.discard(waiting)
