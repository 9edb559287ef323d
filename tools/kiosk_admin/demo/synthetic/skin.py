"""One seed's skin: a flat picture of its palm, and the unrolled surface of each finger."""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from kiosk_admin.demo.synthetic.skeleton import Pose, Skeleton, bend_fingers, grow_skeleton

PIXELS_PER_MM = 3
PALM_CORNER = np.array([-60, -125])  # where the palm's picture starts, in millimetres
PALM_MM = (140, 330)  # with the forearm
FINGER_MM = (60, 120)  # around, with the pad in the middle, and along
FINGER_MARGIN_MM = 5  # before the base knuckle
CUPPING_MM = 4.5

PALE = np.array([168, 186, 228])
DARK = np.array([98, 126, 176])


@dataclass(frozen=True)
class Model:
    skeleton: Skeleton
    palm: np.ndarray  # BGRA
    clenched_palm: np.ndarray  # the same under a fist, which pushes its skin into folds
    cupping: np.ndarray  # how far a fist moves each pixel above the wrist
    fingers: np.ndarray  # BGR, five strips side by side


@lru_cache(maxsize=8)
def grow_model(seed: int) -> Model:
    rng = np.random.default_rng(seed)
    skeleton = grow_skeleton(rng)
    colour = (PALE + (DARK - PALE) * rng.uniform()).astype(np.float32)
    strips = [_finger_shade(rng, lengths) for lengths in skeleton.lengths]
    outline = _palm_outline(skeleton)
    rounded = 0.55 + 0.45 * _blur(outline, 4.5) / 255
    shade = _palm_shade(rng) * rounded
    clenched = _folds(rng) * _fist_shadow(skeleton)
    palms = [np.dstack([_tint(shade * folds, colour), outline]) for folds in (1, clenched)]
    return Model(skeleton, palms[0], palms[1], _cupping(rng), _tint(np.hstack(strips), colour))


def _tint(shade: np.ndarray, colour: np.ndarray) -> np.ndarray:
    # Red fades last, as it does in a crease of real skin.
    shades = (shade, shade, 0.2 + 0.8 * shade)
    return cv2.merge([cv2.convertScaleAbs(shades[n], alpha=float(colour[n])) for n in range(3)])


def _blur(image: np.ndarray, millimetres: float) -> np.ndarray:
    return cv2.GaussianBlur(image, (0, 0), millimetres * PIXELS_PER_MM)


def _blank(size_mm: tuple[int, int]) -> np.ndarray:
    return np.zeros((size_mm[1] * PIXELS_PER_MM, size_mm[0] * PIXELS_PER_MM), np.uint8)


