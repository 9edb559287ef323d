"""Is this view of a hand worth matching? If not, say what the person can do about it.

Each limit lies beyond nearly all real hands that can still be recognised.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from kiosk.ipc.messages import Hint
from kiosk.vision.hand import FINGERS, Floats, Hand
from kiosk.vision.regions import BLOWN_OUT, FINGER_SHAPE, MIN_REACH, Regions

MIN_LENGTH_PIXELS = 60
MIN_SPAN_PERCENT = 35
MIN_BRIGHTNESS = 12
MIN_UNBLOWN_PERCENT = 50
MIN_SHARPNESS = 30
MIN_FINGERS = 3


@dataclass(frozen=True)
class Problem:
    reason: str
    hint: Hint
    detail: str  # the measured value and its limit


NO_HAND = Problem("no hand found", "show_hand", "")


@dataclass(frozen=True)
class Quality:
    brightness: float  # of the hand alone, 0 to 255, so that a dark background does not count
    sharpness: float
    problem: Problem | None


def _skin(images: tuple[Floats, ...]) -> Floats:
    """The middle half of each finger, which holds no background."""
    quarter = FINGER_SHAPE[0] // 4
    return np.concatenate([finger[quarter:-quarter] for finger in images[: len(FINGERS)]])


def _sharpness(skin: Floats) -> float:
    """Fine detail as a percentage of coarse, so that contrast does not count. About 60 is sharp."""
    coarse = cv2.GaussianBlur(skin, (0, 0), 1)
    return 100 * cv2.norm(skin, coarse) / max(cv2.norm(coarse), 1e-6)


def quality_of(hand: Hand, regions: Regions) -> Quality:
    length, skin = hand.length_pixels, _skin(regions.grey)
    span = 100 * hand.span_pixels / max(length, 1)
    straight = sum(reach >= MIN_REACH for reach in hand.reaches)
    brightness, sharpness = cv2.mean(skin)[0], _sharpness(_skin(regions.flat))
    unblown = 100 * np.count_nonzero(skin < BLOWN_OUT) / skin.size
    in_view = sum(regions.usable[: len(FINGERS)])
    checks: list[tuple[str, Hint, str, float, float]] = [
        ("too far away", "closer", "palm length in pixels", length, MIN_LENGTH_PIXELS),
        ("hand turned sideways", "face_camera", "palm width in percent", span, MIN_SPAN_PERCENT),
        ("fingers bent", "spread_fingers", "straight fingers", straight, MIN_FINGERS),
        ("too dark", "more_light", "brightness", brightness, MIN_BRIGHTNESS),
        ("too bright", "less_light", "percent not blown out", unblown, MIN_UNBLOWN_PERCENT),
        ("fingers out of frame", "centre", "fingers in view", in_view, MIN_FINGERS),
        ("blurred", "hold_still", "sharpness", sharpness, MIN_SHARPNESS),
    ]
    for reason, hint, measure, value, limit in checks:
        if not value >= limit:
            detail = f"{measure} {value // 1:.0f}, needs {limit}"
            return Quality(brightness, sharpness, Problem(reason, hint, detail))
    return Quality(brightness, sharpness, None)
