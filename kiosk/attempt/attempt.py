"""One hand shown: recognise it, watch it bend, know it again, and give one verdict."""

import secrets
from dataclasses import dataclass

from kiosk.attempt import reasons
from kiosk.attempt.bend import is_same_skin
from kiosk.attempt.gesture import Gesture
from kiosk.attempt.pose import is_open
from kiosk.attempt.sampler import FrameSampler
from kiosk.attempt.tracking import Sighting, Turn
from kiosk.camera.frame import Frame
from kiosk.ipc.messages import Hint, Verdict
from kiosk.lamp.history import LampHistory
from kiosk.lamp.meter import Reflection, ReflectionMeter
from kiosk.matching.confirm import THRESHOLD, similarity
from kiosk.matching.matcher import Match, Matcher
from kiosk.matching.template import Reading, Template, read_hand
from kiosk.vision.hand import Hand

# The pauses between samples grow, so that the person has time to do better.
PAUSES_BEFORE_BEND_SECONDS = (0.15, 0.3, 0.6, 1.0)
PAUSES_AFTER_BEND_SECONDS = (0.03, 0.06, 0.15, 0.3, 0.5, 0.8)
# Each frame that is searched for in the gallery is one more chance for a stranger, and the
# estimate of false admits counts them all. Later frames can only uphold the name found.
MAX_IDENTIFIED_FRAMES = len(PAUSES_BEFORE_BEND_SECONDS) + 1

MAX_BENDS = 3
SCORE_PER_FAILED_BEND = 1.0  # so that three tries are not three times the chance for a print
LONGEST_SECONDS = 15.0
GLIMPSE_SECONDS = 0.5  # a hand that passes by is no attempt
BUNDLE_SECONDS = 3.0  # there is none while a new one loads


@dataclass(frozen=True)
class Enrolled:
    """Whom a bundle knows."""

    bundle_number: int
    matcher: Matcher
    no_fist_ids: frozenset[str] = frozenset()  # who is excused the gesture


@dataclass
class Candidate:
    """A recognised hand, and what it has proved since on one unbroken track."""

    match: Match
    sighting: Sighting
    template: Template
    gesture: Gesture | None  # None if the person is excused
    matcher: Matcher
    sampler_after: FrameSampler | None = None  # once it has bent

    def was_still_shown(self, later: Sighting) -> bool:
        """Between the recognition and the bend, another hand may have slipped into the track."""
        return is_same_skin(self.sighting, later) or self.is_same_hand(
            read_hand(later.frame.image, later.hand).template
        )

    def is_same_hand(self, shown: Template | None) -> bool:
        """A new pose may be less like the first frame than like an enrolled picture."""
        return shown is not None and (
            similarity(shown, self.template) >= THRESHOLD
            or self.matcher.identify(shown).person_id == self.match.person_id
        )


