"""Cut the four fingers and the palm (or the back of the hand) out of a frame, and flatten them."""

import math
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from kiosk.vision.hand import FINGERS, THUMB, WRIST, Floats, Hand, Image
from kiosk.vision.sampling import halve, sample

REGION_NAMES = ("index", "middle", "ring", "little", "palm")
FINGER_SHAPE = (20, 72)
PALM_SHAPE = (56, 56)
SHAPES = (FINGER_SHAPE,) * 4 + (PALM_SHAPE,)
PARTS = (slice(0, 4), slice(4, 5))  # the fingers and the palm, each with regions of one shape
LARGE_PALM_PIXELS = 300  # across; a smaller one would be blurred by being halved first
GREEN = 1
BLOWN_OUT = 250
NEIGHBOURS = np.ones((3, 3), np.uint8)
MIN_VISIBLE = 0.5
MIN_REACH = 0.25  # an open hand's little finger reaches 0.4 or more
FINGER_ENDS = np.array(FINGERS).T[[0, -1]]
FINGER_OVERSHOOT = 1.05  # the tip's landmark lies short of the finger's end
# A thumb whose tip is this far into the palm's region hides the skin around it. In its pixels.
THUMB_OVER_PALM = 8
THUMB_RADIUS = 8
# Where the wrist, the thumb's root and the four base knuckles lie on an ordinary hand: across in
# spans from the index to the little knuckle, and down in palm lengths.
PALM_LAYOUT = {
    0: (0.05, 1.0),
    1: (-0.45, 0.82),
    5: (-0.5, 0.0),
    9: (-0.14, -0.04),
    13: (0.18, 0.0),
    17: (0.5, 0.1),
}
PALM_CORNERS = np.array([[-0.68, -0.14, 1], [0.52, -0.14, 1], [-0.68, 0.66, 1]])
# A least-squares fit of that layout to the landmarks, which undoes a leaning hand.
PALM_FIT = PALM_CORNERS @ np.linalg.pinv([(*place, 1) for place in PALM_LAYOUT.values()])


@dataclass(frozen=True)
class Regions:
    """Each tuple follows REGION_NAMES. A finger's tip is to the right."""

    grey: tuple[Floats, ...]  # 0 to 255
    flat: tuple[Floats, ...]  # the same without shading and finger edges
    visible: tuple[NDArray[np.bool_], ...]  # in the frame, and not hidden, flat or blown out
    usable: tuple[bool, ...]
    length_pixels: float  # of the palm in the frame


def strip(start: Floats, end: Floats, width_ratio: float | Floats, chirality: float) -> Floats:
    """The top left, top right and bottom left corners of a rectangle along a line, or of many."""
    half = (end - start)[..., ::-1] * (width_ratio * np.array([-chirality, chirality]) / 2)
    return np.array([start - half, end - half, start + half], np.float32).swapaxes(0, -2)


def region_corners(hand: Hand) -> Floats:
    """As (regions, corners, 2)."""
    points = hand.outline
    starts, tips = points[FINGER_ENDS]
    along = FINGER_OVERSHOOT * (tips - starts)
    # Leaning forward shortens a finger and leaves it as wide, so width follows the knuckles.
    width_ratios = 0.08 + 0.246 * hand.span_pixels / np.maximum(np.hypot(*along.T), 1)
    fingers = strip(starts, starts + along, width_ratios[:, None], hand.chirality)
    return np.concatenate([fingers, [PALM_FIT @ points[list(PALM_LAYOUT)]]], dtype=np.float32)


@cache
def _corner_weights(shape: tuple[int, int]) -> NDArray[np.float64]:
    """From a pixel's (column, row, 1) to its share of each of the three corners."""
    height, width = shape
    corners = [[-0.5, width - 0.5, -0.5], [-0.5, -0.5, height - 0.5], [1, 1, 1]]
    return np.linalg.inv(np.array(corners))


def _grey_around(frame: Image, corners: Floats) -> tuple[Image, Floats]:
    """The part that these regions need, in grey, and their places in it."""
    fourth = corners[:, 1] + corners[:, 2] - corners[:, 0]
    x, y, width, height = cv2.boundingRect(np.concatenate([corners.reshape(-1, 2), fourth]))
    left, top = (
        min(max(at - 2, 0), side - 1) for at, side in zip((x, y), frame.shape[1::-1], strict=True)
    )
    part = frame[top : max(y + height + 2, top + 1), left : max(x + width + 2, left + 1)]
    # In dim light, the three channels together are much less noisy than the green one.
    grey = np.asarray(cv2.cvtColor(part, cv2.COLOR_BGR2GRAY), np.uint8)
    corners = corners - np.array([left, top], np.float32)
    if math.dist(corners[-1, 0], corners[-1, 1]) >= LARGE_PALM_PIXELS and min(grey.shape) > 1:
        return halve(grey), (corners - 0.5) / 2
    return grey, corners


