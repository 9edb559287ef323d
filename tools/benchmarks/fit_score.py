"""Fit the numbers in `kiosk.matching.confirm` that predict how well strangers agree.

PYTHONPATH=tools python -m benchmarks.fit_score [FOLDER_OF_SETS]

It uses half of each set's people, and `benchmarks.strangers` checks the result on the rest.
"""

import sys
from pathlib import Path

import numpy as np
from sklearn.linear_model import GammaRegressor

from benchmarks import spoils
from benchmarks.real_hands import DEFAULT_FOLDER, FITTED, SETS, read_people
from kiosk.matching.align import Doubles
from kiosk.matching.confirm import Comparison, Probe

ENROLLED = (None, spoils.shrunk, spoils.noisy)
PAIRS_PER_SET = 16_000
MIN_PART_EVIDENCE = 0.15  # with less, a part has no weight in the score


def compare_strangers(folder: Path) -> list[Comparison]:
    """Random pairs of different people's pictures, in every mix of good and poor."""
    *whole, hidden = read_people(folder, FITTED, [*ENROLLED, spoils.plastered])
    enrolled = [picture for pictures in whole for picture in pictures]
    shown = enrolled + hidden
    random = np.random.default_rng(0)
    comparisons = []
    for person, template in shown:
        probe = Probe(template)
        strangers = [each.codes for other, each in enrolled if other != person]
        chosen = random.permutation(len(strangers))[: PAIRS_PER_SET // len(shown)]
        comparisons += [probe.compare([strangers[place] for place in chosen])]
    return comparisons


def fit_part(agreement: Doubles, traits: Doubles) -> tuple[Doubles, Doubles]:
    """The weights of the traits in the mean, and in the logarithm of the deviation."""
    mean = np.linalg.lstsq(traits, agreement)[0]
    variance = GammaRegressor(alpha=0, fit_intercept=False, solver="newton-cholesky")
    variance.fit(traits, (agreement - traits @ mean) ** 2)
    return mean, variance.coef_ / 2


def main(folder: Path) -> None:
    comparisons = [pair for name in SETS for pair in compare_strangers(folder / name)]
    pairs = Comparison(*map(np.concatenate, zip(*comparisons, strict=True)))
    fits = [
        fit_part(pairs.agreement[seen, part], pairs.traits[seen, part])
        for part, seen in enumerate(pairs.evidence.T >= MIN_PART_EVIDENCE)
    ]
    mean, log_deviation = np.swapaxes(fits, 0, 1)
    correlation = np.asarray(np.corrcoef(pairs.above_chance(mean, log_deviation).T))[0, 1]
    print(f"CHANCE_MEAN = np.array({mean.round(1).tolist()})")
    print(f"CHANCE_LOG_DEVIATION = np.array({log_deviation.round(2).tolist()})")
    print(f"PARTS_CORRELATION = {correlation:.2f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else DEFAULT_FOLDER)