class Attempt:
    """Feed it the sightings of one hand until `is_over`. With no `lamp`, none is wired."""

    def __init__(self, started_at: float, liveness: bool, lamp: LampHistory | None) -> None:
        self.hint: Hint = "hold_still"
        self.is_over = False
        self.reflection: Reflection | None = None
        self._started_at = self._seen_at = self._had_bundle_at = started_at
        self._liveness = liveness
        self._sampler = FrameSampler(PAUSES_BEFORE_BEND_SECONDS, "spread_fingers")
        self._failed_bends = 0
        self._bundle_number: int | None = None
        self._reading: Reading | None = None  # that of `_match`, if there is one
        self._match: Match | None = None
        self._refusal = (reasons.NOT_STEADY, "")  # the reason and detail, were it to end now
        self._candidate: Candidate | None = None
        self._meter = ReflectionMeter(lamp) if lamp else None

    @property
    def template(self) -> Template | None:
        """The last that was searched for."""
        return self._reading.template if self._reading else None

    @property
    def is_measuring_fist(self) -> bool:
        if (candidate := self._candidate) is None or candidate.sampler_after:
            return False
        return candidate.gesture is not None and candidate.gesture.is_measuring

    @property
    def turn(self) -> Turn:
        """It is in its gesture from the first movement of the fingers until the verdict."""
        if (candidate := self._candidate) is None:
            return "over" if self.is_over else "waiting"
        is_moving = candidate.gesture is not None and candidate.gesture.is_under_way
        return "in gesture" if is_moving or candidate.sampler_after else "waiting"

    def see_light(self, frame: Frame, hand: Hand | None) -> None:
        """For every frame, also one that is dark or shows no hand, before `see`."""
        if self._meter:
            self._meter.see(frame, hand.outline if hand else None)

    def see(self, sighting: Sighting, enrolled: Enrolled | None) -> Verdict | None:
        now = self._seen_at = sighting.frame.captured_at
        bundle_number = enrolled.bundle_number if enrolled else None
        if sighting.link != "unbroken" or bundle_number != self._bundle_number:
            self._forget()
        self._bundle_number = bundle_number

        if enrolled is None:
            self._refusal = (reasons.NO_BUNDLE, "")
            return self.give_up(now) if now - self._had_bundle_at > BUNDLE_SECONDS else None
        self._had_bundle_at = now
        if now - self._started_at > LONGEST_SECONDS or self._failed_bends >= MAX_BENDS:
            return self.give_up(now)
        if self._candidate is None:
            return self._recognise(sighting, enrolled)
        if self._candidate.gesture and self._candidate.sampler_after is None:
            return self._watch(sighting, self._candidate, self._candidate.gesture)
        return self._know_again(sighting, self._candidate)

    def give_up(self, now: float) -> Verdict | None:
        """The refusal that is still owed, if any is."""
        glimpsed = self._match is None and self._seen_at - self._started_at < GLIMPSE_SECONDS
        return None if self.is_over or glimpsed else self._end(None, *self._refusal, now)

    def _forget(self) -> None:
        """Drop all that was proved. The samples that were spent stay spent."""
        self._candidate = None
        if self._meter:
            self._meter.restart()

    def _recognise(self, sighting: Sighting, enrolled: Enrolled) -> Verdict | None:
        now, matcher = sighting.frame.captured_at, enrolled.matcher
        reading = self._sampler.take(sighting)
        self.hint = self._sampler.hint
        if reading and reading.problem and self._match is None:
            self._reading, self._refusal = reading, (reading.problem.reason, reading.problem.detail)
        if reading and reading.template:
            match = matcher.identify(reading.template)
            self._reading, self._match = reading, match
            if match.person_id and not self._liveness:
                return self._end(match.person_id, match.reason, "", now)
            if match.person_id:
                gesture = None if match.person_id in enrolled.no_fist_ids else Gesture(sighting)
                self._candidate = Candidate(match, sighting, reading.template, gesture, matcher)
                if gesture is None:
                    return self._know_again(sighting, self._candidate)
                self.hint, self._refusal = gesture.hint, (reasons.NO_GESTURE, gesture.detail)
                return None
            self._refusal = (match.reason, "")
        return self.give_up(now) if self._sampler.are_spent else None

    def _watch(self, sighting: Sighting, candidate: Candidate, gesture: Gesture) -> Verdict | None:
        outcome = gesture.see(sighting)
        self.hint, self._refusal = gesture.hint, (reasons.NO_GESTURE, gesture.detail)
        if outcome is None:
            return None
        if outcome.score.value > (needed := self._failed_bends * SCORE_PER_FAILED_BEND):
            if candidate.was_still_shown(outcome.began_with):
                return self._know_again(sighting, candidate)
            self._refusal = (reasons.HAND_CHANGED, "before the bend")
            self._forget()
        else:
            gesture.detail = f"{outcome.score.detail}, needs more than {needed:.0f}"
            self._refusal = (reasons.NO_GESTURE, gesture.detail)
        self._failed_bends += 1
        return None

    def _know_again(self, sighting: Sighting, candidate: Candidate) -> Verdict | None:
        now = sighting.frame.captured_at
        sampler = candidate.sampler_after or FrameSampler(PAUSES_AFTER_BEND_SECONDS, "open_hand")
        at_once, candidate.sampler_after = candidate.sampler_after is None, sampler
        if self._meter and not self._meter.has_seen_enough:
            self.hint = "hold_still" if is_open(sighting.hand) else "open_hand"
            self._refusal = (reasons.NO_REFLECTION, self._meter.measure().detail)
            return None
        # Fingers seldom open into the pose that they had, but the palm's skin is the same.
        if not (is_open(sighting.hand) and is_same_skin(candidate.sighting, sighting)):
            reading = sampler.take(sighting, even_if_moving=at_once)
            self.hint = sampler.hint
            if not candidate.is_same_hand(reading.template if reading else None):
                self._refusal = (reasons.HAND_CHANGED, "after the bend")
                return self.give_up(now) if sampler.are_spent else None
        if self._meter:
            self.reflection = self._meter.conclude()
            if not self.reflection.is_seen:
                return self._end(None, reasons.NO_REFLECTION, self.reflection.detail, now)
        return self._end(candidate.match.person_id, candidate.match.reason, "", now)

    def _end(self, person_id: str | None, reason: str, detail: str, now: float) -> Verdict:
        self.is_over = True
        self.hint = "remove_hand"
        is_excused = self._candidate is not None and self._candidate.gesture is None
        self._forget()
        return Verdict(
            attempt_id=secrets.token_hex(8),
            person_id=person_id,
            reason=reason,
            bundle_number=self._bundle_number,
            captured_at=now,
            usable_hand=self._match is not None,
            score=self._match.score if self._match else None,
            sharpness=self._reading.sharpness if self._reading else None,
            brightness=self._reading.brightness if self._reading else None,
            detail=detail,
            recognised_id=self._match.person_id if self._match and not person_id else None,
            gesture_waived=is_excused and person_id is not None,
        )
