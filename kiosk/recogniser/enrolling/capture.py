"""Take one person's pictures: the open hand, a fist, and a second showing. All stays in memory.

The fist is asked for by an ordinary attempt, whose gallery is the first pictures. So enrolment has
the same gesture and lamp checks as an entry.
"""

from typing import Literal

from kiosk.attempt.attempt import Enrolled
from kiosk.attempt.pose import is_open
from kiosk.attempt.sampler import FrameSampler
from kiosk.attempt.tracking import GONE_SECONDS, Sighting
from kiosk.ipc.messages import CaptureStage, Hint, Verdict
from kiosk.matching.confirm import THRESHOLD, Probe
from kiosk.matching.matcher import NOT_RECOGNISED, RECOGNISED, Match, Matcher
from kiosk.matching.template import Template
from kiosk.vision.crops import Crop, crop_hand

FIRST_SHOTS = 3
FIRST_PAUSES_SECONDS = (0.25,) * 9
LATER_PAUSES_SECONDS = (0.2, 0.3, 0.5, 0.8, 1.0)
MAX_FIST_ATTEMPTS = 2
WALKED_AWAY_SECONDS = 5.0
INVITEE = "invitee"  # no person's id, so that no verdict on these pictures could open a door
NO_BUNDLE_NUMBER = 0

type Step = Literal["first", "fist", "leave", "again"]


class FirstPictures(Matcher):
    """Knows the hand that is being enrolled, and notices a hand that is someone else's."""

    def __init__(self, person_id: str) -> None:
        self.templates: list[Template] = []
        self.site: Matcher | None = None
        self.saw_other_person = False
        self.threshold = THRESHOLD
        self._person_id = person_id

    def identify(self, template: Template) -> Match:
        scores = Probe(template).similarities(each.codes for each in self.templates)
        score = max(scores, default=0.0)
        if score >= self.threshold:
            return Match(INVITEE, 0, score, RECOGNISED)
        self.look_up(template)
        return Match(None, None, score, NOT_RECOGNISED)

    def look_up(self, template: Template) -> None:
        if self.site and self.site.identify(template).person_id not in (None, self._person_id):
            self.saw_other_person = True


class Capture:
    def __init__(self, person_id: str, makes_fist: bool) -> None:
        self.stage: CaptureStage = "waiting"
        self.hint: Hint = "show_hand"
        self.detail = ""  # why it failed
        self.crops: list[Crop] = []
        self._pictures = FirstPictures(person_id)
        excused = frozenset() if makes_fist else frozenset({INVITEE})
        self._gallery = Enrolled(NO_BUNDLE_NUMBER, self._pictures, excused)
        self._step: Step = "first"
        self._sampler = FrameSampler(FIRST_PAUSES_SECONDS, "spread_fingers")
        self._failed_fists = 0
        self._seen_at = 0.0

    @property
    def is_over(self) -> bool:
        return self.stage not in ("waiting", "hand", "again")

    @property
    def gallery(self) -> Enrolled | None:
        """What the pipeline's attempt is to match against."""
        return self._gallery if self._step == "fist" else None

    def use_site(self, enrolled: Enrolled | None) -> None:
        self._pictures.site = enrolled.matcher if enrolled else None

    def see(
        self, now: float, sighting: Sighting | None, verdict: Verdict | None, cue: Hint
    ) -> None:
        """`verdict` and `cue` are those of the pipeline's attempt on this frame."""
        absent_seconds = 0.0 if sighting else now - self._seen_at
        if sighting:
            self._seen_at = now
        if self._step == "fist":
            self._watch_fist(sighting, verdict, cue)
        elif self._step == "leave":
            if absent_seconds > GONE_SECONDS:
                self._step, self.stage, self.hint = "again", "again", "show_hand"
                self._sampler = FrameSampler(LATER_PAUSES_SECONDS, "spread_fingers")
        elif sighting and (self.stage == "hand" or is_open(sighting.hand)):
            self._sample(sighting)
        elif absent_seconds > GONE_SECONDS:
            self.stage, self.hint = "again" if self.crops else "waiting", "show_hand"

        if self._pictures.saw_other_person:
            self.stage = "other_person"
        elif self.crops and absent_seconds > WALKED_AWAY_SECONDS:
            self._fail("the hand was taken away")

    def _sample(self, sighting: Sighting) -> None:
        reading = self._sampler.take(sighting)
        self.stage, self.hint = "hand", self._sampler.hint
        if reading is None or reading.template is None:
            return
        is_same = self._pictures.identify(reading.template).person_id is not None
        if self._step == "again" and is_same:
            self._keep(sighting, reading.template)
            self.stage = "taken"
            return
        if self._step == "first":
            if is_same:
                self._pictures.look_up(reading.template)
            else:  # the earlier pictures were blurred, or of another hand
                self.crops.clear()
                self._pictures.templates.clear()
            self._keep(sighting, reading.template)
            if len(self.crops) == FIRST_SHOTS:
                self._step = "fist"
                return
        if self._sampler.are_spent:
            self._fail("the pictures did not match each other")

    def _watch_fist(self, sighting: Sighting | None, verdict: Verdict | None, cue: Hint) -> None:
        self.stage, self.hint = "again" if cue == "show_hand" else "hand", cue
        if verdict is None:
            return
        if verdict.person_id is None:
            self._failed_fists += 1
            self.hint = "hold_still"
            if self._failed_fists == MAX_FIST_ATTEMPTS:
                self._fail(verdict.reason)
            return
        self._step, self.hint = "leave", "remove_hand"
        assert sighting is not None
        reading = FrameSampler((), "open_hand").take(sighting, even_if_moving=True)
        if reading and reading.template and self._pictures.identify(reading.template).person_id:
            self._keep(sighting, reading.template)

    def _keep(self, sighting: Sighting, template: Template) -> None:
        self.crops.append(crop_hand(sighting.frame.image, sighting.hand))
        self._pictures.templates.append(template)

    def _fail(self, detail: str) -> None:
        self.stage, self.detail = "failed", detail
        self.crops.clear()
