"""Follow a recognised hand from open, through a fist, to open again, and say what to do next."""

from dataclasses import dataclass

import numpy as np

from kiosk.attempt.bend import EARLY, ONSET, Bend, LeadIn, Moment
from kiosk.attempt.pose import OPEN_REACH, reaches
from kiosk.attempt.score import Evidence, Score, score_of
from kiosk.attempt.skin import skin_of
from kiosk.attempt.tracking import Sighting
from kiosk.ipc.messages import Hint

BENT_REACH = 0.35  # of a finger's reach when the hand was recognised
FIST_FINGERS = 3
OPEN_CLOSURE = 0.2
FIST_SECONDS = 0.2  # that are still measured
# In mid-bend, the landmarks can snap to straight for a frame.
REOPENED_SECONDS = 0.12


@dataclass(frozen=True)
class Outcome:
    evidence: Evidence
    score: Score
    began_with: Sighting


class Gesture:
    def __init__(self, recognised: Sighting) -> None:
        self.hint: Hint = "bend_fingers"
        self.detail = "the fingers stayed straight"  # what is lacking so far
        reach = reaches(recognised.hand)
        self._working = reach >= OPEN_REACH  # a finger that never opens proves nothing
        self._full_reach = reach.clip(OPEN_REACH, 1)
        self._skin = skin_of(recognised.hand)
        self._closure = 0.0
        self._closed_at = recognised.frame.captured_at  # when it was last seen not open
        self._seen_at = recognised.frame.captured_at
        self._start_again(recognised)

    @property
    def is_under_way(self) -> bool:
        return self._lead_in is None or self._closure > ONSET / 2

    @property
    def is_measuring(self) -> bool:
        """From the cue until a little after the fist."""
        return self._fist_at is None or self._seen_at - self._fist_at <= FIST_SECONDS

    def _start_again(self, sighting: Sighting) -> None:
        self.hint = "bend_fingers"
        self._lead_in: LeadIn | None = LeadIn(Moment(sighting, self._closure))  # until it closes
        self._bend: Bend | None = None  # None too if the closing came too soon to be measured
        self._fist_at: float | None = None

    def see(self, sighting: Sighting) -> Outcome | None:
        """An outcome comes each time that a measured fist is open again."""
        now = self._seen_at = sighting.frame.captured_at
        reach = (reaches(sighting.hand) / self._full_reach)[self._working].clip(-0.2, 1)
        self._closure = 1 - float(reach.mean())
        if self._closure >= OPEN_CLOSURE:
            self._closed_at = now
        elif self._fist_at is not None or (
            self._lead_in is None and now - self._closed_at > REOPENED_SECONDS
        ):
            outcome = self._judge()
            self._start_again(sighting)
            return outcome

        if self.is_measuring:
            self._measure(Moment(sighting, self._closure))
        if self._fist_at is None and np.sum(reach <= BENT_REACH) >= FIST_FINGERS:
            self._fist_at = now
            self.hint, self.detail = "open_hand", "the hand was not opened again"
        return None

    def _measure(self, moment: Moment) -> None:
        if self._bend:
            self._bend.add(moment)
        elif lead_in := self._lead_in:
            lead_in.add(moment)
            if moment.closure >= EARLY:
                self._lead_in, self.detail = None, "the fingers did not close far enough"
                if len(lead_in.moments) >= 3:
                    self._bend = Bend(lead_in.moments, self._skin)

    def _judge(self) -> Outcome | None:
        if self._fist_at is None:
            return None
        if self._bend is None:
            self.detail = "the fist came before the cue"
            return None
        evidence = self._bend.evidence()
        return Outcome(evidence, score_of(evidence), self._bend.reference.sighting)
