"""Our side of each comparison, through the code that a door and `identify` run."""

from functools import cache
from pathlib import Path

import cv2
import numpy as np

from benchmarks.speed.sites import DOOR_GALLERY
from benchmarks.speed.worker import RATE, cpu_ms, grey_region, next_frame, serve, video_frames
from kiosk.attempt.attempt import Enrolled
from kiosk.attempt.bend import in_background
from kiosk.attempt.pipeline import FramePipeline
from kiosk.attempt.tracking import Tracker
from kiosk.camera.frame import Frame, next_due
from kiosk.features.bsif import bsif_codes, load_filters
from kiosk.features.msalbp import block_variation, msalbp_codes
from kiosk.files import is_folder
from kiosk.ipc.messages import FromRecogniser, Verdict
from kiosk.matching.matcher import Matcher
from kiosk.matching.template import read_hand
from kiosk.vision.flow import MAX_TRAVEL
from kiosk.vision.hand import Image
from kiosk.vision.paper_regions import DORSAL_SHAPES, INNER_SHAPE
from kiosk_admin.enrolment.gallery import site_matcher
from kiosk_admin.enrolment.identify import Identifier
from kiosk_admin.enrolment.reading import shared_finder
from kiosk_admin.site.store import open_site


@cache
def _open(folder: str) -> tuple[Matcher, Identifier]:
    with open_site(Path(folder)) as site:
        as_at_a_door = Path(folder) / DOOR_GALLERY
        matcher = Matcher(as_at_a_door) if is_folder(as_at_a_door) else site_matcher(site)
        return matcher, Identifier(site)


def tracked_verdict(site: str, path: str, is_moving: bool = False) -> list[float]:
    """The frame after the one in which the hand is found. A moving hand needs the network."""
    matcher, tracker, judged = _open(site)[0], Tracker(shared_finder()), []

    def judge(frame: Frame) -> None:
        if (seen := tracker.step(frame)) and (
            template := read_hand(frame.image, seen.hand).template
        ):
            judged.append(matcher.identify(template))

    image: Image = cv2.imread(path)  # type: ignore[assignment]
    if not (found := tracker.step(Frame(image, 0.0))):
        return []
    if is_moving:
        image = np.roll(image, round(1.25 * MAX_TRAVEL * found.hand.length_pixels), axis=1)
    spent = cpu_ms(judge, Frame(next_frame(image), 1 / RATE))
    return [spent] if judged else []


def still(site: str, path: str) -> list[float]:
    return [cpu_ms(_open(site)[1].identify, Path(path))]


def _play(
    site: str, video: str, order: list[int] | None = None
) -> tuple[list[tuple[float, float, bool]], list[FromRecogniser]]:
    """For each frame that the pipeline asks for: its time, its CPU, and whether a hand was seen."""
    pipeline, enrolled = FramePipeline(shared_finder()), Enrolled(1, _open(site)[0])
    steps, messages, due_at = [], [], 0.0

    def step(frame: Frame) -> None:
        messages.extend(pipeline.step(frame, enrolled))
        in_background(lambda: None).result()  # so that the other thread's work counts

    for image, now in video_frames(video, order):
        if now >= due_at:
            spent = cpu_ms(step, Frame(image, now))
            steps.append((now, spent, pipeline.sighting is not None))
            due_at = next_due(now, pipeline.gap_seconds)
    return steps, messages


def watch(site: str, video: str, order: list[int] | None, admits: bool | None) -> list[float]:
    steps, messages = _play(site, video, order)
    verdicts = [message for message in messages if isinstance(message, Verdict)]
    if admits not in (None, any(verdict.person_id for verdict in verdicts)):
        raise RuntimeError(f"the wrong verdicts on {video}: {verdicts}")
    return [sum(spent for _, spent, _ in steps)]


def notice(site: str, video: str, appearances: list[float]) -> list[float]:
    """From each moment at which a hand appears, to the end of the step that finds it."""
    seen = [1000 * now + spent for now, spent, found in _play(site, video)[0] if found]
    return [min(ms - 1000 * at for ms in seen if ms >= 1000 * at) for at in appearances]


def msalbp_of_finger(path: str) -> list[float]:
    finger = grey_region(path, *INNER_SHAPE)
    return [cpu_ms(lambda: block_variation(msalbp_codes(finger))) for _ in range(10)]


def bsif_of_knuckle(path: str) -> list[float]:
    region = grey_region(path, *DORSAL_SHAPES["major"])
    return [cpu_ms(bsif_codes, region, load_filters(17, 12)) for _ in range(10)]


if __name__ == "__main__":
    serve(tracked_verdict, still, watch, notice, msalbp_of_finger, bsif_of_knuckle)
