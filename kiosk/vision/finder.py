"""Find a hand with MediaPipe's palm detector and landmark network, run by LiteRT."""

import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from ai_edge_litert.interpreter import Interpreter

from kiosk.vision.hand import INDEX, MIDDLE, RING, WRIST, Floats, Hand, Image
from kiosk.vision.sampling import LargeViews, sample

WEIGHTS = Path(__file__).parent / "weights"
DETECTOR_SIDE = 192
LANDMARK_SIDE = 224
MIN_PRESENCE = 0.5
MAX_PALMS = 4
UPRIGHT = (0, -1)
DIMMEST_WHITE = 48
LIKELY_PALM_LOGIT = 0.0
# A still has no next frame, so it tries doubtful palms too. The landmark network weeds them out.
DOUBTFUL_PALM_LOGIT = -3.0
# Adults' hands differ in size by up to a third, so only a hand this much larger is surely nearer.
CLEARLY_NEARER = 1.4
SMALL_PALM = 0.22  # of the frame's short side, which leaves room for a much nearer hand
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


def anchor_centres() -> Floats:
    layers = []
    for cells, per_cell in ((24, 2), (12, 6)):
        rows, columns = np.divmod(np.arange(cells * cells).repeat(per_cell), cells)
        layers.append((np.column_stack([columns, rows]) + 0.5) * DETECTOR_SIDE / cells)
    return np.concatenate(layers).astype(np.float32)


@contextmanager
def _silenced_stderr() -> Iterator[None]:
    """LiteRT announces its delegate from C++, and has no switch for that."""
    stderr = os.dup(2)
    with Path(os.devnull).open("wb") as nowhere:
        os.dup2(nowhere.fileno(), 2)
    try:
        yield
    finally:
        os.dup2(stderr, 2)
        os.close(stderr)


class Network:
    """One of the networks: a view of a frame in, arrays out."""

    def __init__(self, name: str) -> None:
        self._interpreter = Interpreter(str(WEIGHTS / f"{name}.tflite"), num_threads=1)
        with _silenced_stderr():
            self._interpreter.allocate_tensors()
        self._input = self._interpreter.tensor(self._interpreter.get_input_details()[0]["index"])
        self._outputs = [output["index"] for output in self._interpreter.get_output_details()]

    def run(self, seen: Image) -> list[Floats]:
        # The networks miss a dim hand on black unless the view is brightened.
        gain = np.float32(1 / max(int(seen.max()), DIMMEST_WHITE))
        np.multiply(cv2.cvtColor(seen, cv2.COLOR_BGR2RGB), gain, self._input()[0])
        self._interpreter.invoke()
        return [self._interpreter.get_tensor(output)[0] for output in self._outputs]


class HandFinder:
    def __init__(self) -> None:
        self._palms = Network("palm_detection_full")
        self._landmarks = Network("hand_landmark_lite")
        self._anchors = anchor_centres()

    def detect(self, frame: Image, min_logit: float = LIKELY_PALM_LOGIT) -> list[Window]:
        """A window for each palm, the surest first."""
        height, width = frame.shape[:2]
        scale = max(height, width) / DETECTOR_SIDE
        origin = (np.array([width, height], np.float32) - max(height, width)) / 2
        to_frame = np.column_stack([np.eye(2, dtype=np.float32) * scale, origin])
        seen = sample(frame, to_frame, (DETECTOR_SIDE, DETECTOR_SIDE), cv2.BORDER_CONSTANT)
        offsets, logits = self._palms.run(seen)
        found = np.flatnonzero(logits[:, 0] > min_logit)
        found = found[np.argsort(-logits[found, 0])]
        weights = 1 / (1 + np.exp(-logits[found, 0]))
        # Per anchor: the box's centre, its size, then seven points.
        palms = offsets[found].reshape(-1, 9, 2) * scale
        sides = palms[:, 1].max(axis=1)
        palms += self._anchors[found, None] * scale + origin

        windows: list[Window] = []
        while len(palms) and len(windows) < MAX_PALMS:
            same = np.hypot(*(palms[:, 0] - palms[0, 0]).T) <= 0.6 * abs(sides[0])
            centre, _, wrist, _, knuckle, *_ = np.average(palms[same], 0, weights[same])
            side = float(np.average(sides[same], weights=weights[same]))
            up = unit(knuckle - wrist)
            windows.append(Window(centre + 0.5 * side * up, 2.6 * side, up))
            palms, sides, weights = palms[~same], sides[~same], weights[~same]
        return windows

    def _locate(self, views: LargeViews, window: Window) -> Hand | None:
        to_frame = window.to_frame(LANDMARK_SIDE)
        seen = views.sample(to_frame, (LANDMARK_SIDE, LANDMARK_SIDE))
        points, presence, rightness, world = self._landmarks.run(seen)
        if presence[0] < MIN_PRESENCE:
            return None
        scale = window.side / LANDMARK_SIDE
        points, world = points.reshape(21, 3), world.reshape(21, 3)
        points[:, :2] = points[:, :2] @ to_frame[:, :2].T + to_frame[:, 2]
        points[:, 2] *= scale
        world[:, :2] = world[:, :2] @ to_frame[:, :2].T / scale
        return Hand(points, world, float(presence[0]), float(rightness[0]))

    def follow(self, frame: Image, hand: Hand) -> Hand | None:
        """The hand near where `hand` was."""
        return self._locate(LargeViews(frame), window_around(hand))

    def search(self, frame: Image, windows: list[Window]) -> Hand | None:
        """The hand in the first window that has one. A second look centres it as tracking would."""
        views = LargeViews(frame)
        for window in windows:
            rough = self._locate(views, window)
            if rough and (hand := self._locate(views, window_around(rough))):
                return hand
        return None

    def find(self, frame: Image) -> Hand | None:
        """The nearest hand of a still picture."""
        return next(iter(self.find_all(frame)), None)

    def find_all(self, frame: Image, followed: Hand | None = None) -> list[Hand]:
        """The hands of a still picture, the nearest first. `followed` is one found already."""
        hands = [followed] if followed else []

        def add_from(windows: list[Window]) -> None:
            hand = self.search(frame, windows)
            if hand and not any(_share_a_palm(hand, known) for known in hands):
                hands.append(hand)

        for window in self.detect(frame, DOUBTFUL_PALM_LOGIT):
            if not any(window.is_like(window_around(known)) for known in hands):
                add_from([window])
        if not hands:
            add_from([whole_frame(frame, up) for up in (UPRIGHT, (0, 1), (-1, 0), (1, 0))])
        elif max(hand.length_pixels for hand in hands) < SMALL_PALM * min(frame.shape[:2]):
            add_from([whole_frame(frame)])  # the detector may have missed a nearer one
        return sorted(hands, key=lambda hand: -hand.length_pixels)


def nearest_is_in_doubt(hands: list[Hand]) -> bool:
    """For hands as `find_all` gives them."""
    return len(hands) > 1 and hands[0].length_pixels < CLEARLY_NEARER * hands[1].length_pixels


def _share_a_palm(one: Hand, other: Hand) -> bool:
    """Whether these are two readings of one hand. Two hands' knuckles are further apart."""
    apart = math.dist(one.outline[MIDDLE[0]], other.outline[MIDDLE[0]])
    return apart < 0.5 * max(one.length_pixels, other.length_pixels)
