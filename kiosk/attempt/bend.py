"""Measure one closing of the hand, to tell living skin from a print that is folded or swapped.

The landmarks cannot tell: the network imagines bent fingers on half of all folded photographs.
The skin can. Before the fingers are a third closed, a palm has stretched and puckered so that it
is no longer a copy of itself, although each frame is like the last. A print stays a copy however
it is bent. A swap changes the palm too, but in one step.
"""

import math
import statistics
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from kiosk.attempt.pose import PALM, travel
from kiosk.attempt.score import Evidence
from kiosk.attempt.skin import (
    BEST,
    SURELY_FOUND,
    TYPICAL,
    Found,
    Patch,
    compare,
    cut_patch,
    find_skin,
    likeness_levels,
    placement_of,
    skin_of,
)
from kiosk.attempt.tracking import Sighting
from kiosk.vision.hand import Floats

# Closures. Later than EARLY, a flap of paper could hide the print that gives it away.
ONSET, EARLY = 0.1, 0.3
# The skin starts to change before the fingers look bent.
REFERENCE_LEAD_SECONDS = 0.3
RECENT_SECONDS = 1.2
SAME_SKIN_LIKENESS = 0.8


# The skin is measured on another core, so that the hand is followed at an even beat meanwhile.
in_background = ThreadPoolExecutor(1, "skin").submit


@dataclass(frozen=True)
class Moment:
    """One frame of the gesture."""

    sighting: Sighting
    closure: float  # 0 as the hand was recognised, and about 1 in a fist

    @property
    def at(self) -> float:
        return self.sighting.frame.captured_at

    @cached_property
    def patch(self) -> Patch:
        return cut_patch(self.sighting.frame.image, placement_of(self.sighting.hand))


class LeadIn:
    """The moments since the hand was last at rest. Each holds a frame, so no more are kept."""

    def __init__(self, first: Moment) -> None:
        self.moments = [first]
        self._closures = {first.at: first.closure}

    def add(self, moment: Moment) -> None:
        since = moment.at - RECENT_SECONDS
        self._closures = {at: closure for at, closure in self._closures.items() if at >= since}
        self._closures[moment.at] = moment.closure
        rest = min(self._closures.values()) + ONSET
        onset = max(at for at, closure in self._closures.items() if closure < rest)
        moments = [each for each in (*self.moments, moment) if each.at >= since]
        earlier = sum(each.at <= onset - REFERENCE_LEAD_SECONDS + 1e-3 for each in moments)
        self.moments = moments[max(earlier - 1, 0) :]


class Bend:
    """`moments`, three or more, run from the open hand to the first that is closed past EARLY."""

    def __init__(self, moments: Sequence[Moment], skin: NDArray[np.bool_]) -> None:
        self.reference = self._last = moments[0]
        self._skin = skin
        # The next frame shows how well this camera can repeat this skin.
        self._at_rest = in_background(self._find, moments[1])
        self._early = in_background(self._measure_early, *moments[-2:])
        self._early_steps = len(moments) - 1
        self._steps: list[Future[Floats]] = []
        self._moves: list[float] = []  # of the palm, in palm sizes
        self._least_presence, self._fist = 1.0, moments[-1]
        for moment in moments[1:]:
            self.add(moment)

    def _find(self, moment: Moment) -> Found:
        return find_skin(
            self.reference.patch, self._skin, moment.sighting.frame.image, moment.patch
        )

    def _measure(self, moment: Moment) -> NDArray[np.float64]:
        found = self._find(moment)
        then, now = (np.median(p.contrast[self._skin]) for p in (self.reference.patch, found.patch))
        return np.array(
            [likeness_levels(found.likeness)[BEST], found.stretch, math.log(then / now)]
        )

    def _measure_early(self, before: Moment, after: Moment) -> NDArray[np.float64]:
        share = (EARLY - before.closure) / (after.closure - before.closure)
        return (1 - share) * self._measure(before) + share * self._measure(after)

    def _step(self, last: Moment, moment: Moment) -> Floats:
        """The skin's likeness levels from one frame to the next."""
        likeness = compare(last.patch, moment.patch)[1][self._skin]
        if likeness.mean() < SURELY_FOUND:  # the landmarks may have slipped on skin that kept still
            unmoved = cut_patch(moment.sighting.frame.image, last.patch.placement)
            likeness = max(likeness, compare(last.patch, unmoved)[1][self._skin], key=np.mean)
        return likeness_levels(likeness)

    def add(self, moment: Moment) -> None:
        last, self._last = self._last, moment
        self._steps.append(in_background(self._step, last, moment))
        self._moves.append(travel(last.sighting.hand, moment.sighting.hand, PALM))
        self._least_presence = min(self._least_presence, moment.sighting.hand.presence)
        self._fist = max(self._fist, moment, key=lambda moment: moment.closure)

    def evidence(self) -> Evidence:
        in_fist = likeness_levels(in_background(self._find, self._fist).result().likeness)
        rest = likeness_levels(self._at_rest.result().likeness)
        level, stretch, blur = self._early.result()
        opened = self.reference.sighting.hand
        steps, early = np.array([step.result() for step in self._steps]), self._early_steps
        return Evidence(
            early_fall=float(np.clip(math.log(rest[BEST] / level), 0, 0.7)),
            fall_in_fist=float(np.clip(math.log(rest[BEST] / in_fist[BEST]), 0, 1)),
            stretch=math.log(np.clip(stretch, 0.1, 1.2)),
            early_change=min(float(rest[TYPICAL] - steps[:early, TYPICAL].min()), 1.5),
            doubt=max(sureness(opened.presence) - sureness(self._least_presence), 0),
            lurch=max(self._moves) / (statistics.median(self._moves) + 0.03),
            spike=float(np.diff(steps[:, BEST], 2).max(initial=0)) / 2,
            plunge=float(-np.diff(np.log(steps[:, BEST])).min()),
            late_change=min(float(rest[BEST] - steps[early - 1 :, BEST].mean()), 1.2),
            blur=max(blur, 0),
        )


def sureness(presence: float) -> float:
    return min(-math.log(1.001 - presence), 4.6)


def is_same_skin(first: Sighting, second: Sighting) -> bool:
    """Of two open hands. It needs only the palm, whatever the fingers have begun to do."""
    sought = cut_patch(first.frame.image, placement_of(first.hand))
    guess = cut_patch(second.frame.image, placement_of(second.hand))
    found = find_skin(sought, skin_of(first.hand), second.frame.image, guess)
    return bool(np.quantile(found.likeness, 0.7) >= SAME_SKIN_LIKENESS)
