"""Can filmed people enrol themselves, how long does it take, and are they recognised afterwards?

    python -m benchmarks.self_enrolment ../shared/hands/fists

A take plays the person: it follows each cue after a moment. Another take of the same hand is the
second showing, and a third is the later entry.
"""

import sys
import tempfile
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from statistics import median

import numpy as np

from benchmarks.liveness.films import to_and_fro, walk_up
from benchmarks.liveness.takes import Take, read_takes
from benchmarks.liveness.trial import enrol, play_film, verdicts
from kiosk.attempt.pipeline import FramePipeline
from kiosk.camera.frame import Frame, next_due
from kiosk.ipc.messages import StartEnrolment
from kiosk.recogniser.enrolling.capture import Capture
from kiosk.recogniser.enrolling.mode import EnrollingMode
from kiosk.vision.crops import open_crop
from kiosk.vision.finder import HandFinder

RATE = 15
REACTION_SECONDS = 0.7
AWAY_SECONDS = 1.5
LONGEST_SECONDS = 20


def follow_cues(capture: Capture, first: Take, second: Take) -> Iterator[np.ndarray]:
    def holding(take: Take, seconds: float) -> Iterator[np.ndarray]:
        places = to_and_fro(0, take.last_open, seconds, take.rate)
        for number in range(round(seconds * RATE)):
            yield take.images[places[int(number / RATE * take.rate)]]

    fist = walk_up(first)  # it holds the hand open for half a second first
    while capture.hint != "remove_hand":
        for image in holding(first, LONGEST_SECONDS):
            if capture.hint in ("bend_fingers", "remove_hand"):
                break
            yield image
        if capture.hint == "bend_fingers":
            yield from map(fist.scene, np.arange(0, fist.seconds, 1 / RATE))
    yield from holding(first, REACTION_SECONDS)
    yield from [np.full_like(first.images[0], 120)] * round(AWAY_SECONDS * RATE)
    yield from holding(second, LONGEST_SECONDS)


def self_enrol(finder: HandFinder, first: Take, second: Take) -> tuple[Capture, float]:
    pipeline = FramePipeline(finder)
    mode, due_at, now = EnrollingMode(pipeline, Path()), 0.0, 0.0
    mode.obey(StartEnrolment(1, first.person, True))
    capture = mode.capture
    assert capture
    for number, image in enumerate(follow_cues(capture, first, second)):
        now = number / RATE
        if capture.is_over or now > LONGEST_SECONDS:
            break
        if now >= due_at:
            mode.step(Frame(image, now), None)
            due_at = next_due(now, pipeline.gap_seconds)
    return capture, now


def main() -> None:
    finder, seconds, admitted, tried = HandFinder(), [], 0, 0
    for person, own in groupby(read_takes(Path(sys.argv[1]), finder), lambda take: take.person):
        takes = list(own)
        for number, first in enumerate(takes):
            others = [
                take
                for take in takes[number + 1 :] + takes[:number]
                if take.hands[0].chirality * first.hands[0].chirality > 0
            ]
            if len(others) < 2:
                continue
            tried += 1
            capture, took = self_enrol(finder, first, others[0])
            line = f"{first.name} then {others[0].name}: {capture.stage} at {took:.1f} s"
            if capture.stage == "taken":
                seconds.append(took)
                with tempfile.TemporaryDirectory() as folder:
                    pictures = [open_crop(crop)[0] for crop in capture.crops]
                    site = enrol(Path(folder), finder, {person: pictures})
                    said = play_film(FramePipeline(finder), site, walk_up(others[1]), RATE)
                admitted += any(verdict.person_id == person for verdict in verdicts(said))
                line += f"; {others[1].name}: {[verdict.reason for verdict in verdicts(said)]}"
            print(line, capture.detail, flush=True)
    print(f"{len(seconds)} of {tried} finished, and {admitted} of those were then admitted.")
    print(f"Seconds: median {median(seconds):.1f}, longest {max(seconds):.1f}")


if __name__ == "__main__":
    main()
