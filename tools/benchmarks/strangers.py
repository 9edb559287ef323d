"""Estimate, for each set, the chance that a stranger gets in, from the tail of strangers' scores.

PYTHONPATH=tools python -m benchmarks.strangers [FOLDER_OF_SETS]
"""

import math
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks import spoils
from benchmarks.real_hands import DEFAULT_FOLDER, FITTED, SETS, UNSEEN, Shown, read_people
from kiosk.attempt.attempt import MAX_IDENTIFIED_FRAMES
from kiosk.matching.align import Doubles
from kiosk.matching.confirm import Probe, threshold_for
from kiosk_admin.enrolment.grouping import PICTURES_PER_HAND

TAIL_SHARE = 2e-3
CHECKED_SHARE = 2e-4
SITE_HANDS = (10, 10_000)
SPOILS = {"shrunk": spoils.shrunk, "noisy": spoils.noisy, "palm covered": spoils.cover_palm}
MOST_SPOILT_PAIRS = 10_000


class Tail(NamedTuple):
    """An exponential fit to the highest scores. It is heavier than a normal curve's tail."""

    start: float
    mean_excess: float

    @classmethod
    def of(cls, scores: Doubles) -> "Tail":
        start = float(np.quantile(scores, 1 - TAIL_SHARE))
        return cls(start, float((scores[scores > start] - start).mean()))

    def score_reached_by(self, share: float) -> float:
        return self.start + self.mean_excess * math.log(TAIL_SHARE / share)

    def chance_per_attempt(self, hands: int) -> float:
        """As if every frame met every picture, all were independent, and one pass were enough."""
        pictures = hands * PICTURES_PER_HAND
        each = TAIL_SHARE * math.exp((self.start - threshold_for(pictures)) / self.mean_excess)
        return MAX_IDENTIFIED_FRAMES * pictures * each


def scores_between(shown: list[Shown], enrolled: list[Shown]) -> Doubles:
    scores = []
    for person, template in shown:
        scores += Probe(template).similarities(e.codes for other, e in enrolled if other != person)
    return np.array(scores)


def scores_among(pictures: list[Shown]) -> Doubles:
    """Each pair of different people's pictures, once."""
    rows = [scores_between([shown], pictures[:place]) for place, shown in enumerate(pictures)]
    return np.concatenate(rows)


def print_row(name: str, scores: Doubles, *more: str) -> None:
    figures = (f"{value:.2f}" for value in (scores.mean(), scores.std(), scores.max()))
    chances = (f"{Tail.of(scores).chance_per_attempt(hands):.0e}" for hands in SITE_HANDS)
    print("", name, f"{len(scores):,}", *figures, *chances, *more, "", sep=" | ", flush=True)


def report_set(folder: Path) -> dict[str, Doubles]:
    """Print the set's row, and return the scores of its unseen people's spoilt pictures."""
    [fitted] = read_people(folder, FITTED, [None])
    unseen, *spoilt = read_people(folder, UNSEEN, [None, *SPOILS.values()])
    known, new = scores_among(fitted), scores_among(unseen)
    beyond = np.sum(new > Tail.of(known).score_reached_by(CHECKED_SHARE))
    check = f"{CHECKED_SHARE * len(new):.1f}; {beyond}"
    print_row(folder.name, np.concatenate([known, new, scores_between(unseen, fitted)]), check)
    step = math.ceil(len(unseen) ** 2 / MOST_SPOILT_PAIRS)
    scores = {
        name: scores_between(shown[::step], unseen)
        for name, shown in zip(SPOILS, spoilt, strict=True)
    }
    return scores | {"both shrunk": scores_between(spoilt[0][::step], spoilt[0])}


def main(folder: Path) -> None:
    sites = (f"{hands:,} hands" for hands in SITE_HANDS)
    check = "Unseen pairs in the tail: expected; found"
    print("", "Set", "Pairs", "Mean", "Deviation", "Highest", *sites, check, "", sep=" | ")
    spoilt = [report_set(folder / name) for name in SETS]
    for name in spoilt[0]:
        print_row(f"All, {name}", np.concatenate([scores[name] for scores in spoilt]))


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else DEFAULT_FOLDER)
