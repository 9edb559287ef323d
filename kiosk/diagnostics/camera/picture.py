"""Is a picture good enough? With a hand in view only the hand counts, and not what is behind it."""

from collections.abc import Generator
from contextlib import closing

import cv2
import numpy as np

from kiosk.diagnostics.finding import Finding
from kiosk.recogniser.pictures import Picture
from kiosk.vision.quality import MIN_BRIGHTNESS

SETTLE_SECONDS = 1.0
# With no hand to judge by, only a frame that has nothing bright in it counts as dark.
MIN_HIGHLIGHT = 2 * MIN_BRIGHTNESS
MAX_SHADOW = 245
# The steepest slope at a fine scale over that at a coarse one tells an edge's width, whatever its
# contrast. To repeat: hands scaled to EDGE_SIDE give over 2.2, and under 1.5 if blurred by sigma 4.
EDGE_SIDE = 640
EDGE_SIGMAS = (1, 4)
MIN_EDGE_RATIO = 1.6

ADD_LIGHT = "uncover the lens, and light the place where the hand is held"
SHADE = "turn the camera away from the sun or the lamp, or shade it"
FOCUS = "clean the lens, and focus it with `kiosk watch` or `camera.focus_metres`"


def decode(picture: Picture, mode: int = cv2.IMREAD_GRAYSCALE) -> np.ndarray:
    return np.asarray(cv2.imdecode(np.frombuffer(picture.jpeg, np.uint8), mode))


def verdict_on(picture: Picture) -> str:
    if not picture.landmarks:
        return "no hand in view"
    return _flaw_of_hand(picture) or "hand is usable"


def check_picture(picture: Picture) -> Finding:
    figures = f"brightness {picture.brightness:.0f}, sharpness {picture.sharpness:.1f}"
    verdict = verdict_on(picture)
    flaw = verdict if picture.landmarks else _exposure_of_scene(picture)
    for word, remedy in (("dark", ADD_LIGHT), ("bright", SHADE), ("blur", FOCUS)):
        if word in flaw.partition(":")[0]:
            return Finding("picture", "fault", f"the picture is {flaw}", remedy)
    if not picture.landmarks and (blur := _blur(picture)):
        # Only a warning: a lens that is focused on a hand rightly blurs the room behind it.
        return Finding("picture", "warning", f"the scene is {blur}", f"if a hand is too, {FOCUS}")
    return Finding("picture", "ok", f"{verdict}; {figures}")


def best_of(stream: Generator[Picture], wait_seconds: float) -> Picture | None:
    """Wait for a hand, and let it settle. A usable hand beats any other, and a hand beats none.

    Among equals the last is best, because a camera needs a moment to set its exposure.
    """
    best, best_worth, deadline = None, 0, None
    with closing(stream):
        for picture in stream:
            worth = 0 if not picture.landmarks else 1 if _flaw_of_hand(picture) else 2
            if worth and not best_worth:
                deadline = picture.captured_at + SETTLE_SECONDS
            deadline = deadline or picture.captured_at + wait_seconds
            if worth >= best_worth:
                best, best_worth = picture, worth
            if picture.captured_at >= deadline:
                break
    return best


def _flaw_of_hand(picture: Picture) -> str:
    """The door's own verdict first. It measures the skin, where noise can pass for detail."""
    return f"{picture.problem}: {picture.detail}" if picture.problem else _blur(picture)


def _exposure_of_scene(picture: Picture) -> str:
    shadow, highlight = np.percentile(decode(picture), (1, 99))
    if highlight < MIN_HIGHLIGHT:
        return f"too dark: its brightest part is {highlight:.0f}, needs {MIN_HIGHLIGHT}"
    if shadow > MAX_SHADOW:
        return f"too bright: its darkest part is {shadow:.0f}, limit {MAX_SHADOW}"
    return ""


def _blur(picture: Picture) -> str:
    scale = min(1, EDGE_SIDE / max(picture.width, picture.height))
    size = round(picture.width * scale), round(picture.height * scale)
    grey = cv2.resize(decode(picture), size, interpolation=cv2.INTER_AREA).astype(np.float32)
    if picture.landmarks:
        points = np.clip(np.array(picture.landmarks) * scale, 0, np.array(size) - 2).astype(int)
        (left, top), (right, bottom) = points.min(axis=0), points.max(axis=0) + 2
        grey = grey[top:bottom, left:right]
    fine, coarse = (_steepest_slope(grey, sigma) for sigma in EDGE_SIGMAS)
    if fine < MIN_EDGE_RATIO * coarse:
        return (
            f"blurred: edge sharpness {100 * fine // coarse / 100:.2f}, needs {MIN_EDGE_RATIO:.2f}"
        )
    return ""


def _steepest_slope(grey: np.ndarray, sigma: float) -> float:
    down, across = np.gradient(cv2.GaussianBlur(grey, (0, 0), sigma))
    return float(np.percentile(np.hypot(down, across), 99.9))
