"""Filmed hands that close, cut down to a small scene so that simulations on them are cheap."""

import csv
from collections.abc import Sequence
from copy import replace
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np

from kiosk.attempt.pose import PALM, reaches
from kiosk.vision.finder import HandFinder
from kiosk.vision.hand import FINGERS, THUMB, WRIST, Hand
from kiosk.vision.sampling import sample
from kiosk.vision.windows import window_around

SIDE = 400
PALM_PIXELS = 125


@dataclass(frozen=True)
class Marks:
    """Frames of a clip, counted from the first in which the hand is open."""

    name: str
    rate: float
    last_open: int
    fist: int
    reopened: int | None  # many clips end on the fist
    last: int

    @property
    def person(self) -> str:
        return self.name.partition("-")[0]


@dataclass(frozen=True)
class Clip(Marks):
    path: Path
    first: int  # the frame of the file from which the marks count

    def read(self) -> list[np.ndarray]:
        capture = cv2.VideoCapture(str(self.path))
        return [capture.read()[1] for _ in range(self.first + self.last + 1)][self.first :]


@dataclass(frozen=True)
class Take(Marks):
    images: Sequence[np.ndarray]
    hands: Sequence[Hand]

    @cached_property
    def room(self) -> np.ndarray:
        """The scene with the hand painted out."""
        hidden = silhouette(self.hands[0], 2.0)[::4, ::4].copy()
        painted = cv2.inpaint(self.images[0][::4, ::4].copy(), hidden, 3, cv2.INPAINT_TELEA)
        return cv2.resize(painted, (SIDE, SIDE), interpolation=cv2.INTER_CUBIC)

    @cached_property
    def outline(self) -> np.ndarray:
        """The mask of the first frame's hand, as scissors would follow it."""
        labels = np.full((SIDE, SIDE), cv2.GC_BGD, np.uint8)
        for width, label in ((1.8, cv2.GC_PR_BGD), (1.0, cv2.GC_PR_FGD), (0.55, cv2.GC_FGD)):
            labels[silhouette(self.hands[0], width) > 0] = label
        labels = labels[::2, ::2].copy()
        cv2.setRNGSeed(0)
        models = np.zeros((1, 65)), np.zeros((1, 65))
        picture = self.images[0][::2, ::2].copy()
        cv2.grabCut(picture, labels, (0, 0, 0, 0), *models, 2, cv2.GC_INIT_WITH_MASK)
        return (cv2.resize(labels % 2 * 255, (SIDE, SIDE)) > 127).astype(np.uint8) * 255


def strokes(lines: list[np.ndarray], width: float) -> np.ndarray:
    points = [line.round().astype(np.int32) for line in lines]
    return cv2.polylines(np.zeros((SIDE, SIDE), np.uint8), points, False, 255, round(width))


def silhouette(hand: Hand, fatness: float = 1.0) -> np.ndarray:
    """A rough mask of the hand and its forearm, from the landmarks."""
    points, palm = hand.outline, fatness * hand.length_pixels
    hull = cv2.convexHull(points[[*PALM, *THUMB[:2]]])[:, 0]
    arm = np.array([points[WRIST], 3 * points[WRIST] - 2 * points[PALM].mean(axis=0)])
    mask = strokes([points[list(digit)] for digit in (THUMB, *FINGERS)], 0.21 * palm)
    mask |= strokes([np.vstack([hull, hull[:1]])], 0.26 * palm) | strokes([arm], 0.55 * palm)
    return cv2.fillConvexPoly(mask, hull.round().astype(np.int32), 255)


def darkened(take: Take) -> Take:
    """The skin at half its brightness, and the backs of bent fingers at half of that."""
    images = []
    for image, hand in zip(take.images, take.hands, strict=True):
        backs = strokes([hand.outline[list(f[1:])] for f in FINGERS], 0.2 * hand.length_pixels)
        turned = float(np.clip(1.5 - 2 * reaches(hand).mean(), 0, 1))
        gain = (1 - silhouette(hand, 1.3) / np.float32(510)) * (1 - turned / 510 * backs)
        gains = cv2.merge([cv2.blur(gain.astype(np.float32), (9, 9))] * 3)
        images.append(cv2.multiply(image, gains, dtype=cv2.CV_8U))
    return replace(take, name=f"{take.name}-dark", images=images)


def cut_down(
    images: Sequence[np.ndarray], finder: HandFinder
) -> tuple[list[np.ndarray], list[Hand]]:
    """The part of each frame around the first frame's hand, and the hand in each."""
    hand = finder.find(images[0])
    assert hand, "a take starts with an open hand"
    step = hand.length_pixels / PALM_PIXELS
    corner = window_around(hand).centre - step * SIDE / 2
    to_frame = np.column_stack([np.eye(2) * step, corner]).astype(np.float32)
    scenes = [sample(image, to_frame, (SIDE, SIDE)) for image in images]
    first = finder.find(scenes[0])
    assert first, "the hand is still there in the smaller scene"
    hands = [first]
    for scene in scenes[1:]:
        hands.append(finder.follow(scene, hands[-1]) or finder.find(scene) or hands[-1])
    return scenes, hands


def list_clips(folder: Path) -> list[Clip]:
    """The clips that `takes.tsv` lists, each with the frames at which it is open and closed."""
    clips = []
    with (folder / "takes.tsv").open() as file:
        for row in csv.DictReader(file, delimiter="\t"):
            path, first = folder / f"{row['take']}.mp4", int(row["open_from"])
            rate = cv2.VideoCapture(str(path)).get(cv2.CAP_PROP_FPS)
            last_open, fist = int(row["open_to"]) - first, int(row["fist"]) - first
            reopened = int(row["reopened_from"]) - first if row["reopened_from"] else None
            last = int(row["reopened_to"] or row["fist"]) - first
            clips.append(Clip(row["take"], rate, last_open, fist, reopened, last, path, first))
    return clips


def read_takes(folder: Path, finder: HandFinder, every: int = 1) -> list[Take]:
    return [
        Take(c.name, c.rate, c.last_open, c.fist, c.reopened, c.last, *cut_down(c.read(), finder))
        for c in list_clips(folder)[::every]
    ]
