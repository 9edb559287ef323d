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
MIN_SHARPNESS = 22  # a sharp picture has about 50
MIN_CLARITY = 10  # a good picture has about 60, and pure noise 0
# With less clarity, noise can hide fine detail in a hand that is still recognisable.
CLEAR = 70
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
    clarity: float = 0  # of a hand; a scene has none


def _skin(images: tuple[Floats, ...]) -> Floats:
    """The middle rows of each finger, which hold no background, as (fingers, rows, columns)."""
    side = FINGER_SHAPE[0] // 5
    return np.array(images[: len(FINGERS)])[:, side:-side]


def _blur_along(skin: Floats, sigma: float) -> Floats:
    rows = skin.reshape(-1, skin.shape[-1])
    return np.asarray(cv2.GaussianBlur(rows, (0, 1), sigma), np.float32).reshape(skin.shape)


def _mean_product(one: Floats, other: Floats) -> float:
    return float(np.vdot(one, other)) / one.size


def _shared_power(skin: Floats) -> float:
    """What rows two apart have in common. A crease runs across a finger, and noise does not."""
    return max(_mean_product(skin[:, 2:], skin[:, :-2]), 0)


def _sharpness_and_clarity(skin: Floats) -> tuple[float, float]:
    """The creases' fine detail as a percentage of their coarse, and the percentage not noise."""
    logs = np.log(skin + 8)
    soft = _blur_along(logs, 1)
    fine, coarse = np.array([logs - soft, soft - _blur_along(logs, 3)])[..., 6:-6]
    # Even out the contrast, or a ring or a finger's edge would decide.
    power = cv2.blur(np.concatenate(fine * fine + coarse * coarse), (9, 5)).reshape(fine.shape)
    fine, coarse = np.array([fine, coarse]) / np.sqrt(np.abs(power) + 1e-10)
    both = fine + coarse
    sharpness = math.sqrt(_shared_power(fine) / max(_shared_power(coarse), 0.1))
    return 100 * sharpness, 100 * _shared_power(both) / max(_mean_product(both, both), 1e-6)


def quality_of(hand: Hand, regions: Regions) -> Quality:
    length, skin = hand.length_pixels, _skin(regions.grey)
    span = 100 * hand.span_pixels / max(length, 1)
    straight = sum(reach >= MIN_REACH for reach in hand.reaches)
    brightness = float(skin.mean())
    sharpness, clarity = _sharpness_and_clarity(skin)
    min_sharpness = MIN_SHARPNESS if clarity >= CLEAR else 0
    unblown = 100 * np.count_nonzero(skin < BLOWN_OUT) / skin.size
    in_view = sum(regions.usable[: len(FINGERS)])
    checks: list[tuple[str, Hint, str, float, float]] = [
        ("too far away", "closer", "palm length in pixels", length, MIN_LENGTH_PIXELS),
        ("hand turned sideways", "face_camera", "palm width in percent", span, MIN_SPAN_PERCENT),
        ("fingers bent", "spread_fingers", "straight fingers", straight, MIN_FINGERS),
        ("too dark", "more_light", "brightness", brightness, MIN_BRIGHTNESS),
        ("too bright", "less_light", "percent not blown out", unblown, MIN_UNBLOWN_PERCENT),
        ("fingers out of frame", "centre", "fingers in view", in_view, MIN_FINGERS),
        ("too noisy", "more_light", "clarity", clarity, MIN_CLARITY),
        ("blurred", "hold_still", "sharpness", sharpness, min_sharpness),
    ]
    for reason, hint, measure, value, limit in checks:
        if not value >= limit:
            detail = f"{measure} {value // 1:.0f}, needs {limit}"
            return Quality(brightness, sharpness, Problem(reason, hint, detail), clarity)
    return Quality(brightness, sharpness, None, clarity)
