"""Play films to the door's per-frame step, with no process and no waiting."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np

from benchmarks.liveness.films import Film
from kiosk.attempt.attempt import Enrolled
from kiosk.attempt.pipeline import FramePipeline
from kiosk.camera.frame import Frame, next_due
from kiosk.ipc.messages import FromRecogniser, Verdict
from kiosk.matching.gallery import Entry, write_gallery
from kiosk.matching.matcher import Matcher
from kiosk.matching.template import read_hand
from kiosk.vision.finder import HandFinder
from kiosk_admin.training.scorer import train_scorer


def enrol(
    folder: Path, finder: HandFinder, pictures_by_person: Mapping[str, Sequence[np.ndarray]]
) -> Enrolled | None:
    """None if no picture will do."""
    entries = [
        Entry(person, hand_id, template)
        for hand_id, (person, pictures) in enumerate(pictures_by_person.items())
        for picture in pictures
        if (hand := finder.find(picture)) and (template := read_hand(picture, hand).template)
    ]
    if not entries:
        return None
    features = np.stack([entry.template.features for entry in entries])
    write_gallery(folder, train_scorer(features, [entry.hand_id for entry in entries]), entries)
    return Enrolled(1, Matcher(folder))


def play_film(
    pipeline: FramePipeline,
    enrolled: Enrolled | None,
    film: Film,
    rate: float,
    is_done: Callable[[list[FromRecogniser]], bool] = lambda _: False,
) -> list[FromRecogniser]:
    """All the messages. Frames are skipped as a camera skips them for the pipeline."""
    messages: list[FromRecogniser] = []
    due_at = now = 0.0
    for index in range(round(film.seconds * rate)):
        now = index / rate
        if now >= due_at and not is_done(messages):
            messages += pipeline.step(Frame(film.scene(now), now), enrolled)
            due_at = next_due(now, pipeline.gap_seconds)
    return messages + pipeline.end_attempt(now)


def verdicts(messages: list[FromRecogniser]) -> list[Verdict]:
    return [message for message in messages if isinstance(message, Verdict)]
