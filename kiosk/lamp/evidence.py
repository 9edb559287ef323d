"""How much a hand's brightness proves that the lamp shone on it, as one likelihood ratio.

A Kalman filter follows the logarithm of the brightness. From the earlier ticks it has learnt the
level, the lamp's rise and the ripple of mains lighting. For the next tick it says how likely the
frame is with the lamp on and with it off. The evidence is multiplied by the likelihood under the
true level, divided by the mean likelihood over the coin's two sides.

A video cannot depend on a coin that is tossed after it was filmed. So for any video that factor
has a mean of 1, and by Ville's inequality the product ever reaches N with a chance of at most
1 in N. This holds whatever the filter's numbers are. They decide only how soon a live hand passes.
`python -m benchmarks.liveness.lamp` measures both.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from kiosk.ipc.messages import LampTick
from kiosk.lamp.pattern import TICK_SECONDS

type Array = NDArray[np.float64]

# From the end of the palm's exposure to the frame's time stamp. A Pi stamps a frame as its first
# row is read, which is before the palm's rows, and a USB camera stamps it on arrival.
DELAYS_SECONDS = np.arange(-0.03, 0.111, 0.007)
# The shutter's time, and the time that the rolling shutter takes to cross the palm.
EXPOSURE_SECONDS = 0.014
RIPPLE_HERTZ = np.array([100.0, 120.0])

# Light is in natural logarithms. Each spread, noise and drift is a standard deviation.
# The rise, its spread and its chance: for a lit room, and for a dark one.
RISES = np.array([(0.4, 0.15, 0.8), (1.5, 1.0, 0.2)])
LEAST_EXPECTED_RISE = 0.15  # a filter that came to expect none could never learn again
RIPPLE_SPREAD = 0.1
NOISE = 0.015
# In one tick. The ripple's phase drifts as the palm moves among its bands.
LEVEL_DRIFT, RIPPLE_DRIFT, RISE_DRIFT_SHARE = 0.03, 0.015, 0.04
# As shares of the rise: in a frame after a switch, and in one exposed during a switch.
SWITCH_NOISE, PARTIAL_NOISE = 0.08, 0.16
TAILS = 3.0  # Student's degrees of freedom, so that a shadow or a change of exposure is survived
JUMP_DEVIATIONS = 1.5

# One filter runs for each delay and each rise.
FILTER_DELAYS = np.repeat(DELAYS_SECONDS, len(RISES))
FILTER_RISES, FILTER_RISE_SPREADS, _RISE_CHANCES = np.tile(RISES.T, len(DELAYS_SECONDS))
FIRST_WEIGHTS: Array = _RISE_CHANCES / len(DELAYS_SECONDS)

LEVEL, RISE = 0, 1  # places in a filter's state, before the ripple's terms


@dataclass(frozen=True)
class Evidence:
    bits: Array  # after each tick
    weights: Array  # how well each filter has done, as shares
    delay_seconds: float
    rise: float  # the light that the lamp adds to the hand, as a share of the other light


def weigh(
    ticks: Sequence[LampTick], times: Array, levels: Array, weights: Array = FIRST_WEIGHTS
) -> Evidence:
    """`levels` is the logarithm of the light on the hand in the frames stamped `times`.

    The filters' evidence is averaged by `weights`, which must not depend on these ticks.
    """
    frames, shares = _frames_of(ticks, times)
    phases = 2 * np.pi * (times[:, None] - times[0]) * RIPPLE_HERTZ
    terms = np.column_stack([np.ones((len(times), 2)), np.cos(phases), np.sin(phases)])

    filters = _Filters(levels[0])
    logs, steps = np.zeros(frames.shape), np.zeros(frames.shape)
    for number, tick in enumerate(ticks):
        was_lit, seen = ticks[max(number - 1, 0)].lit, frames[number]
        factors, steps[number] = filters.bet(
            tick, was_lit, shares[number], terms[seen], levels[seen]
        )
        logs[number] = np.log(factors) if number else 0.0

    logs = logs.cumsum(axis=0) + np.log(weights)
    totals, best = np.asarray(np.logaddexp.reduce(logs, axis=1)), logs[-1].argmax()
    signs = np.diff([int(tick.lit) for tick in ticks], prepend=ticks[0].lit)
    rises = (signs * steps[:, best])[(signs != 0) & (shares[:, best] == 1)]
    return Evidence(
        bits=totals / np.log(2),
        weights=np.exp(logs[-1] - totals[-1]),
        delay_seconds=float(FILTER_DELAYS[best]),
        rise=float(np.expm1(np.median(rises))) if len(rises) else 0.0,
    )


def _frames_of(ticks: Sequence[LampTick], times: Array) -> tuple[NDArray[np.intp], Array]:
    """For each tick and filter, the frame that shows the tick best, and how much of it does."""
    starts = np.array([tick.began_at for tick in ticks])[:, None] + FILTER_DELAYS
    ends = np.vstack([starts[1:], starts[-1:] + TICK_SECONDS])
    first_whole = np.searchsorted(times, starts + EXPOSURE_SECONDS)
    frames = np.minimum(first_whole, np.searchsorted(times, ends) - 1).clip(0)
    shares = ((times[frames] - starts) / EXPOSURE_SECONDS).clip(0, 1)
    return frames, np.where(times[frames] < ends, shares, 0.0)


class _Filters:
    """Kalman filters side by side. The state is the level, the rise and the ripple's terms."""

    def __init__(self, level: float) -> None:
        shape = len(FILTER_DELAYS), 2 + 2 * len(RIPPLE_HERTZ)
        self._identity = np.eye(shape[1])
        self._state = np.zeros(shape)
        self._state[:, LEVEL], self._state[:, RISE] = level, FILTER_RISES
        self._drift = np.full(shape, RIPPLE_DRIFT)
        self._drift[:, LEVEL] = LEVEL_DRIFT
        spreads = np.full(shape, RIPPLE_SPREAD)
        spreads[:, LEVEL], spreads[:, RISE] = 10.0, FILTER_RISE_SPREADS
        self._covariance = spreads[:, None] ** 2 * self._identity

    def bet(
        self, tick: LampTick, was_lit: bool, shares: Array, terms: Array, levels: Array
    ) -> tuple[Array, Array]:
        """Each filter's factor for this tick, and how far the light is from that with no switch.

        The filters then learn from the tick's true level.
        """
        rise = self._state[:, RISE] = np.maximum(self._state[:, RISE], LEAST_EXPECTED_RISE)
        self._drift[:, RISE] = RISE_DRIFT_SHARE * rise
        self._covariance += self._drift[:, None] ** 2 * self._identity

        switched = np.array([[False], [True]])  # the coin's two sides
        sides = np.stack([terms, terms])
        sides[..., RISE] = was_lit + (1 - 2 * was_lit) * switched * shares
        errors = levels - (sides * self._state).sum(axis=-1)
        links = (self._covariance @ sides[..., None])[..., 0]
        variances = (links * sides).sum(axis=-1) + NOISE**2
        variances[1] += (rise * np.where(shares < 1, PARTIAL_NOISE, SWITCH_NOISE)) ** 2
        likelihoods = (1 + errors**2 / variances / TAILS) ** (-(TAILS + 1) / 2) / np.sqrt(variances)

        true, is_seen = int(tick.lit != was_lit), shares > 0
        mean = tick.chance * likelihoods[true] + (1 - tick.chance) * likelihoods[1 - true]
        self._learn(errors[true] * is_seen, variances[true], links[true] * is_seen[:, None])
        return np.where(is_seen, likelihoods[true] / mean, 1.0), errors[0]

    def _learn(self, errors: Array, variances: Array, links: Array) -> None:
        """A large error is put down to a jump in the level, so that it spoils nothing else."""
        jumps = np.maximum((errors / JUMP_DEVIATIONS) ** 2 - variances, 0)
        self._covariance[:, LEVEL, LEVEL] += jumps
        links[:, LEVEL] += jumps
        gains = links / (variances + jumps)[:, None]
        self._state += gains * errors[:, None]
        self._covariance -= gains[:, :, None] * links[:, None]
