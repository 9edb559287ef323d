"""Coach a person at a camera through the enrolment of one hand."""

from collections.abc import Callable, Generator, Iterator

from kiosk.camera.frame import Frame
from kiosk.camera.source import open_source
from kiosk.config import CameraConfig
from kiosk.errors import KioskError
from kiosk.vision.finder import HandFinder
from kiosk.vision.quality import NO_HAND, Problem
from kiosk_admin.enrolment.grouping import Group
from kiosk_admin.enrolment.shots import ADVICE, Shot, explain
from kiosk_admin.enrolment.videos import SteadyShots

POSES = (
    "Hold up one open hand, palm to the camera, and keep it still.",
    "Bring it a little closer.",
    "Move it a little further away.",
    "Lean it a little to the left.",
)
LEAVE = "Take the hand away."
RETURN = "Show it once more, as you will at the door."

MOVE_SECONDS = 1.5  # to read an instruction and follow it
ADVICE_SECONDS = 1.0  # a problem that passes sooner is not worth a word
STEP_SECONDS = 45
GAP_SECONDS = 0.1

OTHER_HAND = Problem("not the hand of the first picture", "face_camera", "")
STILL_THERE = Problem("hand still in view", "remove_hand", "")

Say = Callable[[str], None]


def local_frames(camera: str) -> Generator[Frame]:
    with open_source(CameraConfig(source=camera)) as source:
        while frame := source.read(GAP_SECONDS):
            yield frame


def coach(source: str, frames: Iterator[Frame], say: Say) -> list[Shot]:
    """Five shots of one hand. The last is of a fresh showing, so the door will know it too."""
    steady = SteadyShots(source, HandFinder())
    hand = Group()

    def keep_shot(frame: Frame) -> Problem | None:
        shot = steady.take(frame.image)
        if isinstance(shot, Problem):
            return shot
        if hand.shots and not hand.holds(shot):
            return OTHER_HAND
        hand.shots.append(shot)
        return None

    def see_nothing(frame: Frame) -> Problem | None:
        steady.take(frame.image)
        return STILL_THERE if steady.hands else None

    steps = [*((pose, keep_shot) for pose in POSES), (LEAVE, see_nothing), (RETURN, keep_shot)]
    for number, (instruction, attempt) in enumerate(steps, 1):
        say(f"[{number}/{len(steps)}] {instruction}")
        _repeat_until_done(attempt, frames, say)
    return hand.shots


def _repeat_until_done(
    attempt: Callable[[Frame], Problem | None], frames: Iterator[Frame], say: Say
) -> None:
    started_at = None
    lasting, lasting_since, advised = NO_HAND, None, None
    for frame in frames:
        started_at = frame.captured_at if started_at is None else started_at
        seconds = frame.captured_at - started_at
        if seconds < MOVE_SECONDS:
            continue
        if (problem := attempt(frame)) is None:
            return
        if seconds > STEP_SECONDS:
            raise KioskError(f"nothing enrolled after {STEP_SECONDS} seconds: {explain(problem)}")
        if lasting_since is None or problem.hint != lasting.hint:
            lasting, lasting_since = problem, seconds
        elif seconds - lasting_since > ADVICE_SECONDS and problem.hint != advised:
            advised = problem.hint
            say(f"      {problem.reason.capitalize()}: {ADVICE[problem.hint]}.")
    raise KioskError("the camera's pictures ended; nothing was enrolled")
