"""Lends the pipeline to an enrolment while the door asks for one, and otherwise stands aside."""

import math
from pathlib import Path

from kiosk.attempt.attempt import Enrolled
from kiosk.attempt.coaching import Coach
from kiosk.attempt.pipeline import FramePipeline
from kiosk.attempt.tracking import GONE_SECONDS
from kiosk.bundle.enrolments import Enrolment, store_enrolment
from kiosk.camera.frame import Frame
from kiosk.errors import KioskError
from kiosk.ipc.messages import (
    CaptureProgress,
    CodeSeen,
    EnrolmentOrder,
    FromRecogniser,
    KeepEnrolment,
    LookForCodes,
    StartEnrolment,
    StopEnrolment,
    Verdict,
)
from kiosk.recogniser.enrolling.capture import Capture
from kiosk.recogniser.enrolling.qr import CodeReader


class EnrollingMode:
    def __init__(self, pipeline: FramePipeline, state_dir: Path) -> None:
        self._pipeline = pipeline
        self._state_dir = state_dir
        self._reader: CodeReader | None = None
        self._session = 0
        self.capture: Capture | None = None
        self._coach = Coach()
        self._reported: CaptureProgress | None = None
        self._seen_at = -math.inf
        self._hand_in_view = False
        # Each of these lasts until the hand in view has left.
        self._hand_came_earlier = False  # than the offer, so it is not an answer to it
        self._hand_was_captured = False  # so it is not trying to enter

    def obey(self, order: EnrolmentOrder) -> list[FromRecogniser]:
        match order:
            case LookForCodes(wanted):
                self._reader = (self._reader or CodeReader()) if wanted else None
            case StartEnrolment(session, person_id, makes_fist):
                self._release_pipeline()
                self._session, self.capture = session, Capture(person_id, makes_fist)
                self._coach = Coach()
                self._hand_came_earlier = self._hand_in_view
            case StopEnrolment():
                self._release_pipeline()
                self.capture = None
            case KeepEnrolment():
                return [self._store(order)]
        return []

    def step(self, frame: Frame, enrolled: Enrolled | None) -> list[FromRecogniser]:
        """In place of the pipeline's own step."""
        pipeline = self._pipeline
        if self.capture and self._has_pipeline:
            messages = self._take_pictures(self.capture, frame, enrolled)
        elif self._hand_was_captured:
            messages = _without_verdicts(pipeline.step(frame, None))
        else:
            messages = pipeline.step(frame, enrolled)
            if self.capture or self._hand_came_earlier:
                messages = [each for each in messages if not self._is_needless_refusal(each)]
        if not pipeline.was_dark:
            self._follow_hand(frame.captured_at)
            messages += self._report(frame.captured_at) + self._read_code(frame)
        return messages

    def end(self, now: float) -> list[FromRecogniser]:
        """The frames have ended."""
        messages = self._pipeline.end_attempt(now)
        return [] if self._has_pipeline or self._hand_was_captured else messages

    @property
    def _has_pipeline(self) -> bool:
        return bool(self.capture and not self.capture.is_over and not self._hand_came_earlier)

    def _take_pictures(
        self, capture: Capture, frame: Frame, enrolled: Enrolled | None
    ) -> list[FromRecogniser]:
        pipeline, gallery, now = self._pipeline, capture.gallery, frame.captured_at
        capture.use_site(enrolled)
        messages = pipeline.step(frame, gallery)
        if not pipeline.was_dark:
            verdict = next((each for each in messages if isinstance(each, Verdict)), None)
            capture.see(now, pipeline.sighting, verdict, pipeline.hint)
            if verdict or capture.is_over or capture.gallery is not gallery:
                pipeline.end_attempt(now)
            # Someone else who is enrolled gets an ordinary attempt from the next frame on.
            self._hand_was_captured = capture.stage in ("taken", "failed")
        capture.use_site(None)  # or it would hold a gallery that has been replaced
        return _without_verdicts(messages)

    def _release_pipeline(self) -> None:
        if self.capture and self._has_pipeline:
            self._pipeline.end_attempt(self._seen_at)
            self._hand_was_captured = self._hand_in_view and self.capture.stage != "waiting"

    def _is_needless_refusal(self, message: FromRecogniser) -> bool:
        """Of a hand that holds a card or a code, or that was raised too soon."""
        if not isinstance(message, Verdict) or message.person_id or message.recognised_id:
            return False
        return self.capture is not None or not message.usable_hand

    def _follow_hand(self, now: float) -> None:
        sighting = self._pipeline.sighting
        has_left = sighting.link == "new" if sighting else now - self._seen_at > GONE_SECONDS
        if sighting:
            self._seen_at = now
        self._hand_in_view = sighting is not None or not has_left
        if has_left:
            self._hand_came_earlier = self._hand_was_captured = False

    def _report(self, now: float) -> list[FromRecogniser]:
        if (capture := self.capture) is None:
            return []
        self._coach.advise("remove_hand" if self._hand_came_earlier else capture.hint, now)
        progress = CaptureProgress(self._session, capture.stage, self._coach.hint, capture.detail)
        if capture.stage in ("failed", "other_person"):
            self.capture = None
        before, self._reported = self._reported, progress
        return [] if progress == before else [progress]

    def _read_code(self, frame: Frame) -> list[FromRecogniser]:
        is_capturing = self.capture and self.capture.stage in ("hand", "again")
        needs_every_frame = self._pipeline.hint in ("bend_fingers", "open_hand")
        if self._reader is None or is_capturing or needs_every_frame:
            return []
        code = self._reader.read(frame)
        return [CodeSeen(code)] if code else []

    def _store(self, order: KeepEnrolment) -> CaptureProgress:
        capture = self.capture
        if capture is None or capture.stage != "taken" or order.session != self._session:
            return CaptureProgress(order.session, "failed", detail="its pictures were lost")
        self.capture, self._hand_came_earlier = None, self._hand_in_view
        crops = [(crop.jpeg, crop.landmarks) for crop in capture.crops]
        try:
            store_enrolment(self._state_dir, Enrolment(order.agreement, crops), order.site_key)
        except (KioskError, OSError) as error:
            return CaptureProgress(order.session, "failed", detail=f"cannot store it: {error}")
        return CaptureProgress(order.session, "stored")


def _without_verdicts(messages: list[FromRecogniser]) -> list[FromRecogniser]:
    return [each for each in messages if not isinstance(each, Verdict)]
