"""The step for each frame: a picture in, messages for the door out. It needs no camera or clock."""

from kiosk.attempt.attempt import Attempt, Enrolled
from kiosk.attempt.coaching import Coach
from kiosk.attempt.darkness import DarkFrames
from kiosk.attempt.handover import Handover
from kiosk.attempt.tracking import Sighting, Tracker
from kiosk.camera.frame import Frame
from kiosk.ipc.messages import Flicker, FromRecogniser, Hint, Trouble, Verdict
from kiosk.lamp.history import LampHistory
from kiosk.lamp.meter import Reflection
from kiosk.vision.finder import HandFinder

IDLE_GAP_SECONDS = 0.1
# Every second frame of 30 a second, and every frame of 25.
TRACKING_GAP_SECONDS = 0.047
JUDGED_GAP_SECONDS = 0.15  # a hand that has had its verdict is followed only to see it leave


class FramePipeline:
    def __init__(
        self, finder: HandFinder, liveness: bool = True, lamp: LampHistory | None = None
    ) -> None:
        self.sighting: Sighting | None = None  # in the latest frame
        self.was_dark = False  # the latest frame, which was then passed over
        self.reflection: Reflection | None = None  # of the latest verdict, if it came to that
        self._tracker = Tracker(finder)
        self._dark_frames = DarkFrames()
        self._coach = Coach()
        self._liveness = liveness
        self._lamp = lamp if liveness else None
        self._attempt: Attempt | None = None
        self._handover: Handover | None = None  # once the attempt has its verdict
        self._network_beat = 0.0  # seconds from a frame that it read to the soonest next one
        self._flicker = Flicker(False)
        self._has_fallen = self._has_risen = False  # the light, during this attempt

    @property
    def hint(self) -> Hint:
        return self._coach.hint

    @property
    def is_in_attempt(self) -> bool:
        return self._attempt is not None and not self._attempt.is_over

    @property
    def is_flickering(self) -> bool:
        return self._flicker.wanted

    @property
    def gap_seconds(self) -> float:
        """How long the next frame may wait."""
        if self.was_dark or (self._dark_frames.wants_next_frame and not self.is_in_attempt):
            return 0.0
        if self._attempt is None:
            return IDLE_GAP_SECONDS
        if self._attempt.is_over:
            return JUDGED_GAP_SECONDS if self.sighting else IDLE_GAP_SECONDS
        seen = self.sighting
        if self._lamp or (seen and seen.link == "new"):
            return 0.0
        if not self._attempt.is_measuring_fist:
            return TRACKING_GAP_SECONDS
        # The more frames, the better a swapped picture is told from a quick fist. But their beat
        # must be even, so where the network cannot keep up, carried frames keep to its pace.
        return min(self._network_beat, TRACKING_GAP_SECONDS) if seen and seen.is_carried else 0.0

    def step(self, frame: Frame, enrolled: Enrolled | None) -> list[FromRecogniser]:
        now = frame.captured_at
        self.was_dark = self._dark_frames.is_dark(frame, self._flicker.is_blind_unlit)
        if self.was_dark:
            if self._attempt and not self._attempt.is_over:
                self._attempt.see_light(frame, None)
            return self._steer_lamp()
        if self.sighting and not self.sighting.is_carried and self.gap_seconds == 0:
            self._network_beat = now - self.sighting.frame.captured_at
        turn = self._attempt.turn if self._attempt else "waiting"
        sighting = self.sighting = self._tracker.step(frame, turn)
        messages: list[FromRecogniser] = []
        if not self._tracker.hand_in_view or self._is_next_hand(sighting, enrolled):
            messages += self.end_attempt(now)
        if sighting:
            self._attempt = self._attempt or Attempt(now, self._liveness, self._lamp)
        if self._attempt and not self._attempt.is_over:
            self._attempt.see_light(frame, sighting.hand if sighting else None)
            if sighting:
                verdict = self._attempt.see(sighting, enrolled)
                messages += self._report(self._attempt, verdict)
                if verdict:
                    named = verdict.person_id or verdict.recognised_id
                    self._handover = Handover(self._attempt.template, named)

        messages += self._steer_lamp()
        guidance = self._coach.advise(self._attempt.hint if self._attempt else "show_hand", now)
        return [*messages, guidance] if guidance else messages

    def end_attempt(self, now: float) -> list[FromRecogniser]:
        """The hand has gone, or the frames have ended."""
        attempt, self._attempt, self._handover = self._attempt, None, None
        return self._report(attempt, attempt.give_up(now)) if attempt else []

    def _is_next_hand(self, sighting: Sighting | None, enrolled: Enrolled | None) -> bool:
        if sighting and sighting.link == "new":
            return True
        handover = self._handover
        return bool(handover and enrolled and handover.has_happened(sighting, enrolled.matcher))

    def _steer_lamp(self) -> list[FromRecogniser]:
        """A lamp that blinds shows as a fall and a rise. A change of exposure is only one."""
        wanted, before = self._lamp is not None and self.is_in_attempt, self._flicker
        self._has_fallen = wanted and (self._has_fallen or self.was_dark)
        self._has_risen = wanted and (self._has_risen or self._dark_frames.has_brightened)
        self._flicker = Flicker(wanted, is_blind_unlit=self._has_fallen and self._has_risen)
        return [] if self._flicker == before else [self._flicker]

    def _report(self, attempt: Attempt, verdict: Verdict | None) -> list[FromRecogniser]:
        if verdict is None:
            return []
        self.reflection = attempt.reflection
        if attempt.reflection is None:
            return [verdict]
        cause = (
            "a recognised hand did not reflect the lamp: it is dead, badly aimed or drowned by "
            "sunlight, or a recording was shown"
        )
        return [verdict, Trouble("lamp", None if attempt.reflection.is_seen else cause)]
