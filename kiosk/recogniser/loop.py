"""Read frames, step the pipeline, and keep the door and the viewers told."""

import threading
import time
from collections.abc import Callable

import cv2
import numpy as np

from kiosk.attempt.pipeline import FramePipeline
from kiosk.camera.source import CameraError, Frame, Source, open_source
from kiosk.config import CameraConfig, Config
from kiosk.ipc.messages import Guidance, Heartbeat, LampTick, SourceEnded, Trouble
from kiosk.lamp.history import LampHistory
from kiosk.recogniser.bundles import BundleKeeper
from kiosk.recogniser.enrolling.mode import EnrollingMode
from kiosk.recogniser.lighting import Lighting
from kiosk.recogniser.link import DoorLink
from kiosk.recogniser.picture_server import PictureServer, View
from kiosk.recogniser.scene import measure_scene
from kiosk.recogniser.shot_feed import ShotFeed
from kiosk.vision.finder import HandFinder

HEARTBEAT_SECONDS = 0.35


class Recogniser:
    def __init__(
        self,
        config: Config,
        link: DoorLink,
        open_camera: Callable[[CameraConfig], Source] = open_source,
    ) -> None:
        self._config = config
        self._link = link
        self._open_camera = open_camera
        self._bundles = BundleKeeper(config.state_dir, link.send)
        threading.Thread(target=self._bundles.keep_fresh, args=[link.closed], daemon=True).start()
        self._lamp = LampHistory()
        lamp = None if config.board.lamp_pin is None else self._lamp
        self._pipeline = FramePipeline(HandFinder(), config.recognition.liveness, lamp)
        self._enrolling = EnrollingMode(self._pipeline, config.state_dir)
        self._lighting = Lighting(lamp)
        self._shots = ShotFeed(config.recognition.liveness, lamp)
        self._pictures = PictureServer(
            config.socket_path("pictures"), config.socket_group("pictures"), self._shots
        )
        self._beat_at: float | None = None
        self._frames_since_beat = 0

    def run(self) -> None:
        """Until the door goes, the file ends or the camera fails."""
        if self._config.camera.is_file:  # a camera's heartbeats must not wait for a large bundle
            self._bundles.first_load_done.wait()
        self._link.send(Guidance(self._pipeline.hint))
        try:
            with self._open_camera(self._config.camera) as source:
                while not self._link.closed.is_set() and (
                    frame := source.read(self._pipeline.gap_seconds)
                ):
                    self._step(source, frame)
        except CameraError as error:
            self._link.send(Trouble("camera", str(error)))
        else:
            self._link.send(*self._enrolling.end(time.monotonic()), SourceEnded())

    def _step(self, source: Source, frame: Frame) -> None:
        ticks = []
        for message in self._link.receive():
            if isinstance(message, LampTick):
                ticks.append(message)
                self._lamp.record(message)
            else:
                self._link.send(*self._enrolling.obey(message))
        if self._config.camera.is_file:
            frame = lit_by(self._lamp, frame, self._config.recognition.simulated_reflection)
        pipeline = self._pipeline
        messages = self._enrolling.step(frame, self._bundles.enrolled)
        self._link.send(*messages)
        self._link.send(*self._lighting.step(source, frame, pipeline))
        hand = pipeline.sighting.hand if pipeline.sighting else None
        self._pictures.publish(View(frame, hand, pipeline.hint))
        self._shots.publish(frame, pipeline, ticks, messages)
        self._beat(frame)

    def _beat(self, frame: Frame) -> None:
        self._frames_since_beat += 1
        seconds = None if self._beat_at is None else frame.captured_at - self._beat_at
        if seconds is not None and seconds < HEARTBEAT_SECONDS:
            return
        brightness, sharpness = measure_scene(frame.image)
        enrolled = self._bundles.enrolled
        heartbeat = Heartbeat(
            frames_per_second=self._frames_since_beat / seconds if seconds else 0.0,
            bundle_number=enrolled.bundle_number if enrolled else None,
            brightness=brightness,
            sharpness=sharpness,
            hand_in_view=self._pipeline.sighting is not None,
        )
        self._link.send(heartbeat)
        self._beat_at, self._frames_since_beat = frame.captured_at, 0


def lit_by(lamp: LampHistory, frame: Frame, reflection: float) -> Frame:
    """A file's frame as it would look if the simulated lamp shone on a real scene."""
    if not reflection or not lamp.lit_at(frame.captured_at):
        return frame
    image = cv2.convertScaleAbs(frame.image, alpha=1 + reflection)
    return Frame(np.asarray(image, np.uint8), frame.captured_at)
