"""How long real people wait at the door, at full speed and as on a slower computer."""

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.speed.cache import SOURCE
from benchmarks.speed.table import Row
from benchmarks.speed.walk_ups import WalkUp, rounds, site_for
from benchmarks.speed.worker import RATE
from kiosk.attempt.attempt import Enrolled
from kiosk.attempt.pipeline import IDLE_GAP_SECONDS, FramePipeline
from kiosk.camera.frame import Frame, next_due
from kiosk.ipc.messages import Guidance, Verdict
from kiosk_admin.enrolment.gallery import site_matcher
from kiosk_admin.enrolment.reading import shared_finder
from kiosk_admin.site.access.rules import site_rules
from kiosk_admin.site.store import open_site

# For each slowdown, the most seconds to the cue and to the verdict.
TARGETS = {1: (0.25, 0.15), 4: (None, None), 10: (0.5, 0.4)}
PHASES = 3  # of the door's idle beat, at which each hand appears
MOST_POINTS_LOST = 3


@dataclass(frozen=True)
class Wait:
    """In seconds. A cue or a verdict that never came took for ever."""

    for_cue: float = math.inf
    for_verdict: float = math.inf
    person_id: str | None = None


def play(
    walk_up: WalkUp, images: list[np.ndarray], enrolled: Enrolled, slowdown: int, phase: int
) -> Wait:
    """The clock runs `slowdown` times fast, so all the work of every thread takes that much longer.

    As from a camera, the pipeline gets the newest frame, and those in between are lost.
    """
    pipeline, for_cue = FramePipeline(shared_finder()), math.inf
    began, number = time.perf_counter(), round((phase + 1) / PHASES * IDLE_GAP_SECONDS * RATE)

    def now() -> float:
        return (time.perf_counter() - began) * slowdown

    while (number := max(number, int(now() * RATE))) < len(walk_up.order):
        time.sleep(max(number / RATE - now(), 0) / slowdown)
        for message in pipeline.step(Frame(images[walk_up.order[number]], number / RATE), enrolled):
            if message == Guidance("bend_fingers"):
                for_cue = min(for_cue, now())
            elif isinstance(message, Verdict):
                return Wait(for_cue, now() - walk_up.reopens_at, message.person_id)
        number = max(math.ceil(next_due(number / RATE, pipeline.gap_seconds) * RATE), number + 1)
    return Wait(for_cue)


def play_all(slowdown: int) -> Iterator[Wait]:
    for number, turns in enumerate(rounds()):
        with open_site(site_for(number)) as site:
            enrolled, rules = Enrolled(1, site_matcher(site)), site_rules(site)
        for walk_up in turns:
            images = walk_up.clip.read()
            for phase in range(PHASES):
                yield (wait := play(walk_up, images, enrolled, slowdown, phase))
                if wait.person_id and rules.name_of(wait.person_id) != walk_up.clip.person:
                    raise RuntimeError(f"{walk_up.clip.name} got in as someone else")


def waits() -> Iterator[Row]:
    if SOURCE != "real":
        return
    cv2.setNumThreads(1)
    with threadpool_limits(1):
        played = {slowdown: list(play_all(slowdown)) for slowdown in TARGETS}
    admitted = {n: 100 * np.mean([bool(w.person_id) for w in each]) for n, each in played.items()}
    for slowdown, (to_cue, to_verdict) in TARGETS.items():
        results, speed = played[slowdown], f"slowed {slowdown} times" if slowdown > 1 else "here"
        cues = [wait.for_cue for wait in results if wait.for_cue < math.inf]
        verdicts = [wait.for_verdict for wait in results if wait.person_id]
        yield Row(f"An open hand to the cue, {speed}: median", np.median(cues), "s", to_cue)
        yield Row("The same at the 95th percentile", np.quantile(cues, 0.95), "s", to_cue)
        work = f"Fingers open again to the verdict, {speed}, 95th percentile"
        yield Row(work, np.quantile(verdicts, 0.95), "s", to_verdict)
        least = admitted[1] - MOST_POINTS_LOST if slowdown > 1 else None
        work = f"In at the first try, {speed}, of {len(results)}"
        yield Row(work, admitted[slowdown], "%", least, at_least=True)
