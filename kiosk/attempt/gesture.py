"""The gesture: from an open hand, by way of a bend that is proved, back to an open hand."""

from dataclasses import dataclass

import numpy as np

from kiosk.attempt.bend import BENT, BENT_FINGERS, FIST_FINGERS, Bend
from kiosk.attempt.pose import OPEN_REACH, reaches, thumb_reach
from kiosk.attempt.tracking import Sighting
from kiosk.ipc.messages import Hint
from kiosk.vision.hand import Floats

STRAIGHT = 0.8  # of each finger's reach when the hand was recognised
THUMB_BESIDE_PALM = 1.0
# Two pictures, of an open hand and of its fist, have no pose in between.
HALFWAY = (0.2, 0.8)
# The skin starts to change before the fingers look bent, so a bend is judged from further back.
STILLS_SPAN_SECONDS = 0.42
STILLS_APART_SECONDS = 0.09
REST_SECONDS = 0.25
TOO_QUICK = "the bend was too quick to follow"


@dataclass(frozen=True)
class Outcome:
    is_live: bool
    began_with: Sighting


class Gesture:
    def __init__(self, recognised: Sighting) -> None:
        self.hint: Hint = "bend_fingers"
        self.detail = "the fingers stayed straight"  # what is lacking so far
        reach = reaches(recognised.hand)
        self._working = reach >= OPEN_REACH  # a finger that never opens proves nothing
        self._full_reach = reach.clip(OPEN_REACH, 1)
        self._thumb_out = STRAIGHT * min(thumb_reach(recognised.hand), THUMB_BESIDE_PALM)
        self._stills = [recognised]  # the latest sightings of the hand open and at rest
        self._bend: Bend | None = None
        self._reaches: list[Floats] = []  # since the bend began
        self._was_bent = False

    @property
    def is_reopening(self) -> bool:
        return bool(self._bend and self._bend.is_proved and self._reaches[-1].min() > BENT)

    def see(self, sighting: Sighting) -> Outcome | None:
        """An outcome comes each time that bent fingers are straight again."""
        reach = np.where(self._working, reaches(sighting.hand) / self._full_reach, 1).clip(max=1)
        straight = bool(np.all(reach > STRAIGHT)) and thumb_reach(sighting.hand) > self._thumb_out
        at_rest = straight and sighting.is_steady
        outcome = None
        if straight and self._bend and self._was_bent:
            outcome = self._judge(self._bend, at_rest)

        if at_rest:
            self._keep_still(sighting)
        if self._has_rested():
            self._bend, self._reaches = None if at_rest else Bend(self._stills), []
        if self._bend and not at_rest:
            self._stills = []
        if self._bend:
            self._follow(self._bend, sighting, reach)

        if straight and not self._was_bent:
            self.hint = "bend_fingers"
        elif np.sum(reach <= BENT) >= FIST_FINGERS or not self._bend or self._bend.is_settled:
            self.hint = "open_hand"
        return outcome

    def _keep_still(self, sighting: Sighting) -> None:
        ages = [sighting.frame.captured_at - still.frame.captured_at for still in self._stills]
        if not ages or ages[-1] >= STILLS_APART_SECONDS:
            recent = sum(age <= STILLS_SPAN_SECONDS for age in ages)
            self._stills = [*self._stills[len(ages) - recent :], sighting]

    def _has_rested(self) -> bool:
        """Fingers that only pass through straight do not end a bend that may yet be proved."""
        times = [still.frame.captured_at for still in self._stills]
        needed = REST_SECONDS if self._bend and not self._bend.is_settled else STILLS_APART_SECONDS
        return bool(times) and times[-1] - times[0] >= needed

    def _follow(self, bend: Bend, sighting: Sighting, reach: Floats) -> None:
        bend.see(sighting, reach)
        self._reaches.append(reach)
        if np.sum(reach <= BENT) >= BENT_FINGERS:
            self._was_bent = True
            unproved = bend.doubt or TOO_QUICK
            self.detail = "the hand was not opened again" if bend.is_proved else unproved

    def _judge(self, bend: Bend, at_rest: bool) -> Outcome | None:
        closures = 1 - np.mean(self._reaches, axis=1)
        least, most = np.multiply(HALFWAY, closures.max())
        is_live = bend.is_proved and bool(np.any((closures > least) & (closures < most)))
        # In mid-bend the landmarks can snap to straight for a frame, so be slow to give up.
        if not (is_live or at_rest):
            return None
        if bend.is_proved and not is_live:
            self.detail = TOO_QUICK
        self._bend, self._was_bent, self._stills = None, False, []
        return Outcome(is_live, bend.start)
