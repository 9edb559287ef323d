"""Carry a hand's landmarks to a later frame by optical flow, at a tenth of the network's cost.

This holds only while the hand keeps its shape. Each frame is compared with the one that the network
read, and never with one that was carried, so errors do not add up.
"""

from copy import replace

import cv2
import numpy as np
from numpy.typing import NDArray

from kiosk.vision.hand import Floats, Hand, Image
from kiosk.vision.sampling import halve

PALM_PIXELS = 32  # its length in the small view that is followed
FLOW_WINDOW = (11, 11)
FLOW_STOP = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 0.03)
SHADING_WINDOW = (13, 13)
EVEN_GREY = 128
FEWEST_LANDMARKS = 17  # in the frame, so that three fingers are watched
# In palm lengths. Within these, a carried landmark is about as true as the network's own.
MAX_TRAVEL = 0.2
MAX_RESHAPING = 0.04
MARGIN = 0.35
MAX_MISMATCH = 0.4  # of the contrast around the landmarks


class Keyframe:
    """A hand where the network found it. Places are complex numbers, so a turn is a product."""

    def __init__(self, frame: Image, hand: Hand) -> None:
        self._hand, self._shape = hand, frame.shape
        size, outline = frame.shape[1::-1], np.ascontiguousarray(hand.outline, np.float32)
        margin = MARGIN * hand.length_pixels
        corners = np.clip([outline.min(axis=0) - margin, outline.max(axis=0) + margin], 0, size)
        (left, top), (right, bottom) = corners.astype(int).tolist()
        self._box = np.s_[top:bottom, left:right]
        self._corner = complex(left, top)
        self._scale = PALM_PIXELS / max(hand.length_pixels, 1)
        self._places = (outline.view(np.complex64).ravel() - self._corner) * self._scale
        self._watched = self._places[((outline >= 0) & (outline < size)).all(axis=1)]
        self._is_usable = len(self._watched) >= FEWEST_LANDMARKS and self._scale <= 1
        if self._is_usable:
            self._view = self._view_of(frame)
            contrast = cv2.blur(cv2.convertScaleAbs(self._view, beta=-EVEN_GREY), FLOW_WINDOW)
            around = cv2.remap(contrast, _as_points(self._watched), None, cv2.INTER_NEAREST)
            self._max_mismatch = MAX_MISMATCH * cv2.mean(around)[0]

    def _view_of(self, frame: Image) -> Image:
        """Without its shading, so that a lamp or a change of exposure moves nothing."""
        zoom = 2 * self._scale
        part = cv2.resize(frame[self._box], None, fx=zoom, fy=zoom, interpolation=cv2.INTER_NEAREST)
        grey = halve(cv2.cvtColor(part, cv2.COLOR_BGR2GRAY))
        shading = cv2.blur(grey, SHADING_WINDOW)
        return np.asarray(cv2.divide(grey, shading, scale=EVEN_GREY), np.uint8)

    def carry(self, frame: Image) -> Hand | None:
        """None if the hand has gone, moved far or changed its shape."""
        if not self._is_usable or frame.shape != self._shape:
            return None
        before, after = self._watched, np.empty_like(self._watched)
        _, found, mismatch = cv2.calcOpticalFlowPyrLK(
            self._view,
            self._view_of(frame),
            _as_points(before),
            _as_points(after),
            winSize=FLOW_WINDOW,
            maxLevel=1,
            criteria=FLOW_STOP,
        )
        if not (found.all() and cv2.mean(mismatch)[0] < self._max_mismatch):
            return None
        shape = before - before.sum() / len(before)
        turn = np.vdot(shape, after) / np.vdot(shape, shape)
        shift = (after - turn * before).sum() / len(before)
        rigid = turn * before + shift
        reshaping, travel = np.abs([after - rigid, before - rigid]).max(axis=1) / PALM_PIXELS
        if not (reshaping <= MAX_RESHAPING and travel <= MAX_TRAVEL):
            return None
        points = self._hand.points.copy()
        points[:, :2] = _as_points((turn * self._places + shift) / self._scale + self._corner)
        return replace(self._hand, points=points)


def _as_points(places: NDArray[np.complex64]) -> Floats:
    """The same memory, as OpenCV's (1, places, 2)."""
    return places.view(np.float32).reshape(1, -1, 2)
