"""Gets the hand enough light: by the camera's exposure, and by the lamp in a dark corridor."""

import math
from typing import Protocol

from kiosk.attempt.pipeline import FramePipeline
from kiosk.camera.exposure import level_at
from kiosk.camera.frame import Frame, Points
from kiosk.ipc.messages import NightLight
from kiosk.lamp.history import LampHistory

USUAL_DELAY_SECONDS = 0.07  # few cameras stamp a frame later than this
DARK_LEVEL = 40  # of 255, once the exposure can rise no more
DARK_FOR_SECONDS = 0.3
NIGHT_LIGHT_SECONDS = 60.0  # it then goes out for a moment, to see whether it is still needed


class Exposed(Protocol):
    def expose_for(self, frame: Frame, skin: Points | None, hold: bool = False) -> bool: ...


class Lighting:
    """With no `lamp`, none is wired."""

    def __init__(self, lamp: LampHistory | None) -> None:
        self._lamp = lamp
        self._dark_since = math.inf
        self._night_light_since: float | None = None

    def step(self, camera: Exposed, frame: Frame, pipeline: FramePipeline) -> list[NightLight]:
        """Call it after the pipeline has taken the frame."""
        now, hold = frame.captured_at, pipeline.is_in_attempt
        if pipeline.was_dark or (pipeline.is_flickering and not self._shows_lamp(now)):
            return []  # the lit hand is the one that must not be overexposed
        skin = pipeline.sighting.hand.outline if pipeline.sighting else None
        is_settled = camera.expose_for(frame, skin, hold)
        if self._lamp is None or hold or skin is not None:
            return []
        if self._night_light_since is None:
            is_dark = is_settled and level_at(frame.image, None) < DARK_LEVEL
            self._dark_since = min(self._dark_since, now) if is_dark else math.inf
            if now - self._dark_since >= DARK_FOR_SECONDS:
                self._night_light_since, self._dark_since = now, math.inf
                return [NightLight(True)]
        elif now - self._night_light_since >= NIGHT_LIGHT_SECONDS:
            self._night_light_since = None
            return [NightLight(False)]
        return []

    def _shows_lamp(self, now: float) -> bool:
        return bool(self._lamp and self._lamp.lit_at([now - USUAL_DELAY_SECONDS, now]).all())
