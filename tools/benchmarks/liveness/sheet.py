"""A printed hand, creased and held in three dimensions where the real hand was filmed."""

from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np

from benchmarks.liveness.takes import SIDE
from kiosk.vision.hand import MIDDLE, WRIST, Hand

# The unit is the palm's length. The origin is the middle knuckle, and y is toward the wrist.
CAMERA_DISTANCE = 4.5
FAR = 9.0
BLANK_PAPER = (215, 220, 220)
PIXELS = np.dstack([*np.meshgrid(np.arange(SIDE), np.arange(SIDE)), np.ones((SIDE, SIDE))])
PIXELS = PIXELS.astype(np.float32)


@dataclass(frozen=True)
class Hold:
    x: float = 0.0
    y: float = 0.0
    lean_degrees: tuple[float, float, float] = (0.0, 0.0, 0.0)


@dataclass(frozen=True)
class Flap:
    """A part that folds. Its creases lie across it, at these distances from `root`."""

    mask: np.ndarray
    root: tuple[float, float]
    slant_degrees: float
    creases: tuple[float, ...]


@dataclass(frozen=True)
class Facet:
    """A flat part of the paper: both its sides in BGRA, and their map to palm lengths."""

    front: np.ndarray
    back: np.ndarray
    to_palms: np.ndarray


def to_scene(hand: Hand) -> np.ndarray:
    """The (3, 3) map from palm lengths to pixels."""
    knuckle = hand.outline[MIDDLE[0]]
    x, y = hand.outline[WRIST] - knuckle
    return np.array([[y, x, knuckle[0]], [-x, y, knuckle[1]], [0, 0, 1]], np.float64)


def places(hand: Hand) -> np.ndarray:
    """Each pixel's x and y in palm lengths."""
    return cv2.transform(PIXELS, np.linalg.inv(to_scene(hand))[:2])


def turn(degrees: tuple[float, float, float]) -> np.ndarray:
    return cv2.Rodrigues(np.radians(np.array(degrees, np.float64)))[0]


class Sheet:
    """`paper` masks what is left of the picture after the scissors. The back may be printed."""

    def __init__(
        self,
        picture: np.ndarray,
        hand: Hand,
        paper: np.ndarray,
        flaps: tuple[Flap, ...] = (),
        back: np.ndarray | None = None,
    ) -> None:
        self._front = picture
        self._back = np.full_like(picture, BLANK_PAPER) if back is None else back
        self._to_palms = np.linalg.inv(to_scene(hand))
        self._flaps: list[tuple[Flap, list[Facet | None]]] = []
        at, body = places(hand), paper.copy()
        for flap in flaps:
            up = -turn((0, 0, flap.slant_degrees))[:2, 1]
            beyond = cv2.transform(at, np.array([[*up, -up @ flap.root]]))
            own = paper & flap.mask
            # Facets overlap a little, or the room would show through each crease.
            bands = [(beyond > a - 0.015) & (beyond < b) for a, b in pairwise([*flap.creases, FAR])]
            self._flaps.append((flap, [self._facet(own * band) for band in bands]))
            body[(own > 0) & (beyond > flap.creases[0])] = 0
        self._body = self._facet(body)

    def _facet(self, mask: np.ndarray) -> Facet | None:
        x, y, width, height = cv2.boundingRect(mask)
        box = np.s_[y : y + height, x : x + width]
        front, back = (np.dstack([side[box], mask[box]]) for side in (self._front, self._back))
        shift = np.array([[1, 0, x], [0, 1, y], [0, 0, 1]])
        return Facet(front, back, self._to_palms @ shift) if width else None

    def draw(
        self, scene: np.ndarray, where: Hand, hold: Hold, degrees: np.ndarray | tuple[()] = ()
    ) -> np.ndarray:
        """`degrees` has a row for each flap, with the angle at each crease: plus is backward."""
        flat = np.diag([1.0, 1.0, 0.0])
        planes = [(self._body, flat)]
        for (flap, facets), angles in zip(self._flaps, degrees, strict=True):
            slant, plane = turn((0, 0, flap.slant_degrees)), flat
            total = 0.0
            for crease, facet, angle in zip(flap.creases, facets, angles, strict=True):
                total += angle
                on_paper = np.array([*flap.root, 1]) - crease * slant[:, 1]
                axes = (slant @ turn((-total, 0, 0)) @ slant.T)[:, :2]
                plane = np.column_stack([axes, plane @ on_paper - axes @ on_paper[:2]])
                planes.append((facet, plane))

        scene, lean = scene.copy(), turn(hold.lean_degrees)
        camera = to_scene(where) @ np.diag([CAMERA_DISTANCE, CAMERA_DISTANCE, 1])
        placed = []
        for facet, plane in planes:
            if facet:
                in_space = lean @ plane
                in_space[:, 2] += (hold.x, hold.y, CAMERA_DISTANCE)
                middle = facet.to_palms @ (facet.front.shape[1] / 2, facet.front.shape[0] / 2, 1)
                # Sorted by depth before the lean, so that a flap stays on its side of the palm.
                placed.append(((plane @ middle)[2], facet, in_space))
        for _, facet, in_space in sorted(placed, key=lambda item: -item[0]):
            normal = np.cross(in_space[:, 0], in_space[:, 1])
            side = facet.front if normal @ in_space[:, 2] > 0 else facet.back
            paint(scene, side, camera @ in_space @ facet.to_palms, 0.6 + 0.4 * abs(normal[2]))
        return scene


def paint(scene: np.ndarray, side: np.ndarray, warp: np.ndarray, light: float) -> None:
    height, width = side.shape[:2]
    corners = np.array([[(0, 0), (width, 0), (width, height), (0, height)]], np.float64)
    seen = cv2.perspectiveTransform(corners, warp)[0]
    left, top = np.clip(seen.min(axis=0), 0, SIDE).astype(int)
    right, bottom = np.clip(seen.max(axis=0) + 2, 0, SIDE).astype(int)
    if right > left and bottom > top:
        shift = np.array([[1, 0, -left], [0, 1, -top], [0, 0, 1]])
        warped = cv2.warpPerspective(side, shift @ warp, (right - left, bottom - top))
        colours = cv2.convertScaleAbs(cv2.cvtColor(warped, cv2.COLOR_BGRA2BGR), alpha=light)
        cover = (warped[..., 3] > 250).view(np.uint8)
        cv2.copyTo(colours, cover, scene[top:bottom, left:right])
