"""Measure one closing of the hand, to tell living skin from a print that is folded or swapped.

The landmarks cannot tell: the network imagines bent fingers on half of all folded photographs.
The skin can. Before the fingers are a third closed, a palm has stretched and puckered so that it
is no longer a copy of itself, although each frame is like the last. A print stays a copy however
it is bent. A swap changes the palm too, but in one step.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from kiosk.attempt.pose import PALM, travel
from kiosk.attempt.score import Evidence
from kiosk.attempt.skin import (
    Patch,
    compare,
    cut_patch,
    find_skin,
    likeness_level,
    placement_of,
    skin_of,
)
from kiosk.attempt.tracking import Sighting

# Closures. Later than EARLY, a flap of paper could hide the print that gives it away.
ONSET, EARLY = 0.1, 0.3
# The skin starts to change before the fingers look bent.
REFERENCE_LEAD_SECONDS = 0.3
SAME_SKIN_LIKENESS = 0.8


@dataclass(frozen=True)
class Moment:
    """One frame of the gesture."""

    sighting: Sighting
    closure: float  # 0 as the hand was recognised, and about 1 in a fist
    patch: Patch
    step: float  # the skin's likeness level to the frame before
    moved: float  # by the palm since then, in palm sizes

    @property
    def at(self) -> float:
        return self.sighting.frame.captured_at


def moment_after(
    last: Moment | None, sighting: Sighting, closure: float, skin: NDArray[np.bool_]
) -> Moment:
    patch = cut_patch(sighting.frame.image, placement_of(sighting.hand))
    if last is None:
        return Moment(sighting, closure, patch, math.nan, 0)
    likeness = compare(last.patch, patch)[1][skin]
    if likeness.mean() < 0.85:
        unmoved = cut_patch(sighting.frame.image, last.patch.placement)
        likeness = max(likeness, compare(last.patch, unmoved)[1][skin], key=np.mean)
    moved = travel(last.sighting.hand, sighting.hand, PALM)
    return Moment(sighting, closure, patch, likeness_level(likeness), moved)


def from_reference(recent: Sequence[Moment]) -> list[Moment]:
    """The moments since the hand was last at rest."""
    rest = min(moment.closure for moment in recent) + ONSET
    onset = max(moment.at for moment in recent if moment.closure < rest)
    earlier = sum(moment.at <= onset - REFERENCE_LEAD_SECONDS + 1e-3 for moment in recent)
    return list(recent)[max(earlier - 1, 0) :]


class Bend:
    """`moments`, three or more, run from the open hand to the first that is closed past EARLY."""

    def __init__(self, moments: Sequence[Moment], skin: NDArray[np.bool_]) -> None:
        reference, before, after = moments[0], moments[-2], moments[-1]
        self.reference = reference.sighting
        measures = []
        for moment in (moments[1], before, after):
            image = moment.sighting.frame.image
            found = find_skin(reference.patch, skin, image, [moment.patch.placement])
            contrast = np.median(found.patch.contrast[skin])
            measures.append((likeness_level(found.likeness), contrast))
        level, contrast = (
            np.interp(EARLY, (before.closure, after.closure), pair)
            for pair in zip(*measures[1:], strict=True)
        )
        self._fall = min(measures[0][0] - level, 2)
        self._blur = min(math.log(contrast / np.median(reference.patch.contrast[skin])), 0)
        self._worst_step = min(moment.step for moment in moments[1:])
        self._steps: list[float] = []
        self._jump, self._presence = 0.0, 1.0
        for moment in moments[1:]:
            self.add(moment)

    def add(self, moment: Moment) -> None:
        self._steps.append(moment.step)
        self._jump = max(self._jump, moment.moved)
        self._presence = min(self._presence, moment.sighting.hand.presence)

    def evidence(self) -> Evidence:
        return Evidence(
            fall=self._fall,
            presence=min(-math.log(1.001 - self._presence), 4.2),
            blur=self._blur,
            worst_step=self._worst_step,
            spike=float(np.diff(self._steps, 2).max(initial=0)) / 2,
            jump=self._jump,
        )


def is_same_skin(first: Sighting, second: Sighting) -> bool:
    """Of two open hands. It needs only the palm, whatever the fingers have begun to do."""
    sought = cut_patch(first.frame.image, placement_of(first.hand))
    found = find_skin(sought, skin_of(first.hand), second.frame.image, [placement_of(second.hand)])
    return bool(np.quantile(found.likeness, 0.7) >= SAME_SKIN_LIKENESS)
