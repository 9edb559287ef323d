"""Is this view of a hand worth matching? If not, say what the person can do about it.

Each limit lies beyond nearly all real hands that can still be recognised.
"""

import math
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
MIN_SHARPNESS = 25
MIN_CLARITY = 5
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
    """The middle rows of each finger, which hold no background, as (fingers, rows, columns)."""
    side = FINGER_SHAPE[0] // 5
    return np.array(images[: len(FINGERS)])[:, side:-side]


def _shared(skin: Floats, rows_apart: int) -> float:
    """The power that rows have in common. A crease runs across a finger, and noise does not."""
    return max(float(np.vdot(skin[:, rows_apart:], skin[:, :-rows_apart])), 0)


def _sharpness(skin: Floats) -> float:
    """The creases' fine detail as a percentage of their coarse. About 70 is sharp."""
    lines = skin.reshape(-1, skin.shape[-1])
    coarse = np.asarray(cv2.GaussianBlur(lines, (0, 1), 1), np.float32).reshape(skin.shape)
    fine_power, coarse_power = _shared(skin - coarse, 2), _shared(coarse, 2)
    return 100 * math.sqrt(fine_power / coarse_power) if coarse_power else 0


def _clarity(skin: Floats) -> float:
    """The percentage of the picture that is creases. It is 0 for noise, and about 40 for skin."""
    level = skin / np.sqrt((skin * skin).mean(axis=(1, 2), keepdims=True) + 1e-12)
    return 100 * _shared(level, 3) / level[:, 3:].size


def quality_of(hand: Hand, regions: Regions) -> Quality:
    length, skin = hand.length_pixels, _skin(regions.grey)
    span = 100 * hand.span_pixels / max(length, 1)
    straight = sum(reach >= MIN_REACH for reach in hand.reaches)
    creases = _skin(regions.flat)
    brightness, sharpness = float(skin.mean()), _sharpness(creases)
    unblown = 100 * np.count_nonzero(skin < BLOWN_OUT) / skin.size
    in_view = sum(regions.usable[: len(FINGERS)])
    checks: list[tuple[str, Hint, str, float, float]] = [
        ("too far away", "closer", "palm length in pixels", length, MIN_LENGTH_PIXELS),
        ("hand turned sideways", "face_camera", "palm width in percent", span, MIN_SPAN_PERCENT),
        ("fingers bent", "spread_fingers", "straight fingers", straight, MIN_FINGERS),
        ("too dark", "more_light", "brightness", brightness, MIN_BRIGHTNESS),
        ("too bright", "less_light", "percent not blown out", unblown, MIN_UNBLOWN_PERCENT),
        ("fingers out of frame", "centre", "fingers in view", in_view, MIN_FINGERS),
        ("too noisy", "more_light", "clarity", _clarity(creases), MIN_CLARITY),
        ("blurred", "hold_still", "sharpness", sharpness, MIN_SHARPNESS),
    ]
    for reason, hint, measure, value, limit in checks:
        if not value >= limit:
            detail = f"{measure} {value // 1:.0f}, needs {limit}"
            return Quality(brightness, sharpness, Problem(reason, hint, detail))
    return Quality(brightness, sharpness, None)
