"""Play frames to the recogniser's per-frame step, with no process and no waiting."""

from functools import cache

import numpy as np

from kiosk.attempt.attempt import Enrolled
from kiosk.camera.frame import Frame
from kiosk.ipc.messages import Verdict
from kiosk.matching.gallery import Entry, write_gallery
from kiosk.matching.matcher import Matcher
from kiosk.matching.template import read_hand
from kiosk_admin.demo.synthetic import walk_up_frames
from kiosk_admin.training.scorer import train_scorer

ADA, BEN, STRANGER = 1, 2, 99


@cache
def _walk_up(seed, bends, rate):
    return tuple(walk_up_frames(seed, bends=bends, rate=rate))


def walk_up(seed, start=0.0, end=5.0, bends=True, rate=15):
    """The hand is open from 0.7 s, bends from 1.7 s to 3.0 s, and leaves at 3.9 s."""
    return list(_walk_up(seed, bends, rate)[round(start * rate) : round(end * rate)])


def enrol(folder, finder, pictures_by_person, bundle_number=1):
    entries = [
        Entry(person, hand_id, template)
        for hand_id, (person, pictures) in enumerate(pictures_by_person.items())
        for picture in pictures
        if (hand := finder.find(picture)) and (template := read_hand(picture, hand).template)
    ]
    features = np.stack([entry.template.features for entry in entries])
    write_gallery(folder, train_scorer(features, [entry.hand_id for entry in entries]), entries)
    return Enrolled(bundle_number, Matcher(folder))


def play(pipeline, enrolled, images, rate):
    """All the messages. Frames are skipped as a camera skips them for the pipeline."""
    messages, due_at, now = [], 0.0, 0.0
    for index, image in enumerate(images):
        now = index / rate
        if now >= due_at:
            messages += pipeline.step(Frame(image, now), enrolled)
            due_at = now + pipeline.gap_seconds - 0.5 / rate
    return messages + pipeline.end_attempt(now)


def verdicts(messages):
    return [message for message in messages if isinstance(message, Verdict)]
