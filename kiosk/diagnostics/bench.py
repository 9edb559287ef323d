"""Time each stage of recognition on this machine. It needs no camera, and moves no pin."""

import statistics
import time
from collections.abc import Callable
from typing import cast

import cv2
import msgspec
import numpy as np

from kiosk.attempt.motion import thumbnail
from kiosk.attempt.skin import cut_patch, find_skin, placement_of, skin_of
from kiosk.bundle.installed import load_installed
from kiosk.config import Config
from kiosk.matching.matcher import Matcher
from kiosk.matching.template import FEATURE_VERSION, read_hand
from kiosk.vision.finder import HandFinder
from kiosk.vision.flow import Keyframe
from kiosk.vision.hand import Hand, Image

# The wrist, then each finger's base knuckle and tip, in a square that just fits the frame.
WRIST = (0.5, 0.9)
BASES = ((0.6, 0.82), (0.6, 0.52), (0.51, 0.5), (0.43, 0.52), (0.36, 0.56))
TIPS = ((0.85, 0.55), (0.68, 0.18), (0.52, 0.13), (0.38, 0.17), (0.25, 0.3))


class Stage(msgspec.Struct, frozen=True):
    name: str
    work: str
    median_ms: float
    slowest_ms: float


class Timings(msgspec.Struct, frozen=True):
    width: int
    height: int
    people: int | None  # None if no bundle is installed; nothing is then matched
    stages: list[Stage]


def time_stages(config: Config, runs: int) -> Timings:
    """On one thread, as at the door. What a picture shows barely changes any stage's time."""
    cv2.setNumThreads(1)
    width, height = config.camera.width, config.camera.height
    frame, hand = _pattern(width, height), _open_hand(min(width, height))
    finder, skin, place = HandFinder(), skin_of(hand), placement_of(hand)
    patch, template = cut_patch(frame, place), read_hand(frame, hand).template
    keyframe = Keyframe(frame, hand)
    assert template
    stages = [
        _time("motion", "Check an empty scene for movement", runs, lambda: thumbnail(frame)),
        _time("glance", "Search a frame for a near palm", runs, lambda: finder.glance(frame)),
        _time("detect", "Search a frame for any palm", runs, lambda: finder.detect(frame)),
        _time("carry", "Follow a steady hand", runs, lambda: keyframe.carry(frame)),
        _time("track", "Follow a moving hand", runs, lambda: finder.follow(frame, hand)),
        _time("read", "Make a hand's template", runs, lambda: read_hand(frame, hand)),
        _time("bend", "Follow the skin once", runs, lambda: find_skin(patch, skin, frame, patch)),
    ]
    if not (bundle := load_installed(config.state_dir)):
        return Timings(width, height, None, stages)
    matcher = Matcher(bundle.checked_gallery(FEATURE_VERSION))
    stages.append(_time("match", "Search for a stranger", runs, lambda: matcher.identify(template)))
    return Timings(width, height, len(bundle.rules.people), stages)


def _time(name: str, work: str, runs: int, stage: Callable[[], object]) -> Stage:
    times_ms = []
    for _ in range(1 + runs):
        began = time.perf_counter()
        stage()
        times_ms.append(1000 * (time.perf_counter() - began))
    warm = times_ms[1:]
    return Stage(name, work, round(statistics.median(warm), 3), round(max(warm), 3))


def _pattern(width: int, height: int) -> Image:
    """Streaks across the fingers, like creases. Plain noise would be refused as too noisy."""
    coarse = np.random.default_rng(0).integers(60, 200, (120, 8, 3), np.uint8)
    return cast(Image, cv2.resize(coarse, (width, height)))


def _open_hand(side: int) -> Hand:
    joints = np.linspace(BASES, TIPS, 4, axis=1).reshape(-1, 2)
    points = np.pad(side * np.vstack([WRIST, joints]), ((0, 0), (0, 1))).astype(np.float32)
    return Hand(points, 0 * points, 1, 1)


def timing_lines(timings: Timings) -> list[str]:
    enrolled = "no bundle, so no matching" if timings.people is None else f"{timings.people} people"
    return [
        f"Frames of {timings.width}x{timings.height}; {enrolled}.",
        f"{'':44}{'median':>10}{'slowest':>11}",
        *(
            f"{stage.name:8}{stage.work:36}{stage.median_ms:7.2f} ms{stage.slowest_ms:8.2f} ms"
            for stage in timings.stages
        ),
    ]