def cut(frame: Image, corners: Floats, shape: tuple[int, int]) -> Floats:
    """The parallelogram with these corners. A colour frame gives its green channel."""
    to_frame = np.asarray(corners.T @ _corner_weights(shape), np.float32)
    view = sample(frame, to_frame, shape, max_oversampling=4)
    grey = view if view.ndim == 2 else view[..., GREEN]
    return np.asarray(grey, np.float32)


def _cut_finely(frame: Image, corners: Floats, shape: tuple[int, int]) -> Floats:
    """In dim light, creases are fainter than one level, so the last averaging is not rounded."""
    rows, columns = shape
    return halve(cut(frame, corners, (2 * rows, 2 * columns)))


def in_frame(frame: Image, corners: Floats, shape: tuple[int, int]) -> NDArray[np.bool_]:
    """Which pixels of that same cut lie in the frame."""
    right, bottom = frame.shape[1] - 1, frame.shape[0] - 1
    (x0, y0), (x1, y1), (x2, y2) = three = corners.tolist()
    if all(0 <= x <= right and 0 <= y <= bottom for x, y in [*three, (x1 + x2 - x0, y1 + y2 - y0)]):
        return np.ones(shape, np.bool_)
    to_region = cv2.invertAffineTransform(corners.T @ _corner_weights(shape))
    edge = np.array([[0, 0, 1], [right, 0, 1], [right, bottom, 1], [0, bottom, 1]]) @ to_region.T
    inside = cv2.fillConvexPoly(np.zeros(shape, np.uint8), edge.round().astype(np.int32), 1)
    return inside.view(np.bool_)


def flatten(grey: Floats) -> Floats:
    """Remove what all hands share: shading, and the edges that run along a finger."""
    logs = np.log(grey + 8)
    is_finger = grey.shape == FINGER_SHAPE
    shared = cv2.blur(logs, (7, 1)) if is_finger else cv2.GaussianBlur(logs, (0, 0), 3)
    return np.asarray(logs - shared, np.float32)


def has_texture(grey: Floats) -> NDArray[np.bool_]:
    """Flat areas give equal codes in any two hands, so they must count for nothing."""
    return cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, NEIGHBOURS) > 0


def under_thumb(hand: Hand, palm_corners: Floats) -> NDArray[np.bool_]:
    """The pixels of the palm that a folded thumb covers, or creases up between it and the wrist."""
    to_palm = cv2.invertAffineTransform(palm_corners.T @ _corner_weights(PALM_SHAPE))
    points = hand.outline[[WRIST, *THUMB]] @ to_palm[:, :2].T + to_palm[:, 2]
    hidden = np.zeros(PALM_SHAPE, np.uint8)
    if points[-1, 0] > THUMB_OVER_PALM:
        hull = cv2.convexHull(points.round().astype(np.int32))
        cv2.fillConvexPoly(hidden, hull, 1)
        cv2.polylines(hidden, [hull], True, 1, 2 * THUMB_RADIUS)
    return hidden.view(np.bool_)


def cut_regions(frame: Image, hand: Hand) -> Regions:
    in_whole_frame = region_corners(hand)
    part, corners = _grey_around(frame, in_whole_frame)
    places = list(zip(corners, SHAPES, strict=True))
    greys = tuple(_cut_finely(part, *place) for place in places)
    visible = tuple(
        in_frame(part, *place) & (grey < BLOWN_OUT) & has_texture(grey)
        for place, grey in zip(places, greys, strict=True)
    )
    # A folded finger's strip shows whatever lies under it.
    for pixels, reach in zip(visible, hand.reaches, strict=False):
        pixels &= reach >= MIN_REACH
    visible[-1][under_thumb(hand, in_whole_frame[-1])] = False
    return Regions(
        grey=greys,
        flat=tuple(map(flatten, greys)),
        visible=visible,
        usable=tuple(bool(np.count_nonzero(seen) >= MIN_VISIBLE * seen.size) for seen in visible),
        length_pixels=hand.length_pixels,
    )
