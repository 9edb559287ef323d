"""Run a recording or a video through the recogniser, with no waiting, no pins and no log."""

from collections.abc import Iterator
from pathlib import Path

import msgspec
import numpy as np

from kiosk.attempt.pipeline import FramePipeline
from kiosk.bundle.installed import load_installed
from kiosk.camera.frame import CameraError, Frame
from kiosk.camera.video import VideoSource
from kiosk.config import Config
from kiosk.diagnostics.recordings.file import frames_of
from kiosk.errors import KioskError
from kiosk.ipc.messages import FromRecogniser, Verdict
from kiosk.lamp.history import LampHistory
from kiosk.lamp.meter import Reflection
from kiosk.recogniser.bundles import enrolled_in
from kiosk.recogniser.recording import Recording
from kiosk.vision.finder import HandFinder


class Replayed(msgspec.Struct, frozen=True):
    """One verdict of the recogniser. A door would go on to apply its rules of access."""

    seconds: float  # from the first frame
    accepted: bool
    person: str | None  # whoever was recognised, even if the attempt was then refused
    reason: str
    detail: str
    score: float | None
    sharpness: float | None
    brightness: float | None
    lamp: Reflection | None


class Replayer:
    def __init__(self, config: Config) -> None:
        if (bundle := load_installed(config.state_dir)) is None:
            raise KioskError(
                f"there is no bundle in {config.state_dir}, so nobody can be recognised",
                "install one with `kiosk install`",
            )
        self._people = bundle.rules.people
        self._enrolled = enrolled_in(bundle)
        self._liveness = config.recognition.liveness

    def recording(self, recording: Recording) -> Iterator[Replayed]:
        setup, lamp = recording.setup, LampHistory()
        # Another release may run other filters, and then they start as on a new door.
        if setup.lamp_weights and len(setup.lamp_weights) == len(lamp.weights):
            lamp.weights = np.array(setup.lamp_weights) / sum(setup.lamp_weights)
        pipeline = FramePipeline(HandFinder(), setup.liveness, lamp if setup.lamp_weights else None)

        def frames() -> Iterator[Frame]:
            for frame, shot in frames_of(recording):
                for tick in shot.ticks:
                    lamp.record(tick)
                yield frame

        return self._play(pipeline, frames())

    def video(self, path: Path) -> Iterator[Replayed]:
        """A video holds no lamp times, so the lamp is not checked."""
        pipeline = FramePipeline(HandFinder(), self._liveness)
        try:
            source = VideoSource(path, in_real_time=False)
        except CameraError as error:
            raise KioskError(error.cause, "give a video, or a file from `kiosk record`") from error
        with source:
            yield from self._play(pipeline, iter(lambda: source.read(pipeline.gap_seconds), None))

    def _play(self, pipeline: FramePipeline, frames: Iterator[Frame]) -> Iterator[Replayed]:
        first_at, now = None, 0.0
        for frame in frames:
            now = frame.captured_at
            first_at = now if first_at is None else first_at
            yield from self._describe(pipeline.step(frame, self._enrolled), pipeline, first_at)
        yield from self._describe(pipeline.end_attempt(now), pipeline, first_at or 0.0)

    def _describe(
        self, messages: list[FromRecogniser], pipeline: FramePipeline, first_at: float
    ) -> Iterator[Replayed]:
        for verdict in (message for message in messages if isinstance(message, Verdict)):
            person = self._people.get(verdict.person_id or verdict.recognised_id or "")
            yield Replayed(
                seconds=round(verdict.captured_at - first_at, 3),
                accepted=verdict.person_id is not None,
                person=person.name if person else None,
                reason=verdict.reason,
                detail=verdict.detail,
                score=verdict.score,
                sharpness=verdict.sharpness,
                brightness=verdict.brightness,
                lamp=pipeline.reflection,
            )


def replayed_lines(replayed: Replayed) -> list[str]:
    outcome = "accepted" if replayed.accepted else "refused"
    person = replayed.person or "nobody"
    heading = f"{replayed.seconds:6.2f} s  {outcome:<8}  {person}: {replayed.reason}"
    measures = {name: getattr(replayed, name) for name in ("score", "sharpness", "brightness")}
    figures = ", ".join(f"{name} {x:.1f}" for name, x in measures.items() if x is not None)
    notes = dict.fromkeys([figures, replayed.detail, replayed.lamp.detail if replayed.lamp else ""])
    return [heading, *(f"{'':10}{note}" for note in notes if note)]
