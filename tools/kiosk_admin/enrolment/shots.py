"""A shot is one view of a hand that is fit to enrol."""

from dataclasses import dataclass

import numpy as np

from kiosk.attempt.pose import reaches
from kiosk.ipc.messages import Hint
from kiosk.matching.template import Reading, Template, read_hand
from kiosk.vision.crops import Crop, crop_hand
from kiosk.vision.hand import Hand
from kiosk.vision.quality import NO_HAND, Problem

DARK_PICTURE = 40
BRIGHT_PICTURE = 200
MIN_REACH = 0.5  # of a straight finger; a wrist that is off the frame can make one seem short

# A hand whose pictures are mostly below these is enrolled with a warning.
GOOD_LENGTH_PIXELS = 150
GOOD_SHARPNESS = 30
GOOD_CLARITY = 35

FINGERS_BENT = Problem("fingers bent", "open_hand", "")

ADVICE: dict[Hint, str] = {
    "show_hand": "show the whole hand, open, with some room around it",
    "closer": "bring the hand closer",
    "further": "hold the hand further away",
    "centre": "keep the whole hand in view",
    "spread_fingers": "open the hand and spread the fingers",
    "face_camera": "hold the hand square to the camera",
    "hold_still": "hold the hand still and in focus",
    "more_light": "put more light on the hand",
    "less_light": "keep strong light off the hand",
    "one_hand": "show one hand at a time",
    "bend_fingers": "bend the fingers",
    "open_hand": "open the hand flat",
    "remove_hand": "take the hand away",
}


@dataclass(frozen=True)
class Shot:
    source: str  # a file or a camera
    template: Template
    crop: Crop
    label: str
    quality: float  # compares shots of one hand, and nothing else
    weakness: Problem | None  # what will make the door miss it often
    group: str | None = None  # shared by shots that a video has shown to be of one hand


def take_shot(source: str, frame: np.ndarray, hand: Hand | None) -> Shot | Problem:
    if hand is None:
        return why_no_hand(frame)
    reading = read_hand(frame, hand)
    reach = np.clip(reaches(hand), 0, 1)
    if reading.template is None or np.median(reach) < MIN_REACH:
        return reading.problem or FINGERS_BENT
    in_frame = ((hand.outline >= 0) & (hand.outline < frame.shape[1::-1])).all(axis=1)
    quality = reading.sharpness * float(np.prod(reach) * in_frame.mean() ** 4)
    weakness = _weakness(hand, reading)
    return Shot(source, reading.template, crop_hand(frame, hand), _label(hand), quality, weakness)


def _weakness(hand: Hand, reading: Reading) -> Problem | None:
    if hand.length_pixels < GOOD_LENGTH_PIXELS:
        detail = f"palm length in pixels {hand.length_pixels // 1:.0f}, aim for 200"
        return Problem("small", "closer", detail)
    if reading.clarity < GOOD_CLARITY:
        return Problem("noisy", "more_light", f"clarity {reading.clarity // 1:.0f}, aim for 50")
    if reading.sharpness < GOOD_SHARPNESS:
        detail = f"sharpness {reading.sharpness // 1:.0f}, aim for 45"
        return Problem("blurred", "hold_still", detail)
    return None


def poor_pictures_warning(shots: list[Shot]) -> str | None:
    """What to change, if most of one hand's shots are too poor to serve well."""
    weaknesses = [shot.weakness for shot in shots if shot.weakness]
    if 2 * len(weaknesses) <= len(shots):
        return None
    faults = "; also ".join(map(explain, {each.reason: each for each in weaknesses}.values()))
    return f"poor pictures, which a door will often miss: {faults}; then enrol with --replace"


def why_no_hand(frame: np.ndarray) -> Problem:
    """The networks miss a hand in a very dark or washed-out picture, so say that instead."""
    darkest, brightest = np.percentile(frame[::8, ::8, 1], (1, 99))
    if brightest < DARK_PICTURE:
        detail = f"brightest part {brightest:.0f} of 255, needs {DARK_PICTURE}"
        return Problem("too dark", "more_light", detail)
    if darkest > BRIGHT_PICTURE:
        detail = f"darkest part {darkest:.0f} of 255, at most {BRIGHT_PICTURE}"
        return Problem("too bright", "less_light", detail)
    return NO_HAND


def explain(problem: Problem) -> str:
    detail = f" ({problem.detail})" if problem.detail else ""
    return f"{problem.reason}{detail}; {ADVICE[problem.hint]}"


def _label(hand: Hand) -> str:
    """The landmark network's guess, for the administrator. Matching never uses it."""
    right = hand.rightness > 0.5
    return f"{'right' if right else 'left'} {'palm' if right == (hand.chirality < 0) else 'back'}"
