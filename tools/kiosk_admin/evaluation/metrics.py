"""Error rates of a table of scores, in percent, with 95% confidence intervals."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import betaincinv

Array = NDArray[Any]

RESAMPLES = 500
LABELS = {
    "eer": "Equal error rate (EER)",
    "rank1": "Identified first (rank-1)",
    "vr_at_1pct_far": "Verified at 1% false accepts",
    "vr_at_01pct_far": "Verified at 0.1% false accepts",
    "missed_at_no_stranger": "Missed with no stranger admitted",
}
# With fewer impostor comparisons than this, a single false accept is already over the rate.
COMPARISONS_NEEDED = {"vr_at_1pct_far": 100, "vr_at_01pct_far": 1000}


@dataclass(frozen=True)
class Scores:
    """Every usable probe against every enrolled identity. Higher is more alike."""

    table: Array  # (probes, identities)
    truth: Array  # the column of each probe's own identity
    people: Array  # whose each probe is
    lost: int = 0  # further probes that could not be compared

    @cached_property
    def own(self) -> Array:
        return np.arange(self.table.shape[1]) == self.truth[:, None]

    @cached_property
    def genuine(self) -> Array:
        return self.table[self.own]

    @cached_property
    def impostor(self) -> Array:
        """(probes, identities - 1)"""
        return self.table[~self.own].reshape(len(self.table), -1)

    @cached_property
    def ranks(self) -> Array:
        """From 1. A tie counts against the probe."""
        return 1 + (self.impostor >= self.genuine[:, None]).sum(axis=1)

    @cached_property
    def thresholds(self) -> Array:
        return np.concatenate([np.unique(self.table), [np.inf]])

    @cached_property
    def curves(self) -> tuple[Array, Array]:
        """The false accept and false reject rates at every threshold, in rising order."""
        return self.errors_at(self.thresholds)

    @property
    def equal_error_threshold(self) -> float:
        accepts, rejects = self.curves
        return float(self.thresholds[np.abs(accepts - rejects)[:-1].argmin()])

    def errors_at(self, thresholds: Array) -> tuple[Array, Array]:
        """The false accept and false reject rates, from 0 to 1."""
        accepted = self.impostor.size - _below(self.impostor, thresholds)
        return accepted / self.impostor.size, _below(self.genuine, thresholds) / len(self.genuine)


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


def equal_error_rate(false_accepts: Array, false_rejects: Array) -> float:
    """As FVC2000 has it: the mean of the two rates, on the better side of their crossing."""
    after = int(np.argmax(false_accepts <= false_rejects))
    before = after if false_accepts[after] == false_rejects[after] else max(after - 1, 0)
    return float(min(false_accepts[at] + false_rejects[at] for at in (before, after)) / 2)


def not_measurable(impostor_comparisons: int) -> list[str]:
    return [name for name, needed in COMPARISONS_NEEDED.items() if impostor_comparisons < needed]


def rates(scores: Scores) -> dict[str, float]:
    """The figures of LABELS. Only the last counts lost probes, as misses."""
    return _rates(*scores.curves, (scores.ranks == 1).mean(), _lost_share(scores))


def estimates(scores: Scores) -> dict[str, Estimate]:
    """Intervals come from resampling people, whose probes are not independent of one another.

    Resampling cannot imagine an error that it has not seen, so each interval is widened to
    Clopper and Pearson's for that many probes.
    """
    resampled = _resample(scores)
    probes = len(scores.table)
    found = {}
    for name, value in rates(scores).items():
        low, high = np.percentile([sample[name] for sample in resampled], [2.5, 97.5])
        hits = np.clip(value / 100 * probes, 0, probes)
        exact_low = betaincinv(hits, probes - hits + 1, 0.025) if hits > 0 else 0
        exact_high = betaincinv(hits + 1, probes - hits, 0.975) if hits < probes else 1
        found[name] = Estimate(
            value, float(min(low, 100 * exact_low)), float(max(high, 100 * exact_high))
        )
    return found


def _below(scores: Array, thresholds: Array) -> Array:
    return np.searchsorted(np.sort(scores, axis=None), thresholds)


def _lost_share(scores: Scores) -> float:
    return scores.lost / (scores.lost + len(scores.table))


def _rates(accepts: Array, rejects: Array, first: float, lost: float) -> dict[str, float]:
    def verified(most_accepts: float) -> float:
        return 1 - rejects[np.argmax(accepts <= most_accepts)]

    missed = 1 - verified(0) * (1 - lost)
    shares = equal_error_rate(accepts, rejects), first, verified(0.01), verified(0.001), missed
    return {name: 100 * float(share) for name, share in zip(LABELS, shares, strict=True)}


def _resample(scores: Scores) -> list[dict[str, float]]:
    """Count each person's errors once, at the thresholds that matter, then weigh the people."""
    tail = np.quantile(scores.impostor, 1 - np.geomspace(1e-6, 1, 500), method="higher")
    thresholds = np.unique([*scores.genuine, *tail, np.inf])
    theirs = [scores.people == person for person in np.unique(scores.people)]
    probes = np.array([rows.sum() for rows in theirs])
    firsts = np.array([(scores.ranks[rows] == 1).sum() for rows in theirs])
    rejects = np.array([_below(scores.genuine[rows], thresholds) for rows in theirs], float)
    refusals = np.array([_below(scores.impostor[rows], thresholds) for rows in theirs], float)

    people = len(theirs)
    weights = np.random.default_rng(0).multinomial(people, [1 / people] * people, RESAMPLES)
    drawn = (weights @ probes)[:, None]
    accepts = 1 - weights @ refusals / (drawn * scores.impostor.shape[1])
    samples = zip(accepts, weights @ rejects / drawn, weights @ firsts / drawn[:, 0], strict=True)
    return [_rates(*sample, _lost_share(scores)) for sample in samples]
