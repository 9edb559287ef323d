"""Follow the skin of the palm, or of the back of the hand, from one frame to another."""

from dataclasses import dataclass

import cv2
import numpy as np
import numpy.ma  # or the first median would load it, and break the first person's track
from numpy.typing import NDArray

from kiosk.attempt.pose import KNUCKLES, PALM
from kiosk.vision.hand import THUMB, WRIST, Floats, Hand, Image
from kiosk.vision.sampling import sample

SIDE = 96
PALM_PIXELS = 64
KNUCKLES_AT = np.array([48.0, 18.0])
WINDOW = (17, 17)
FAINTEST_CONTRAST = 0.004
SURELY_FOUND = 0.85
BLACK_SHARE = 0.06  # of the mean, so that a change of light leaves a patch as it was
LEVEL_QUANTILES = (0.9, 0.5)
BEST, TYPICAL = 0, 1  # any part of a print that stays a copy gives it away
GRID = np.dstack(np.meshgrid(np.arange(SIDE), np.arange(SIDE))).astype(np.float32)

Placement = NDArray[np.float64]  # (3, 3), from a patch to its frame


@dataclass(frozen=True)
class Patch:
    texture: Floats  # creases and veins at even contrast, without the shading
    contrast: Floats
    placement: Placement


@dataclass(frozen=True)
class Found:
    patch: Patch
    likeness: Floats  # the local correlation with what was sought, at each pixel of the skin
    stretch: float  # the mean shift, in pixels, that no flat placing of the patch explains


def placement_of(hand: Hand) -> Placement:
    """Upright, with the knuckles near the top."""
    knuckles = hand.outline[KNUCKLES].mean(axis=0)
    x, y = (hand.outline[WRIST] - knuckles) / PALM_PIXELS
    axes = np.array([[y, x], [-x, y]])
    return np.vstack([np.column_stack([axes, knuckles - axes @ KNUCKLES_AT]), [0, 0, 1]])


def skin_of(hand: Hand) -> NDArray[np.bool_]:
    """The pixels of an open hand's patch that lie between its wrist and its knuckles."""
    to_patch = cv2.invertAffineTransform(placement_of(hand)[:2])
    corners = cv2.transform(hand.outline[None, [*PALM, THUMB[0]]], to_patch).astype(np.int32)
    return cv2.fillConvexPoly(np.zeros((SIDE, SIDE), np.uint8), cv2.convexHull(corners), 1) > 0


def cut_patch(image: Image, placement: Placement) -> Patch:
    view = sample(image, placement[:2].astype(np.float32), (SIDE, SIDE), max_oversampling=4)
    grey = cv2.cvtColor(view.astype(np.float32), cv2.COLOR_BGR2GRAY)
    logs = cv2.log(grey + (BLACK_SHARE * cv2.mean(grey)[0] + 0.01))
    detail = cv2.GaussianBlur(logs, (0, 0), 0.8) - cv2.GaussianBlur(logs, (0, 0), 3)
    contrast = np.sqrt(np.abs(cv2.blur(detail * detail, (13, 13)))) + FAINTEST_CONTRAST
    return Patch(np.asarray(detail / contrast, np.float32), contrast.astype(np.float32), placement)


def _optical_flow() -> cv2.DISOpticalFlow:
    """A new one each time, as it keeps its work in itself, and two threads follow skin."""
    flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    flow.setFinestScale(1)
    flow.setVariationalRefinementIterations(0)
    return flow


def compare(sought: Patch, seen: Patch) -> tuple[Floats, Floats]:
    """Where each pixel has gone, and how alike it is there. Any smooth bending is forgiven."""
    levels = [cv2.convertScaleAbs(patch.texture, alpha=45, beta=128) for patch in (sought, seen)]
    places = GRID + cv2.blur(_optical_flow().calc(*levels, None), (9, 9))  # type: ignore[call-overload]
    before = sought.texture
    after = cv2.remap(seen.texture, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    energy = cv2.blur(before * before, WINDOW) * cv2.blur(after * after, WINDOW)
    likeness = cv2.blur(before * after, WINDOW) / np.sqrt(np.abs(energy) + 1e-6)
    return np.asarray(places, np.float32), likeness


def likeness_levels(likeness: Floats) -> Floats:
    """Of the best and the typical skin: under 1 for two strangers', and 3.5 for a perfect copy."""
    ranks = (np.multiply(LEVEL_QUANTILES, len(likeness))).astype(int)
    return np.asarray(-np.log(1.03 - np.partition(likeness, ranks)[ranks].clip(0.125)), np.float32)


def find_skin(sought: Patch, skin: NDArray[np.bool_], image: Image, guess: Patch) -> Found:
    """Correct a patch that was cut by the landmarks, by the skin that is most alike."""
    patch = guess
    places, likeness = compare(sought, patch)
    alike = skin & (likeness >= np.median(likeness[skin]))
    correction, _ = cv2.estimateAffine2D(
        GRID[alike][::7].copy(), places[alike][::7].copy(), ransacReprojThreshold=1.5, maxIters=50
    )
    if correction is not None:
        patch = cut_patch(image, patch.placement @ np.vstack([correction, [0, 0, 1]]))
        places, corrected = compare(sought, patch)
        likeness = np.maximum(likeness, corrected)
    shifts = (places - GRID)[skin]
    return Found(patch, likeness[skin], float(np.hypot(*(shifts - shifts.mean(axis=0)).T).mean()))
