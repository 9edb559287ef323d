"""Fit the weights of kiosk/attempt/score.py, and report both errors with each person left out.

    python -m benchmarks.liveness.fit ../shared/hands/fists --rounds 8

A round films every take once more, in the next condition and at the next rate, and 87 attacks.
"""

import argparse
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import cycle, product
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from benchmarks.liveness.attacks import AIMED, KINDS, SWAPS
from benchmarks.liveness.films import CONDITIONS, RATES, Film, Studio
from benchmarks.liveness.takes import read_takes
from kiosk.attempt.gesture import Gesture
from kiosk.attempt.score import WEIGHTS, Evidence
from kiosk.attempt.tracking import Sighting, Tracker
from kiosk.camera.frame import Frame
from kiosk.vision.finder import HandFinder

# The kinds that come nearest to passing are filmed most often.
ATTACKS_IN_A_ROUND = dict(
    zip(KINDS, (1, 1, 2, 4, 4, 8, 12, 5, 9, 3, 7, 7, 5, 5, 4, 5, 5), strict=True)
)
# Real paper may be a worse copy of itself than the simulated kind, so each attack is helped by up
# to this much: about a quarter of the way from a simulated print to a real hand.
MARGINS = {"early_fall": 0.1, "fall_in_fist": 0.15, "stretch": 0.7}
ATTACK_WEIGHT = 2.5  # against a real bend's, as an attempt allows several tries
AIMED_WEIGHT = 0.6
ALONE_WEIGHT = 0.05
RIDGE = 0.2


@dataclass(frozen=True)
class Sample:
    person: str
    kind: str  # of attack, or the condition of a real walk-up
    evidence: Evidence | None  # None if no bend was seen

    @property
    def is_real(self) -> bool:
        return self.kind not in KINDS


def first_bend(sightings: Iterable[Sighting]) -> Evidence | None:
    gesture = None
    for sighting in sightings:
        if gesture is None:
            gesture = Gesture(sighting)
        elif sighting.link != "unbroken":
            break
        elif outcome := gesture.see(sighting):
            return outcome.evidence
    return None


def track(film: Film, rate: float, finder: HandFinder) -> Iterator[Sighting]:
    tracker, times = Tracker(finder), np.arange(0, film.seconds, 1 / rate)
    return filter(None, (tracker.step(Frame(film.scene(now), now)) for now in times))


def film_samples(studio: Studio, finder: HandFinder, rounds: int) -> Iterator[Sample]:
    rng, settings = np.random.default_rng(0), cycle(product(RATES, CONDITIONS))
    for _, (rate, condition) in zip(range(rounds), settings, strict=False):
        for number in range(len(studio.takes)):
            take, film = studio.walk_up(number, condition, rng)
            yield Sample(take.person, condition, first_bend(track(film, rate, finder)))
        for kind in Counter(ATTACKS_IN_A_ROUND).elements():
            take, film = studio.attack(kind, 1, rng)
            yield Sample(take.person, kind, first_bend(track(film, rng.choice(RATES), finder)))


def columns(samples: list[Sample], help_given: np.ndarray) -> list[np.ndarray]:
    """For each weighted sum, its measures with a row for each sample."""
    rows = [{"bias": 1.0, **vars(sample.evidence)} for sample in samples]
    help_given = help_given * [not sample.is_real for sample in samples]
    return [
        np.array([[row[name] for name in term] for row in rows])
        + np.outer(help_given, [MARGINS.get(name, 0) for name in term])
        for term in WEIGHTS.values()
    ]


def scores_of(terms: list[np.ndarray], weights: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Each sample's score, and the sums that it is the soft minimum of."""
    sums = np.array([term @ own for term, own in zip(terms, weights, strict=True)])
    return -np.logaddexp.reduce(-sums), sums


def fit(samples: list[Sample]) -> list[np.ndarray]:
    """Logistic loss on the soft minimum of the sums, with a ridge."""
    terms = columns(samples, np.random.default_rng(0).random(len(samples)))
    real = np.array([sample.is_real for sample in samples])
    swap = np.array([KINDS.get(sample.kind) in SWAPS for sample in samples])
    aimed = np.array([KINDS.get(sample.kind) in AIMED for sample in samples])
    # A person with many takes must not speak for everybody.
    takes = Counter(sample.person for sample in samples if sample.is_real)
    counts = np.array([max(takes[sample.person], 1) ** -0.5 for sample in samples])
    counts = np.where(
        real, counts / counts[real].mean(), np.where(aimed, AIMED_WEIGHT, ATTACK_WEIGHT)
    )
    # The first sum must also stop most prints by itself, since it owes least to the simulator.
    alone = np.where(real, counts, ALONE_WEIGHT * (~swap & ~aimed))
    ridge = RIDGE * np.hstack(terms).var(axis=0)
    split = np.cumsum([term.shape[1] for term in terms[:-1]])

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        scores, parts = scores_of(terms, np.split(weights, split))
        errors = counts * (expit(scores) - real)
        slopes = [errors * np.exp(scores - p) @ t for p, t in zip(parts, terms, strict=True)]
        total = counts @ np.logaddexp(0, np.where(real, -scores, scores)) + ridge @ weights**2
        total += alone @ np.logaddexp(0, np.where(real, -parts[0], parts[0]))
        slopes[0] += alone * (expit(parts[0]) - real) @ terms[0]
        return total, np.concatenate(slopes) + 2 * ridge * weights

    start = [
        np.linalg.lstsq(term[own], 2.0 * real[own] - 1)[0]
        for term, own in zip(terms, (~swap & ~aimed, ~swap, real | swap), strict=True)
    ]
    return np.split(minimize(loss, np.concatenate(start), jac=True).x, split)


def report(samples: list[Sample]) -> None:
    bends = [sample for sample in samples if sample.evidence]
    passed, with_margin = Counter[str](), Counter[str]()
    for person in {sample.person for sample in bends}:
        weights = fit([sample for sample in bends if sample.person != person])
        own = [sample for sample in bends if sample.person == person]
        for tally, help_given in ((passed, 0), (with_margin, 1)):
            terms = columns(own, np.full(len(own), help_given))
            live = scores_of(terms, weights)[0] > 0
            tally.update(sample.kind for sample, ok in zip(own, live, strict=True) if ok)
    for kind, count in Counter(sample.kind for sample in samples).items():
        print(f"{kind}: {passed[kind]} of {count} pass, {with_margin[kind]} with the whole margin")
    for names, fitted in zip(WEIGHTS.values(), fit(bends), strict=True):
        print(dict(zip(names, fitted.round(2).tolist(), strict=True)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("takes", type=Path, help="a folder of clips, with takes.tsv")
    parser.add_argument("--rounds", type=int, default=8)
    options, finder = parser.parse_args(), HandFinder()
    report(list(film_samples(Studio(read_takes(options.takes, finder)), finder, options.rounds)))


if __name__ == "__main__":
    main()
