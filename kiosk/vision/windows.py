"""The turned square of a frame in which the landmark network looks for one hand."""

import math
from dataclasses import dataclass

import numpy as np

from kiosk.vision.hand import INDEX, MIDDLE, RING, WRIST, Floats, Hand, Image

UPRIGHT = (0, -1)
MAX_TURN = math.radians(20)
# The landmarks that bending the fingers moves least. MediaPipe tracks with the same ones.
STEADY_POINTS = [0, 1, 2, 3, 5, 6, 9, 10, 13, 14, 17, 18]


@dataclass(frozen=True)
class Window:
    """A turned square of the frame that should hold one hand."""

    centre: Floats
    side: float
    up: Floats  # a unit vector, toward the fingers

    def to_frame(self, side: int) -> Floats:
        """The (2, 3) map to the frame from an upright picture of this window."""
        axes = np.array([[-self.up[1], -self.up[0]], [self.up[0], -self.up[1]]]) * self.side / side
        return np.column_stack([axes, self.centre - axes.sum(axis=1) * side / 2]).astype(np.float32)

    def is_like(self, other: "Window") -> bool:
        smaller, larger = sorted((self.side, other.side))
        return larger < 1.5 * smaller and math.dist(self.centre, other.centre) < 0.15 * smaller

    def holds(self, hand: Hand) -> bool:
        """Whether the hand lies here and points this way."""
        own = window_around(hand)
        return self.is_like(own) and float(self.up @ own.up) > math.cos(MAX_TURN)


def unit(vector: Floats) -> Floats:
    return vector / max(float(np.hypot(*vector)), 1e-6)


def window_around(hand: Hand) -> Window:
    points = hand.outline
    knuckles = (points[INDEX[0]] + points[RING[0]] + 2 * points[MIDDLE[0]]) / 4
    up = unit(knuckles - points[WRIST])
    axes = np.array([[-up[1], up[0]], up])
    upright = points[STEADY_POINTS] @ axes.T
    low, high = upright.min(axis=0), upright.max(axis=0)
    centre = (low + high) / 2 @ axes + 0.1 * (high - low)[1] * up
    return Window(centre, 2 * float((high - low).max()), up)


def whole_frame(frame: Image, up: tuple[int, int] = UPRIGHT) -> Window:
    """For a hand that the detector misses, as it does on a background of the colour of skin."""
    height, width = frame.shape[:2]
    centre = np.array([width / 2, height / 2], np.float32)
    return Window(centre, max(height, width), np.array(up, np.float32))