def _mottle(rng: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray:
    shade = np.ones(shape, np.float32)
    for grain_mm, strength in ((1.0, 0.022), (2.0, 0.02), (7.0, 0.012)):
        coarse = [round(side / grain_mm / PIXELS_PER_MM) for side in shape]
        noise = strength * rng.standard_normal(coarse, np.float32)
        shade += cv2.resize(noise, shape[::-1], interpolation=cv2.INTER_CUBIC)
    return shade


def _crease(ink: np.ndarray, controls_mm: np.ndarray, depth: float, thickness: int = 1) -> None:
    """Draw the quadratic Bézier curve of three points."""
    t = np.linspace(0, 1, 12)[:, None]
    curve = np.hstack([(1 - t) ** 2, 2 * t * (1 - t), t**2]) @ controls_mm * PIXELS_PER_MM
    cv2.polylines(ink, [curve.astype(np.int32)], False, 255 * depth, thickness, cv2.LINE_AA)


def _wrinkle(
    rng: np.random.Generator, ink: np.ndarray, count: int, area_mm: tuple[int, int]
) -> None:
    middles = rng.uniform((0, 0), area_mm, (count, 1, 2))
    reaches = rng.normal(0, 5, (count, 1, 2)) * np.array([[-1], [0], [1]])
    for controls in middles + reaches + rng.normal(0, 1, (count, 3, 2)):
        _crease(ink, controls, rng.uniform(0.08, 0.22))


def _palm_shade(rng: np.random.Generator) -> np.ndarray:
    ink = _blank(PALM_MM)
    _wrinkle(rng, ink, 220, (PALM_MM[0], 125))
    heart = [(-46, -62), (-5, -62), (17, -88)]
    head = [(39, -69), (0, -64), (-30, -40)]
    life = [(38, -66), (-4, -52), (4, -6)]
    wrist = [(-26, 2), (0, -2), (26, 2)]
    for line in (heart, head, life, wrist):
        controls = line + rng.uniform(-6, 6, (3, 2)) - PALM_CORNER
        _crease(ink, controls, rng.uniform(0.25, 0.36), thickness=2)
    return _mottle(rng, ink.shape) - _blur(ink, 0.35).astype(np.float32) / 255


def _folds(rng: np.random.Generator) -> np.ndarray:
    """Soft folds across the palm, about 4 mm apart, that end at the wrist."""
    height, width = _blank(PALM_MM).shape
    coarse = rng.standard_normal((PALM_MM[1] // 2, PALM_MM[0] // 6), np.float32)
    folds = cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)
    above_wrist_mm = -PALM_CORNER[1] - np.arange(height, dtype=np.float32) / PIXELS_PER_MM
    return 0.97 + 0.09 * folds * np.clip(0.6 + above_wrist_mm / 20, 0, 1)[:, None]


def _cupping(rng: np.random.Generator) -> np.ndarray:
    """Smooth shifts of a few millimetres, which fade out toward the wrist."""
    size = (PALM_MM[0] * PIXELS_PER_MM, -int(PALM_CORNER[1]) * PIXELS_PER_MM)
    coarse = rng.standard_normal((6, 6, 2), np.float32) * CUPPING_MM * PIXELS_PER_MM
    fade = np.linspace(5, 0, size[1], dtype=np.float32).clip(max=1)[:, None, None]
    return np.asarray(cv2.resize(coarse, size, interpolation=cv2.INTER_CUBIC) * fade)


def _fist_shadow(skeleton: Skeleton) -> np.ndarray:
    """Without it, the landmark network takes bent fingers for short, straight ones."""
    shadow = _blank(PALM_MM)
    fingers = (bend_fingers(skeleton, Pose(bend=1))[0][1:, :, :2] - PALM_CORNER) * PIXELS_PER_MM
    cv2.polylines(shadow, list(fingers.astype(np.int32)), False, 255, 24 * PIXELS_PER_MM)
    return 1 - cv2.blur(shadow, (10 * PIXELS_PER_MM,) * 2) * np.float32(0.6 / 255)


def _finger_shade(rng: np.random.Generator, lengths: np.ndarray) -> np.ndarray:
    ink = _blank(FINGER_MM)
    _wrinkle(rng, ink, 70, FINGER_MM)
    middle = FINGER_MM[0] / 2
    joints = FINGER_MARGIN_MM + lengths.cumsum()
    for along in (joints[0] - 23, joints[0] - 1, joints[0] + 1, joints[1]):
        controls = np.array([(middle + across, along) for across in (-15, 0, 15)])
        _crease(ink, controls + rng.uniform(-1.8, 1.8, (3, 2)), rng.uniform(0.18, 0.3), 2)
    shade = _mottle(rng, ink.shape) - _blur(ink, 0.35).astype(np.float32) / 255
    _mark_back_of_finger(shade, (joints * PIXELS_PER_MM).astype(int).tolist())
    return shade


def _mark_back_of_finger(shade: np.ndarray, joint_rows: list[int]) -> None:
    """A nail, knuckles and darker skin tell the landmark network that a finger has turned over."""
    first, second, tip = joint_rows
    from_pad = np.abs(np.linspace(-1, 1, shade.shape[1]))
    shade *= np.interp(from_pad, (0.5, 0.7), (1, 0.88))
    for seam in (0, shade.shape[1]):
        cv2.ellipse(shade, (seam, tip), (18, 22), 0, 0, 360, 1.2, cv2.FILLED)
        cv2.ellipse(shade, (seam, tip), (19, 24), 0, 0, 360, 0.5, 3)
        for row in (first - 4, first + 6, second - 4, second + 4):
            cv2.line(shade, (seam - 25, row), (seam + 25, row), 0.55, 2)


def _palm_outline(skeleton: Skeleton) -> np.ndarray:
    joints = bend_fingers(skeleton, Pose())[0][..., :2]
    thumb, knuckles = joints[0, 1], joints[1:, 0]
    corners = [
        *[(-38, 205), (-33, 60), (-28, 8), (-39, -16), (-45, -48)],
        *[knuckles[3] + (-10, 0), knuckles[3] + (-14, -12)],
        *(knuckles[::-1] + np.array([0, -17])),
        *[knuckles[0] + (13, -14), knuckles[0] + (12, 12), (42, -62)],
        *[thumb + offset for offset in ((3, -19), (17, -1), (4, 14))],
        *[(38, -10), (29, 8), (33, 60), (38, 205)],
    ]
    outline = _blank(PALM_MM)
    pixels = (np.array(corners) - PALM_CORNER) * PIXELS_PER_MM
    cv2.fillPoly(outline, [pixels.astype(np.int32)], 255)
    return _blur(cv2.threshold(_blur(outline, 2.5), 127, 255, cv2.THRESH_BINARY)[1], 0.3)
