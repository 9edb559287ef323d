"""Find the finger and its two knuckles in a picture of the back of one finger.

The steps are those of Attia et al. 2021, section 2.1.2. Lengths are in finger widths.
"""

from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from kiosk.vision.hand import Floats, Image
from kiosk.vision.regions import cut, strip

WORKING_SIDE = 480
NEUTRAL = 128  # the redness of grey
MIN_AREA_PIXELS = 100
MIN_LENGTH = 2.2
MAX_LENGTH = 5.4
# The finger is straightened to this many pixels across before its creases are sought.
NORMAL_WIDTH = 48
NAIL_LENGTHS = (0.25, 1.15)
# The minor knuckle lies this share of the way from the nail to the major one: mean and spread.
MINOR_SHARE = (0.27, 0.06)
MIN_KNUCKLE_GAP = 0.9


class Finger(NamedTuple):
    """Places along the back of a finger, in the frame's pixels."""

    tip: Floats
    minor: Floats
    major: Floats
    width: float


class Axis(NamedTuple):
    tip: Floats
    inward: Floats  # a unit vector, from the tip toward the hand
    width: float
    length: float  # in widths

    def at(self, widths: float) -> Floats:
        return self.tip + self.inward * (widths * self.width)


def find_finger(frame: Image) -> Finger | None:
    """None unless the picture shows a finger that is long enough to hold both knuckles."""
    scale = min(1.0, WORKING_SIDE / max(frame.shape[:2]))
    size = [max(1, round(side * scale)) for side in frame.shape[1::-1]]
    shape = silhouette(np.asarray(cv2.resize(frame, size, interpolation=cv2.INTER_AREA)))
    if shape is None or (axis := finger_axis(shape)) is None:
        return None
    axis = axis._replace(tip=axis.tip / scale, width=axis.width / scale)
    minor, major = knuckle_distances(straighten(frame, axis))
    return Finger(axis.tip, axis.at(minor), axis.at(major), axis.width)


