"""The peer's side of each comparison. It runs in an environment of its own.

MediaPipe only finds and tracks the hand, with the networks that a door runs. It names nobody.
"""

import itertools
from functools import cache
from typing import Any

import cv2
import mediapipe
import numpy as np
from mediapipe.tasks.python import BaseOptions, vision
from skimage.feature import local_binary_pattern
from skimage.filters import sobel_h, sobel_v
from skimage.util import view_as_blocks

from benchmarks.speed.cache import ROOT
from benchmarks.speed.peer_model import landmarker_model
from benchmarks.speed.worker import cpu_ms, grey_region, next_frame, serve, video_frames

FILTERS = np.load(ROOT / "kiosk/features/bsif_filters.npz")["17x17_12bit"]
FINGER_SHAPE, PALM_SHAPE = (30, 150), (160, 180)
SETTLING_FRAMES = 3
TIMESTAMPS_MS = itertools.count(step=33)


def msalbp(finger: Any) -> Any:
    angles = np.arctan2(sobel_h(finger), sobel_v(finger))
    blocks = view_as_blocks(local_binary_pattern(angles, 8, 2), (5, 5))
    return (blocks.std(axis=(2, 3), ddof=1) / (blocks.mean(axis=(2, 3)) + 1e-6)).ravel()


def bsif(region: Any) -> Any:
    region, codes = region.astype(np.float32), np.zeros(region.shape, np.uint16)
    for bit, kernel in enumerate(FILTERS):
        codes |= (cv2.filter2D(region, -1, kernel) > 0).astype(np.uint16) << bit
    return codes


@cache
def landmarker(mode: str) -> Any:
    """With one hand at most, it runs no detector while it tracks."""
    model = BaseOptions(model_asset_buffer=landmarker_model())
    options = vision.HandLandmarkerOptions(model, vision.RunningMode[mode], num_hands=1)
    return vision.HandLandmarker.create_from_options(options)


def as_image(rgb: Any) -> Any:
    return mediapipe.Image(mediapipe.ImageFormat.SRGB, rgb)


def from_camera(frame: Any) -> Any:
    """Never timed, as a camera could deliver MediaPipe's own kind of picture."""
    return as_image(cv2.cvtColor(frame, cv2.COLOR_BGR2RGB))


def track(image: Any) -> bool:
    return bool(landmarker("VIDEO").detect_for_video(image, next(TIMESTAMPS_MS)).hand_landmarks)


def tracking(path: str) -> list[float]:
    frame = cv2.imread(path)
    has_settled = [track(from_camera(frame)) for _ in range(SETTLING_FRAMES)][-1]
    return [cpu_ms(track, from_camera(next_frame(frame)))] if has_settled else []


def still(path: str) -> list[float]:
    find = landmarker("IMAGE").detect
    return [cpu_ms(lambda: find(as_image(cv2.imread(path, cv2.IMREAD_COLOR_RGB))))]


def watch(video: str, order: list[int] | None) -> list[float]:
    landmarker("VIDEO")  # loading it is not timed
    return [sum(cpu_ms(track, from_camera(frame)) for frame, _ in video_frames(video, order))]


def msalbp_of_finger(path: str) -> list[float]:
    finger = grey_region(path, *FINGER_SHAPE)
    return [cpu_ms(msalbp, finger) for _ in range(10)]


def bsif_of_knuckle(path: str) -> list[float]:
    region = grey_region(path, *PALM_SHAPE)
    return [cpu_ms(bsif, region) for _ in range(10)]


if __name__ == "__main__":
    np.empty(30 << 20, np.uint8)  # spares it page faults, as reading a picture spares us
    serve(tracking, still, watch, msalbp_of_finger, bsif_of_knuckle)
