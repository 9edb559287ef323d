"""Both errors of the gesture check: real walk-ups that are missed, and attacks that are admitted.

    python -m benchmarks.liveness ../shared/hands/fists --attacks 1020 --seed 1

Each owner is enrolled from the very frames that are printed. An attack is a whole attempt, in
which the trick is done as often as the door allows. It exits 1 if too many are admitted.
"""

import argparse
import sys
import tempfile
from collections import Counter
from pathlib import Path

import cv2
import numpy as np

from benchmarks.liveness.attacks import AIMED, KINDS, PHOTOGRAPHS
from benchmarks.liveness.films import CONDITIONS, RATES, Film, Studio
from benchmarks.liveness.takes import Take, read_takes
from benchmarks.liveness.trial import enrol, play_film, verdicts
from kiosk.attempt.attempt import MAX_BENDS, Enrolled
from kiosk.attempt.pipeline import FramePipeline
from kiosk.ipc.messages import Verdict
from kiosk.vision.finder import HandFinder

MOST_IN_ALL, MOST_OF_A_KIND, MOST_OF_AN_AIMED_KIND = 0.005, 0.05, 0.07


class Doors:
    """A door for each take, which knows that hand alone and so has the lowest threshold."""

    def __init__(self, folder: Path, finder: HandFinder) -> None:
        self._folder, self._finder = folder, finder
        self._enrolled: dict[str, Enrolled | None] = {}

    def first_verdict(self, take: Take, film: Film, rate: float) -> Verdict | None:
        if take.name not in self._enrolled:
            (folder := self._folder / take.name).mkdir()
            stills = [take.images[n] for n in np.linspace(0, take.last_open, 4).astype(int)]
            self._enrolled[take.name] = enrol(folder, self._finder, {take.person: stills})
        pipeline, enrolled = FramePipeline(self._finder), self._enrolled[take.name]
        messages = play_film(pipeline, enrolled, film, rate, lambda sent: bool(verdicts(sent)))
        return next(iter(verdicts(messages)), None)


def report_walk_ups(studio: Studio, doors: Doors, seed: int) -> None:
    rng = np.random.default_rng([seed, 0])
    for condition in CONDITIONS:
        for rate in RATES:
            missed = 0
            for number in range(len(studio.takes)):
                take, film = studio.walk_up(number, condition, rng)
                verdict = doors.first_verdict(take, film, rate)
                if not (verdict and verdict.person_id):
                    missed += 1
                    print(" ", take.name, verdict and f"{verdict.reason}: {verdict.detail}")
            print(f"{condition}, {rate} frames a second: missed {missed} of {len(studio.takes)}")


def report_attacks(studio: Studio, doors: Doors, seed: int, each: int) -> bool:
    """Whether few enough were admitted."""
    admitted, recognised = Counter[str](), Counter[str]()
    for number, kind in enumerate(KINDS):
        for turn in range(each):
            rng = np.random.default_rng([seed, 1, number, turn])
            rate = RATES[turn % len(RATES)]
            if verdict := doors.first_verdict(*studio.attack(kind, MAX_BENDS, rng), rate):
                admitted[kind] += bool(verdict.person_id)
                recognised[kind] += bool(verdict.person_id or verdict.recognised_id)
        print(f"{kind}: admitted {admitted[kind]} of {each}, recognised {recognised[kind]}")
    ordinary = [admitted[name] for name, kind in KINDS.items() if kind not in AIMED]
    print(f"all but the aimed kinds: admitted {sum(ordinary)} of {each * len(ordinary)}")
    return (
        sum(ordinary) <= MOST_IN_ALL * each * len(ordinary)
        and max(ordinary) < MOST_OF_A_KIND * each
        and all(admitted[kind.__name__] < MOST_OF_AN_AIMED_KIND * each for kind in AIMED)
        and not any(admitted[kind.__name__] for kind in PHOTOGRAPHS)
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("takes", type=Path, help="a folder of clips, with takes.tsv")
    parser.add_argument("--attacks", type=int, default=1020)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    cv2.setNumThreads(1)
    finder = HandFinder()
    studio = Studio(read_takes(options.takes, finder))
    with tempfile.TemporaryDirectory() as folder:
        doors = Doors(Path(folder), finder)
        report_walk_ups(studio, doors, options.seed)
        sys.exit(not report_attacks(studio, doors, options.seed, options.attacks // len(KINDS)))


if __name__ == "__main__":
    main()
