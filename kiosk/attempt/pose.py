"""What the landmarks say of a hand's shape and movement. Depth is a guess, so it is not used."""

import math
from statistics import fmean

import numpy as np

from kiosk.vision.hand import FINGERS, WRIST, Floats, Hand

KNUCKLES = [finger[0] for finger in FINGERS]
TIPS = [finger[-1] for finger in FINGERS]
PALM = [WRIST, *KNUCKLES]
# The little finger is the shortest.
USUAL_REACH = np.array([0.85, 0.93, 0.87, 0.72], np.float32)
OPEN_REACH = 0.7
OPEN_FINGERS = 3  # one may be bandaged, stiff or missing


def palm_size(hand: Hand) -> float:
    """In pixels. A hand that leans toward the camera is short, but keeps its width."""
    return max(hand.length_pixels, 1.3 * hand.span_pixels, 1.0)


def reaches(hand: Hand) -> Floats:
    """How far each fingertip lies beyond its knuckle: about 1 if straight, 0 or less in a fist."""
    return np.array(hand.reaches, np.float32) / USUAL_REACH


def is_open(hand: Hand) -> bool:
    return int(np.sum(reaches(hand) >= OPEN_REACH)) >= OPEN_FINGERS


def travel(before: Hand, after: Hand, landmarks: list[int]) -> float:
    """The mean distance that these landmarks have moved, in palm sizes."""
    starts, ends = before.outline.tolist(), after.outline.tolist()
    return fmean(math.dist(starts[n], ends[n]) for n in landmarks) / palm_size(before)
