"""The recogniser's enrolling mode on drawn hands, with no process and no waiting."""

from functools import cache
from itertools import chain, islice

import pytest

from kiosk.attempt.pipeline import FramePipeline
from kiosk.camera.frame import Frame, next_due
from kiosk.ipc import messages
from kiosk.recogniser.enrolling.mode import EnrollingMode
from kiosk.vision.finder import HandFinder
from kiosk_admin.demo.synthetic import FRAMES_PER_SECOND, draw_still, photo_frames
from kiosk_admin.demo.synthetic.enrolling import (
    FIRST_SHOWING,
    SECOND_SHOWING,
    doorway_frames,
    showing_frames,
)
from tests.support.pipeline import ADA, BEN, STRANGER, enrol, verdicts, walk_up

AGREEMENT = messages.Agreement(
    invitation_id="a1", proof="card", text_shown=None, time=0, clock_trusted=True
)
CODE = "123456789012"
finder = cache(HandFinder)


@cache
def showing(seed, stretches):
    return (*showing_frames(seed, stretches), *doorway_frames(0.8))


class Doorway:
    def __init__(self, state_dir, enrolled=None):
        self.pipeline = FramePipeline(finder())
        self.mode = EnrollingMode(self.pipeline, state_dir)
        self.enrolled, self.said = enrolled, []
        self._frames = self._due_at = 0

    def offer(self):
        self.mode.obey(messages.StartEnrolment(1, "ada", makes_fist=True))
        return self

    def play(self, *films):
        for image in chain(*films):
            now, self._frames = self._frames / FRAMES_PER_SECOND, self._frames + 1
            if now >= self._due_at:
                self.said += self.mode.step(Frame(image, now), self.enrolled)
                self._due_at = next_due(now, self.pipeline.gap_seconds)
        return self

    def of_kind(self, kind):
        return [each for each in self.said if isinstance(each, kind)]

    @property
    def stage(self):
        return self.of_kind(messages.CaptureProgress)[-1].stage

    def keep(self):
        return self.mode.obey(messages.KeepEnrolment(1, AGREEMENT, bytes(range(32))))[0].stage


@pytest.mark.slow
def test_nothing_is_written_before_the_door_says_so_and_no_verdict_is_given(tmp_path):
    door = Doorway(tmp_path).offer().play(showing(ADA, FIRST_SHOWING), showing(ADA, SECOND_SHOWING))
    assert (door.stage, list(tmp_path.iterdir()), verdicts(door.said)) == ("taken", [], [])
    crops = list(door.mode.capture.crops)
    assert (len(crops), door.keep(), door.keep()) == (5, "stored", "failed")
    sealed = (tmp_path / "enrolments" / "a1.sealed").read_bytes()
    assert not any(crop.jpeg[600:620] in sealed or b"points" in sealed for crop in crops)


@pytest.mark.slow
@pytest.mark.parametrize("what", ["walks away", "another hand", "photograph", "no fist"])
def test_only_one_live_hand_shown_twice_is_kept(tmp_path, what):
    films = {
        "walks away": lambda: [showing(ADA, FIRST_SHOWING), doorway_frames(5)],
        "another hand": lambda: [showing(ADA, FIRST_SHOWING), walk_up(STRANGER, bends=False)],
        "photograph": lambda: [photo_frames(ADA), photo_frames(ADA)],
        "no fist": lambda: [walk_up(ADA, bends=False)] * 2,
    }
    door = Doorway(tmp_path).offer().play(*films[what]())
    assert (door.stage, door.keep(), list(tmp_path.iterdir())) == ("failed", "failed", [])
    assert verdicts(door.said) == []


@pytest.mark.slow
@pytest.mark.parametrize("earlier", [[], [FIRST_SHOWING]], ids=["at the offer", "in the middle"])
def test_the_next_person_who_is_enrolled_gets_in_at_the_first_try(tmp_path, earlier):
    enrolled = enrol(tmp_path, finder(), {"ben": [draw_still(BEN, take) for take in (0, 1)]})
    door = Doorway(tmp_path, enrolled).offer()
    door.play(*(showing(ADA, each) for each in earlier), walk_up(BEN))
    assert door.stage == "other_person"
    assert [verdict.person_id for verdict in verdicts(door.said)] == ["ben"]


def test_a_hand_that_was_up_before_the_offer_is_not_an_answer_to_it(tmp_path):
    frames = iter(showing(ADA, FIRST_SHOWING))
    door = Doorway(tmp_path).play(islice(frames, 10)).offer().play(islice(frames, 20))
    assert door.of_kind(messages.CaptureProgress) == [
        messages.CaptureProgress(1, "waiting", "remove_hand")
    ]


def test_a_qr_code_is_read_only_when_wanted_and_once_for_each_showing(tmp_path):
    door = Doorway(tmp_path).play(doorway_frames(0.5, CODE))
    assert door.of_kind(messages.CodeSeen) == []
    door.mode.obey(messages.LookForCodes(True))
    door.play(doorway_frames(2, CODE), doorway_frames(1), doorway_frames(1, CODE))
    assert door.of_kind(messages.CodeSeen) == [messages.CodeSeen(CODE)] * 2