def silhouette(frame: Image) -> Image | None:
    """Steps 1 and 2: Otsu's threshold, then the largest object alone.

    A colour picture is split by redness, which a shadow on the background does not have.
    """
    grey, redness, _ = cv2.split(cv2.cvtColor(cv2.blur(frame, (3, 3)), cv2.COLOR_BGR2YCrCb))
    if redness.std() > 1:
        mask = _otsu(redness)
        tint = redness - np.median(redness[mask == 0])
        # That leaves out skin in shade and a pale nail, which are tinted too, but less.
        shaded, pale = _otsu(tint / np.sqrt(grey + 20.0)), _otsu(tint * grey)
        tinted = (tint > 0.2 * np.median(tint[mask > 0])) & (redness > NEUTRAL + 2)
        mask |= (shaded | pale) & tinted
    else:
        mask = _otsu(grey)
        if np.r_[mask[0], mask[-1], mask[:, 0], mask[:, -1]].mean() > 0.5:
            mask = 1 - mask
    # Whatever is much thinner than the finger, such as a table's edge, is cut off.
    depth = cv2.distanceTransform(np.pad(mask, 1), cv2.DIST_L2, 3).max()
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, [int(depth / 3) * 2 + 1] * 2)
    opened = cv2.morphologyEx(mask, cv2.MORPH_OPEN, disc, borderValue=0)
    outlines, _ = cv2.findContours(opened, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    largest = max(outlines, key=cv2.contourArea, default=None)
    if largest is None or cv2.contourArea(largest) < MIN_AREA_PIXELS:
        return None
    return np.asarray(cv2.drawContours(np.zeros_like(mask), [largest], 0, 1, cv2.FILLED))


def _otsu(plane: NDArray[Any]) -> Image:
    levels = cv2.normalize(plane, np.empty(0), 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)
    return np.asarray(cv2.threshold(levels, 0, 1, cv2.THRESH_OTSU)[1], np.uint8)


def _long_axis(pixels: Floats) -> Floats:
    return np.linalg.eigh(np.cov(pixels.T)).eigenvectors[:, 1].astype(np.float32)


def _rough_tip(pixels: Floats, frame_size: tuple[int, ...]) -> Floats:
    """The thinner end. One that runs off the frame is likelier to be the hand's."""
    along = pixels @ _long_axis(pixels)
    along = (along - along.min()) / np.ptp(along)

    def bulk(distance: Floats) -> float:
        end = pixels[distance < 0.3]
        leaves = (end < 3).any() or (end > np.subtract(frame_size, 4)).any()
        return ((distance > 0.1) & (distance < 0.3)).sum() * (1.3 if leaves else 1)

    return pixels[min(along, 1 - along, key=bulk).argmin()]


def finger_axis(shape: Image) -> Axis | None:
    """Steps 3 to 5: the fingertip from the convex hull, and the direction from the moments."""
    pixels = np.argwhere(shape)[:, ::-1].astype(np.float32)
    hull = cv2.convexHull(pixels)[:, 0]
    tip = _rough_tip(pixels, shape.shape[::-1])
    finger = pixels
    for _ in range(3):  # each round leaves out more of the hand
        centre = finger.mean(axis=0)
        inward = _long_axis(finger)
        inward *= np.copysign(1, (centre - tip) @ inward)
        along = (pixels - centre) @ inward
        tip = centre + inward * (hull - centre).dot(inward).min()
        along -= along.min()
        widths = np.bincount((along / 4).astype(np.intp)) / 4
        width = float(np.median(widths))
        width = float(np.median(widths[: int(2.5 * width / 4) + 1]))
        finger = pixels[along < 3.5 * width]
        if len(finger) < MIN_AREA_PIXELS:
            return None
    length = min(float(along.max()) / width, MAX_LENGTH)
    return Axis(tip, inward, width, length) if length >= MIN_LENGTH else None


def straighten(frame: Image, axis: Axis) -> Floats:
    """The logarithm of the finger's middle band, at a normal scale, with the tip to the left."""
    corners = strip(axis.tip, axis.at(axis.length), 0.6 / axis.length, 1)
    grey = cut(frame, corners, (round(0.6 * NORMAL_WIDTH), round(axis.length * NORMAL_WIDTH)))
    return np.asarray(cv2.GaussianBlur(np.log(grey + 8), (0, 0), 0.6, sigmaY=2.5), np.float32)


def nail_length(band: Floats) -> float:
    """The nail ends where the finger darkens most steeply."""
    first, last = (round(length * NORMAL_WIDTH) for length in NAIL_LENGTHS)
    slope = np.diff(_smooth(band[6:-6].mean(axis=0), 0.05))
    return float(first + slope[first:last].argmin()) / NORMAL_WIDTH


def knuckle_distances(band: Floats) -> tuple[float, float]:
    """Step 6: the minor and major knuckles' distances from the tip, at the centres of creases."""
    nail = nail_length(band)
    creases = np.maximum(cv2.GaussianBlur(band, (13, 1), 2) - band, 0).mean(axis=0) + 1e-6
    places = (np.arange(len(creases)) + 0.5) / NORMAL_WIDTH
    creases[(places < nail + 0.15) | (places > places[-5])] = np.median(creases)

    minor, major = places[:, None], places[None]
    peaks = _smooth(creases, 0.12) / np.sqrt(_smooth(creases, 0.35))
    fit = np.log(peaks)[:, None] + 2 * np.log(_smooth(creases, 0.25))
    share = (minor - nail) / np.maximum(major - nail, 1e-3)
    fit -= 0.1 * ((share - MINOR_SHARE[0]) / MINOR_SHARE[1]) ** 2
    # The paper takes the major knuckle to be near the middle of the picture, or beyond.
    fit[(major < minor + MIN_KNUCKLE_GAP) | (major < 0.45 * places[-1])] = -np.inf
    best = np.unravel_index(fit.argmax(), fit.shape)
    return float(places[best[0]]), float(places[best[1]])


def _smooth(profile: Floats, widths: float) -> Floats:
    return cv2.GaussianBlur(profile[None], (0, 0), widths * NORMAL_WIDTH)[0]
