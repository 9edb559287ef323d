"""Carry a hand's landmarks to a later frame by optical flow, at a tenth of the network's cost.

This holds only while the hand keeps its shape. Each frame is compared with the one that the network
read, and never with one that was carried, so errors do not add up.
"""

import math
from copy import replace

import cv2
import numpy as np

from kiosk.vision.finder import window_around
from kiosk.vision.hand import Hand, Image
from kiosk.vision.sampling import sample

SIDE = 96
FLOW_WINDOW = (11, 11)
FLOW_STOP = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 0.03)
SHADING_WINDOW = (13, 13)
EVEN_GREY = 128
# In palm lengths. Within these, a carried landmark is as near the network's as its own jitter.
MAX_TRAVEL = 0.2
MAX_RESHAPING = 0.04
MAX_MISMATCH = 0.4  # of the contrast around the landmarks


class Keyframe:
    """A hand where the network found it."""

    def __init__(self, frame: Image, hand: Hand) -> None:
        self._hand = hand
        self._to_frame = window_around(hand).to_frame(SIDE)
        to_view = cv2.invertAffineTransform(self._to_frame)
        self._points = cv2.transform(hand.outline[None], to_view)
        self._palm_pixels = hand.length_pixels * math.hypot(*to_view[0, :2])
        self._view = self._view_of(frame)
        contrast = cv2.blur(cv2.absdiff(self._view, np.full(1, EVEN_GREY, float)), FLOW_WINDOW)
        self._contrast = cv2.remap(contrast, self._points, None, cv2.INTER_LINEAR).mean()

    def _view_of(self, frame: Image) -> Image:
        """Without its shading, so that a lamp or a change of exposure moves nothing."""
        grey = cv2.cvtColor(sample(frame, self._to_frame, (SIDE, SIDE)), cv2.COLOR_BGR2GRAY)
        shading = cv2.blur(grey, SHADING_WINDOW)
        return np.asarray(cv2.divide(grey, shading, scale=EVEN_GREY), np.uint8)

    def carry(self, frame: Image) -> Hand | None:
        """None if the hand has gone, moved far or changed its shape."""
        moved, found, mismatch = cv2.calcOpticalFlowPyrLK(
            self._view,
            self._view_of(frame),
            self._points,
            np.empty_like(self._points),
            winSize=FLOW_WINDOW,
            maxLevel=1,
            criteria=FLOW_STOP,
        )
        if not (found.all() and mismatch.mean() < MAX_MISMATCH * self._contrast):
            return None
        # As complex numbers, the best turn and zoom is one factor.
        before, after = (points.view(np.complex64).ravel() for points in (self._points, moved))
        shape = before - before.mean()
        rigid = after.mean() + shape * (np.vdot(shape, after) / np.vdot(shape, shape))
        reshaping, travel = np.abs([after - rigid, before - rigid]).max(axis=1) / self._palm_pixels
        if not (reshaping <= MAX_RESHAPING and travel <= MAX_TRAVEL):
            return None
        points = self._hand.points.copy()
        points[:, :2] = cv2.transform(rigid.view(np.float32).reshape(1, -1, 2), self._to_frame)
        return replace(self._hand, points=points)
