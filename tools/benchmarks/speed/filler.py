"""Thousands of synthetic hands, cheaply: a drawn shape, wiped smooth, under a skin of its own."""

from functools import cache

import cv2
import numpy as np

from kiosk.vision.crops import Crop, crop_hand
from kiosk.vision.hand import Hand
from kiosk_admin.demo.synthetic import draw_hand, draw_room, hand_points

SHAPES = 50
FIRST_SHAPE_SEED = 5000
SIZE = (400, 480)
PICTURES = 5  # the most that a site keeps of a hand
CREASES = 150
LANDMARK_JITTER_PIXELS = 1.5


@cache
def _shape(number: int) -> tuple[np.ndarray, np.ndarray]:
    seed = FIRST_SHAPE_SEED + number
    smooth = cv2.GaussianBlur(draw_hand(seed, background=draw_room(SIZE)), (0, 0), 5)
    return smooth, hand_points(seed, size=SIZE)


def _skin(random: np.random.Generator) -> np.ndarray:
    ink = np.zeros(SIZE[::-1], np.uint8)
    lines = random.uniform(0, SIZE, (CREASES, 1, 2)) + random.normal(0, 14, (CREASES, 3, 2))
    cv2.polylines(ink, list(lines.astype(np.int32)), False, 255)
    shade = 1 - cv2.GaussianBlur(ink, (0, 0), 0.9) * np.float32(0.3 / 255)
    for grain in (2, 4, 12):
        noise = 0.02 * random.standard_normal((SIZE[1] // grain, SIZE[0] // grain), np.float32)
        shade += cv2.resize(noise, SIZE, interpolation=cv2.INTER_CUBIC)
    return shade


def filler_crops(number: int) -> list[Crop]:
    """The pictures of one hand, which differ as much as the landmark network's guesses do."""
    random = np.random.default_rng(number)
    smooth, points = _shape(number % SHAPES)
    frame = cv2.multiply(smooth, cv2.merge([_skin(random)] * 3), dtype=cv2.CV_8U)
    guesses = points + random.normal(0, LANDMARK_JITTER_PIXELS, (PICTURES, *points.shape))
    return [crop_hand(frame, Hand(guess, 0 * guess, 1, 1)) for guess in guesses.astype(np.float32)]
