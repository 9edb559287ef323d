"""The regions that the two papers read. In each, the fingertip is to the right."""

import numpy as np

from kiosk.vision.hand import FINGERS, THUMB, Floats, Hand
from kiosk.vision.regions import strip
from kiosk.vision.single_finger import Finger
from kiosk.vision.windows import unit

FINGER_NAMES = ("index", "middle", "ring", "little")
INNER_SHAPE = (30, 150)
DORSAL_SHAPES = {"whole": (80, 320), "major": (160, 180), "minor": (160, 180)}
# A finger's width over its length from the base knuckle to the tip.
FINGER_WIDTH = 0.22


def inner_corners(hand: Hand) -> dict[str, Floats]:
    """The inner textures of all five fingers: Al-Nima et al. 2017, section 3."""
    points = hand.outline
    corners = {"thumb": strip(points[THUMB[1]], points[THUMB[3]], 0.36, hand.chirality)}
    for name, (base, joint, _, tip) in zip(FINGER_NAMES, FINGERS, strict=True):
        start = 0.75 * points[base] + 0.25 * points[joint]
        corners[name] = strip(start, points[tip], 0.24, hand.chirality)
    return corners


def dorsal_corners(finger: Finger, chirality: float = 1) -> dict[str, Floats]:
    """The whole finger and its two knuckles: Attia et al. 2021, section 2.1.2 and figure 3."""
    outward = unit(finger.tip - finger.major)
    start = finger.major - 0.6 * finger.width * outward
    length = max(float(np.hypot(*(finger.tip - start))), 1e-6)
    corners = {"whole": strip(start, finger.tip, 0.9 * finger.width / length, chirality)}
    for name, centre, widths in ("major", finger.major, 1.1), ("minor", finger.minor, 0.9):
        rows, columns = DORSAL_SHAPES[name]
        half = outward * (widths * finger.width / 2)
        corners[name] = strip(centre - half, centre + half, rows / columns, chirality)
    return corners


def fingers_of(hand: Hand) -> dict[str, Finger]:
    """On the back of a whole hand, the landmarks of the joints are the knuckles."""
    fingers = {}
    for name, landmarks in zip(FINGER_NAMES, FINGERS, strict=True):
        base, major, minor, tip = hand.outline[list(landmarks)]
        fingers[name] = Finger(tip, minor, major, FINGER_WIDTH * float(np.hypot(*(tip - base))))
    return fingers
