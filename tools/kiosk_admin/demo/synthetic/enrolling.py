"""What a door's camera sees of someone who enrols themselves."""

from collections.abc import Iterator
from itertools import chain

import numpy as np

from kiosk_admin.demo.synthetic.render import draw_hand, draw_room
from kiosk_admin.demo.synthetic.scenes import (
    FRAMES_PER_SECOND,
    VIDEO_SIZE,
    walk_up_poses,
    with_grain,
)
from kiosk_admin.printing.slips import qr_modules

PIXELS_PER_MODULE = 6
# Stretches of a walk-up, in seconds. The open hand is held for longer, while pictures are taken.
FIRST_SHOWING = ((0.2, 1.7), (1.0, 4.3))
SECOND_SHOWING = ((0.2, 1.6), (3.8, 4.3))


def doorway_frames(seconds: float, code: str | None = None) -> Iterator[np.ndarray]:
    """The empty doorway, or a one-time code held up in it."""
    picture, rng = draw_room(VIDEO_SIZE).copy(), np.random.default_rng(0)
    if code:
        symbol = qr_modules(code).repeat(PIXELS_PER_MODULE, 0).repeat(PIXELS_PER_MODULE, 1)
        picture[150:, 230:][: len(symbol), : len(symbol)] = symbol.clip(30, 225)[..., None]
    return (with_grain(picture, rng) for _ in range(round(seconds * FRAMES_PER_SECOND)))


def showing_frames(
    seed: int, stretches: tuple[tuple[float, float], ...], bends: bool = True
) -> Iterator[np.ndarray]:
    poses, rng = list(walk_up_poses(bends=bends)), np.random.default_rng(seed)
    for start, end in stretches:
        for pose in poses[round(start * FRAMES_PER_SECOND) : round(end * FRAMES_PER_SECOND)]:
            yield with_grain(draw_hand(seed, pose, draw_room(VIDEO_SIZE)), rng)


def enrolling_frames(seed: int) -> Iterator[np.ndarray]:
    """The open hand and a fist, a pause, and the hand once more."""
    return chain(
        showing_frames(seed, FIRST_SHOWING),
        doorway_frames(0.8),
        showing_frames(seed, SECOND_SHOWING),
    )
