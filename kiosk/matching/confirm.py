"""Confirm a candidate: score how much better two hands agree than two strangers' would.

A score depends on the two pictures alone. Strangers score 0 or a little less, with a standard
deviation of about `STRANGER_DEVIATION`, whatever the skin, the camera and the evidence.
"""

import math
from collections.abc import Iterable, Sequence
from itertools import batched
from typing import NamedTuple

import numpy as np

from kiosk.matching.align import Doubles, aligned_agreement, at_every_shift, correlate
from kiosk.matching.codes import BLOCK, BLOCKS, FINGER_BLOCKS, GRIDS, Blocks, Codes, unpack_codes
from kiosk.matching.template import Template
from kiosk.vision.hand import Floats

# What strangers' agreement is, for the fingers and the palm, as weights of `Comparison.traits`.
# `python -m benchmarks.fit_score` fits them.
CHANCE_MEAN = np.array([[18.8, 22.1, 2.5, 1.7, 14.4], [10.9, 10.7, 3.0, 0.7, 6.6]])
CHANCE_LOG_DEVIATION = np.array([[0.69, -0.12, 0.41, 0.36, 0.73], [0.5, -0.54, 0.74, 0.09, 0.85]])
PARTS_CORRELATION = 0.12
# Light lines must not lower the prediction, since they are no less likely to agree than noise.
MIN_LINE_LIKENESS = -0.05

STRANGER_DEVIATION = 0.8
# In two large pictures of a whole hand an owner has points to spare, and a look-alike has none.
CAUTION_PER_DETAIL = 0.8
WHOLE_PART = 0.95  # the evidence of a part that is all in view
# Each finger is aligned by itself, but what is left of a mostly hidden palm is seldom aligned.
WEIGHT_POWERS = np.array([1, 3])
MIN_EVIDENCE = 0.4  # of the whole hand
MATCHING_BLOCK_AGREEMENT = 4
BATCH_PICTURES = 16  # more would not fit in the cache

THRESHOLD = 5.5
THRESHOLD_PICTURES = 20
# Strangers' scores thin out at least tenfold with each such step.
TAIL_PER_DECADE = 0.85

_PART_SIZES = np.array([FINGER_BLOCKS, BLOCKS - FINGER_BLOCKS])
_MEAN_OF_PARTS = np.repeat(np.diag(1 / _PART_SIZES), _PART_SIZES, axis=0)


def threshold_for(pictures: int) -> float:
    """Every enrolled picture is one more chance for a stranger, so a larger site asks for more."""
    return THRESHOLD + TAIL_PER_DECADE * math.log10(max(pictures / THRESHOLD_PICTURES, 1))


class Comparison(NamedTuple):
    """Pairs of hands compared. A pair has a row for the fingers and one for the palm."""

    agreement: Doubles
    evidence: Doubles  # about 1 if both pictures show all of the part, and 0 if either hides it
    traits: Doubles  # 1, the evidence, and that times log shared grain and `line_likeness`
    detail: Floats  # of the smaller picture

    def above_chance(
        self, mean: Doubles = CHANCE_MEAN, log_deviation: Doubles = CHANCE_LOG_DEVIATION
    ) -> Doubles:
        """Each part's agreement above that of strangers, in their standard deviations."""
        excess = self.agreement - np.vecdot(self.traits, mean)
        return np.asarray(excess / np.exp(np.vecdot(self.traits, log_deviation)))

    def score(self, above_chance: Doubles) -> Doubles:
        """Both parts as one score, or 0 if the pictures have too little skin in common."""
        weights = (self.evidence / WHOLE_PART) ** WEIGHT_POWERS
        variance = np.vecdot(weights, weights) + 2 * PARTS_CORRELATION * weights.prod(axis=-1)
        score = STRANGER_DEVIATION * np.vecdot(weights, above_chance) / np.sqrt(variance)
        score -= CAUTION_PER_DETAIL * self.detail * self.evidence.min(axis=-1)
        return np.where(self.evidence @ _PART_SIZES >= MIN_EVIDENCE * BLOCKS, score, 0)


class Probe:
    """A shown hand's blocks at every shift, ready for many comparisons."""

    def __init__(self, shown: Template) -> None:
        self._shifted = at_every_shift(shown.pattern)
        self._own = unpack_codes([shown.codes])

    def _compare_blocks(self, enrolled: Blocks) -> tuple[Floats, Floats, Floats]:
        """Each block's agreement at every shift, its evidence, and its shared grain.

        Chance products vary more when both blocks have a like, coarse grain (Bartlett's formula),
        so such a block counts for less.
        """
        energy = self._own.grain[..., 0] * enrolled.grain[..., 0]
        overlap = np.vecdot(self._own.grain[..., 1:], enrolled.grain[..., 1:])
        grain = 1 + 2 * np.maximum(overlap, 0) / (energy + 0.02)
        weights = math.sqrt(3) / BLOCK / grain
        agreement = correlate(self._shifted, enrolled.pixels * weights[..., None])
        return agreement, np.sqrt(energy), grain

    def compare(self, enrolled: Sequence[Codes]) -> Comparison:
        """With one picture or more. A few at once take half the time each."""
        own, blocks = self._own, unpack_codes(enrolled)
        agreement, evidence, grain = self._compare_blocks(blocks)
        seen = np.maximum(evidence @ _MEAN_OF_PARTS, 1e-3)
        shared_grain = (evidence * np.log(grain)) @ _MEAN_OF_PARTS
        lines = own.lines.clip(MIN_LINE_LIKENESS) + blocks.lines.clip(MIN_LINE_LIKENESS)
        traits = np.dstack([np.ones_like(seen), seen, shared_grain, lines * seen[..., None]])
        detail = np.minimum(own.detail, blocks.detail)
        return Comparison(aligned_agreement(agreement), seen, traits, detail)

    def similarities(self, enrolled: Iterable[Codes]) -> list[float]:
        comparisons = map(self.compare, batched(enrolled, BATCH_PICTURES, strict=False))
        return [score for each in comparisons for score in each.score(each.above_chance()).tolist()]

    def similarity(self, enrolled: Codes) -> float:
        return self.similarities([enrolled])[0]

    def matching_blocks(self, enrolled: Codes) -> list[Floats]:
        """For drawing: a grid for each region, of 1 for a match, 0 for none and NaN for no skin."""
        [agreement], [evidence], _ = self._compare_blocks(unpack_codes([enrolled]))
        matching = agreement.max(axis=(1, 2)) >= MATCHING_BLOCK_AGREEMENT
        ends = np.cumsum([math.prod(grid) for grid in GRIDS[:-1]])
        parts = np.split(np.where(evidence > 0, matching, np.float32("nan")), ends)
        return [part.reshape(grid) for part, grid in zip(parts, GRIDS, strict=True)]


def similarity(shown: Template, enrolled: Template) -> float:
    return Probe(shown).similarity(enrolled.codes)
