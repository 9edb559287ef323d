"""Spare the palm detector while nothing in the scene changes."""

import math

import cv2
import numpy as np

from kiosk.attempt.pose import palm_size
from kiosk.camera.frame import Frame, Image
from kiosk.vision.hand import Hand

CELLS = (32, 24)
SAMPLES_ACROSS_CELL = 3  # averaged, which quietens sensor noise without reading the whole frame
CHANGED_LEVELS = 8
CHANGED_CELLS = 4
SETTLE_SECONDS = 0.25  # a hand that has just stopped may have been too blurred to find
LONGEST_REST_SECONDS = 1.5  # for a hand that crept in unnoticed
BESIDE_GAP_SECONDS = 0.25


def thumbnail(image: Image) -> Image:
    size = (CELLS[0] * SAMPLES_ACROSS_CELL, CELLS[1] * SAMPLES_ACROSS_CELL)
    samples = cv2.resize(image, size, interpolation=cv2.INTER_NEAREST)
    return np.asarray(cv2.resize(samples, CELLS, interpolation=cv2.INTER_AREA), np.uint8)


class MotionGate:
    def __init__(self) -> None:
        self._searched: Image = np.zeros((CELLS[1], CELLS[0], 3), np.uint8)
        self._searched_at = self._moved_at = -math.inf
        self._look_again = False

    def note_hand(self, frame: Frame) -> None:
        """A hand that is lost after this frame is searched for, however still the scene is."""
        self._moved_at = frame.captured_at

    def worth_searching(self, frame: Frame) -> bool:
        scene, now = thumbnail(frame.image), frame.captured_at
        changed = np.count_nonzero(cv2.absdiff(scene, self._searched) > CHANGED_LEVELS)
        if changed >= CHANGED_CELLS * scene.shape[2]:
            self._moved_at = now
        resting = now - self._moved_at > SETTLE_SECONDS
        if resting and now - self._searched_at < LONGEST_REST_SECONDS:
            return False
        self._searched, self._searched_at = scene, now
        return True

    def worth_searching_beside(self, frame: Frame, hand: Hand) -> bool:
        """Whether something has come into view that is large enough to be a nearer hand."""
        now = frame.captured_at
        if now - self._searched_at < BESIDE_GAP_SECONDS:
            return False
        scene = thumbnail(frame.image)
        cells_per_pixel = np.divide(CELLS, frame.image.shape[1::-1])
        # The lamp and the camera's exposure change all of the picture alike.
        gain = np.median((self._searched + 1.0) / (scene + 1.0))
        changed = np.abs(gain * scene - self._searched).max(axis=2) > 2 * CHANGED_LEVELS
        left, top, width, height = cv2.boundingRect(np.float32(hand.outline * cells_per_pixel))
        changed[max(top - 1, 0) : top + height + 1, max(left - 1, 0) : left + width + 1] = False
        has_changed = changed.sum() >= palm_size(hand) ** 2 * cells_per_pixel.prod()
        # What has only begun to come in is searched for once more.
        worth_it, self._look_again = has_changed or self._look_again, bool(has_changed)
        if worth_it:
            self._searched, self._searched_at = scene, now
        return bool(worth_it)
