"""One attempt as the recogniser saw it, and how to ask a running door for one."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from itertools import islice, takewhile
from typing import Annotated

import msgspec
from msgspec import Meta

from kiosk.config import Config
from kiosk.errors import KioskError
from kiosk.ipc.messages import LampTick, Message
from kiosk.recogniser.pictures import AskShots, NoPictures, ask_pictures

AFTER_SECONDS = 0.5  # so that a replay which decides a little later still has frames
MOST_SHOTS = 2400  # 20 seconds at the highest frame rate
MOST_BYTES = 512 * 2**20

Seconds = Annotated[float, Meta(ge=0, le=1e10)]
Weight = Annotated[float, Meta(gt=0, le=1)]


class Decision(msgspec.Struct, frozen=True):
    """The recogniser's verdict, without the person or the score."""

    is_accepted: bool
    reason: str
    detail: str


class Shot(Message, frozen=True):
    """A frame that the recogniser took, with what it heard and decided at that step."""

    jpeg: bytes
    captured_at: Seconds
    is_in_attempt: bool
    ticks: Annotated[list[LampTick], Meta(max_length=1000)]
    landmarks: Annotated[list[tuple[float, float]], Meta(min_length=21, max_length=21)] | None
    decision: Decision | None


class Setup(Message, frozen=True):
    """What else a replay needs in order to decide as the door did. It comes before the shots."""

    release: str
    camera_mode: str
    liveness: bool
    lamp_weights: Annotated[list[Weight], Meta(max_length=1000)] | None  # None with no lamp


class Recording(msgspec.Struct, frozen=True):
    setup: Setup
    shots: list[Shot]

    @property
    def decision(self) -> Decision | None:
        return next((shot.decision for shot in self.shots if shot.decision), None)


class NoAttempt(KioskError):
    """Nobody showed a hand in time."""


def record_attempt(config: Config, wait_seconds: float, on_ready: Callable[[], None]) -> Recording:
    """The next attempt that begins. One under way, or a hand that only passes, is left out."""
    deadline = time.monotonic() + wait_seconds
    with closing(ask_pictures(config, AskShots(), Setup | Shot)) as answers:
        setup = next(answers)
        on_ready()
        shots = until_decision(answers, deadline)
        if shots is None:
            remedy = "see what the camera sees with `kiosk watch`"
            raise NoAttempt(f"no hand was shown in {wait_seconds:g} s", remedy)
        ends_at = shots[-1].captured_at + AFTER_SECONDS
        with suppress(NoPictures):
            later = takewhile(lambda shot: shot.captured_at <= ends_at, answers)
            shots.extend(islice(later, MOST_SHOTS - len(shots)))
    return Recording(setup, shots)


def until_decision(feed: Iterator[Shot], deadline: float) -> list[Shot] | None:
    """From the last shot before an attempt."""
    shots: list[Shot] = []
    size = 0
    for shot in feed:
        if not (shot.is_in_attempt or shot.decision):
            shots, size = [shot], 0
        elif shots:
            shots.append(shot)
            size += len(shot.jpeg)
            if len(shots) > MOST_SHOTS or size > MOST_BYTES:
                raise KioskError("the attempt is too large to record", "lower `camera.width`")
            if shot.decision:
                return shots
        if len(shots) <= 1 and time.monotonic() > deadline:
            break
    return None
