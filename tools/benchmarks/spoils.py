"""Make a good picture of a hand worse, as a cheap camera or a covering would."""

from collections.abc import Callable

import cv2
import numpy as np

from kiosk.vision.hand import FINGERS, INDEX, LITTLE, THUMB, WRIST, Hand, Image

type Spoil = Callable[[Image, Hand], Image]

BANDAGE = (225, 230, 235)


def _random(hand: Hand) -> np.random.Generator:
    """The same numbers for the same picture, in any order of pictures."""
    return np.random.default_rng(np.abs(hand.outline).astype(int).ravel())


def _filmed(frame: Image, hand: Hand, most_blur: float, noise: tuple[float, float]) -> Image:
    random = _random(hand)
    scale = min(1, random.uniform(90, 170) / hand.length_pixels)
    small = cv2.resize(frame, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    soft = cv2.GaussianBlur(small, (0, 0), random.uniform(0.5, most_blur))
    grain = random.uniform(*noise) * random.standard_normal(soft.shape, np.float32)
    _, jpeg = cv2.imencode(".jpg", (soft + grain).clip(0, 255).astype(np.uint8))
    return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR), np.uint8)


def shrunk(frame: Image, hand: Hand) -> Image:
    """A palm of 90 to 170 pixels, a little soft and noisy."""
    return _filmed(frame, hand, most_blur=1, noise=(1, 4))


def noisy(frame: Image, hand: Hand) -> Image:
    """As small, but blurred under heavy noise, like a laptop's camera in a dim room."""
    return _filmed(frame, hand, most_blur=1.8, noise=(4, 10))


def out_of_focus(frame: Image, _: Hand) -> Image:
    return np.asarray(cv2.GaussianBlur(frame, (0, 0), max(frame.shape) / 400), np.uint8)


def cover_palm(frame: Image, hand: Hand, share: float = 1.1) -> Image:
    """Paint the palm in the skin's own colour, or a share of its width about its middle."""
    corners = hand.outline[[WRIST, *THUMB[:2], INDEX[0], LITTLE[0]]]
    corners = np.vstack([corners, hand.outline[WRIST] + 0.6 * (corners[-1] - corners[-2])])
    middle = corners.mean(axis=0)
    hull = cv2.convexHull((middle + share * (corners - middle)).astype(np.int32))
    colour = cv2.getRectSubPix(frame, (9, 9), middle.tolist()).mean(axis=(0, 1)).tolist()
    return np.asarray(cv2.fillConvexPoly(frame.copy(), hull, colour), np.uint8)


def hide_finger(frame: Image, hand: Hand, finger: tuple[int, ...], amputated: bool) -> Image:
    """Paint it as a white bandage, or in the colour of the background."""
    backdrop = np.median(frame[::16, ::16], axis=(0, 1)).tolist()
    line = hand.outline[list(finger)]
    line[0] += 0.4 * (line[1] - line[0])
    line[-1] += 0.2 * (line[-1] - line[-2])
    thickness = round(0.33 * hand.span_pixels)
    colour = backdrop if amputated else BANDAGE
    painted = cv2.polylines(frame.copy(), [line.astype(np.int32)], False, colour, thickness)
    return np.asarray(painted, np.uint8)


def plastered(frame: Image, hand: Hand) -> Image:
    """A bandaged finger, and a patch on some of the palm."""
    random = _random(hand)
    patched = cover_palm(frame, hand, random.uniform(0.3, 0.9))
    return hide_finger(patched, hand, FINGERS[random.integers(len(FINGERS))], amputated=False)
