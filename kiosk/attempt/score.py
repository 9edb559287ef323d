"""One score for a bend of the fingers. Above 0, it was made by a living hand."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Evidence:
    """What was measured of one bend. None of it depends on colour or brightness.

    A fall is the log of how much less the skin is like the open hand's than it was at rest, for
    the tenth of it that changed least. What speaks for a hand is capped, so that no one measure
    can outweigh the others.
    """

    early_fall: float
    fall_in_fist: float
    stretch: float  # the log of how far the skin moved in ways that no flat sheet does
    early_change: float  # the most that the skin changed in one frame, early in the bend
    doubt: float  # how much less sure the landmark network became that this is a hand
    lurch: float  # the palm's largest move in one frame, against its usual one
    spike: float  # how far one frame's change stands out from those before and after
    plunge: float  # the sharpest rise in change from one frame to the next
    late_change: float  # the mean change in a frame for the rest of the bend
    blur: float  # the log of the contrast that was lost


# For each way to cheat, the weights of the evidence against it.
# `python -m benchmarks.liveness.fit` fits them.
WEIGHTS = {
    "the skin stayed like a print": {"bias": -1.93, "early_fall": 15.13, "fall_in_fist": 2.62},
    "the hand moved like folded paper": {
        "bias": -0.17,
        "early_fall": 3.89,
        "fall_in_fist": 5.31,
        "stretch": 3.02,
        "early_change": 3.54,
        "doubt": -3.93,
        "lurch": -1.75,
    },
    "the hand changed too suddenly": {
        "bias": 9.09,
        "spike": -6.11,
        "plunge": -2.37,
        "late_change": 3.23,
        "blur": -4.79,
    },
}


@dataclass(frozen=True)
class Score:
    value: float
    weakest: str  # the key of WEIGHTS that held it down most

    @property
    def detail(self) -> str:
        return f"{self.weakest}: score {self.value:.1f}"


def score_of(evidence: Evidence) -> Score:
    """The soft minimum of the weighted sums, because a living hand answers every doubt."""
    measures = {"bias": 1.0, **vars(evidence)}
    sums = {
        doubt: sum(weight * measures[name] for name, weight in weights.items())
        for doubt, weights in WEIGHTS.items()
    }
    value = -np.logaddexp.reduce([-total for total in sums.values()])
    return Score(float(value), min(sums, key=sums.__getitem__))
