"""Drawn scenes at the camera's default size and rate."""

from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

import cv2
import numpy as np

from benchmarks.speed.cache import cached
from benchmarks.speed.probes import CAMERA_SIZE
from benchmarks.speed.sites import WALKER_SEEDS
from benchmarks.speed.worker import RATE
from kiosk_admin.demo.synthetic import draw_hand, draw_room, walk_up_frames, write_video

NOISE_LEVELS = 3.0
# A brisk walk-up is the drawn one played a quarter faster, without its wait after the gesture.
BRISK_DRAWN_RATE = 24
WALK_UPS_EACH = 25
BRISK_FRAMES = 88
BRISK_GESTURE_ENDS = 60  # the first frame in which the fingers are quite straight again
# The frames in which a hand appears, at every phase of the door's idle beat.
APPEARANCES = (30, 91, 152, 213, 274, 335)


def _video(name: str, frames: Iterator[np.ndarray]) -> Path:
    return cached(f"{name}.mp4", lambda path: write_video(path, frames, RATE))


def _noisy(scene: np.ndarray, count: int) -> Iterator[np.ndarray]:
    noise = np.empty(scene.shape, np.int16)
    for _ in range(count):
        cv2.randn(noise, np.zeros(3), np.full(3, NOISE_LEVELS))
        yield cv2.add(scene, noise, dtype=cv2.CV_8U)


def empty_scene() -> Path:
    """Ten seconds."""
    return _video("empty", _noisy(draw_room(CAMERA_SIZE), 10 * RATE))


def appearing_hands() -> Path:
    room = draw_room(CAMERA_SIZE)
    hand = draw_hand(WALKER_SEEDS[0], background=room)
    shown = {first + frame for first in APPEARANCES for frame in range(10)}
    return _video("appearing", (hand if n in shown else room for n in range(max(shown) + 1)))


def walk_up() -> Path:
    """Five seconds."""
    return _video("walk-up", walk_up_frames(WALKER_SEEDS[0], size=CAMERA_SIZE, rate=RATE))


def brisk_walk_ups() -> Path:
    """Every walker comes WALK_UPS_EACH times, for BRISK_FRAMES each time."""

    def walks(seed: int) -> Iterator[np.ndarray]:
        drawn = walk_up_frames(seed, size=CAMERA_SIZE, rate=BRISK_DRAWN_RATE)
        shown = list(islice(drawn, 12, 12 + BRISK_GESTURE_ENDS + 5))
        gone = _noisy(draw_room(CAMERA_SIZE), BRISK_FRAMES - len(shown))
        yield from [*shown, *gone] * WALK_UPS_EACH

    return _video("brisk", chain.from_iterable(map(walks, WALKER_SEEDS)))
