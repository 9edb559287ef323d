"""Pictures and videos of the synthetic hands, as a camera would take them."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain
from pathlib import Path

import cv2
import numpy as np

from kiosk.errors import KioskError
from kiosk_admin.demo.synthetic.render import STILL_SIZE, Size, draw_hand, draw_room
from kiosk_admin.demo.synthetic.skeleton import Pose

VIDEO_SIZE = (640, 480)
FRAMES_PER_SECOND = 15

# Seconds, how far below the middle of the frame, and bend: enter, open, bend, open, leave.
WALK_UP = np.array(
    [
        (0.0, 1.2, 0),
        (0.3, 1.0, 0),
        (0.7, 0, 0),
        (1.7, 0, 0),
        (2.1, 0, 1),
        (2.6, 0, 1),
        (3.0, 0, 0),
        (3.9, 0, 0),
        (4.2, 1.0, 0),
        (5.0, 1.2, 0),
    ]
)


@lru_cache(maxsize=4)
def _grain(shape: tuple[int, ...]) -> np.ndarray:
    return np.random.default_rng(0).integers(0, 4, (2 * shape[0], *shape[1:]), np.uint8)


def with_grain(frame: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """No two frames of a working camera are the same."""
    top = rng.integers(len(frame))
    return cv2.add(frame, _grain(frame.shape)[top : top + len(frame)])


def draw_still(seed: int, take: int = 0, size: Size = STILL_SIZE) -> np.ndarray:
    """An open hand. Each take has its own pose, light and background."""
    rng = np.random.default_rng([seed, take])
    pose = Pose(
        bend=rng.uniform(0, 0.03),
        spread=rng.uniform(0.8, 1.15),
        x=rng.uniform(-0.08, 0.08),
        y=rng.uniform(-0.02, 0.03),
        nearness=rng.uniform(0.9, 1.05),
        turn_degrees=rng.uniform(-14, 14),
        pitch_degrees=rng.uniform(-7, 7),
        yaw_degrees=rng.uniform(-7, 7),
        light=rng.uniform(0.8, 1.02),
    )
    return with_grain(draw_hand(seed, pose, draw_room(size, take)), rng)


def write_stills(folder: Path, seed: int, takes: Iterable[int] = range(3)) -> list[Path]:
    folder.mkdir(parents=True, exist_ok=True)
    paths = {take: folder / f"hand-{seed}-{take}.jpg" for take in takes}
    for take, path in paths.items():
        path.write_bytes(cv2.imencode(".jpg", draw_still(seed, take))[1].tobytes())
    return list(paths.values())


def walk_up_poses(
    *, bends: bool = True, rate: int = FRAMES_PER_SECOND, linger: float = 0
) -> Iterator[Pose]:
    """A pose for each frame of five seconds, and `linger` more. It starts and ends off frame."""
    times, drops, curls = WALK_UP.T
    for seconds in np.arange(0, times[-1] + linger, 1 / rate):
        yield Pose(
            bend=float(np.interp(seconds, times, curls)) * bends,
            x=0.012 * np.sin(1.7 * seconds),
            y=float(np.interp(seconds, times, drops)) + 0.006 * np.sin(2.3 * seconds),
            nearness=1.04 + 0.015 * np.sin(1.3 * seconds),
            turn_degrees=3 * np.sin(1.1 * seconds + 1),
            pitch_degrees=3 * np.sin(1.5 * seconds),
            yaw_degrees=3 * np.cos(1.2 * seconds),
        )


def walk_up_frames(
    seed: int,
    *,
    bends: bool = True,
    size: Size = VIDEO_SIZE,
    rate: int = FRAMES_PER_SECOND,
    linger: float = 0,
) -> Iterator[np.ndarray]:
    rng = np.random.default_rng(seed)
    for pose in walk_up_poses(bends=bends, rate=rate, linger=linger):
        yield with_grain(draw_hand(seed, pose, draw_room(size)), rng)


def photo_frames(seed: int) -> Iterator[np.ndarray]:
    """A print of the hand, held up and moved as a hand would be."""
    width, height = VIDEO_SIZE
    rng = np.random.default_rng(seed)
    photo = draw_hand(seed, background=draw_room((height * 5 // 6, height), seed))
    cv2.rectangle(photo, (0, 0), photo.shape[1::-1], (235, 235, 235), 16)
    middle = np.array(photo.shape[1::-1]) / 2
    for pose in walk_up_poses():
        warp = cv2.getRotationMatrix2D(middle.tolist(), pose.turn_degrees, 0.92 * pose.nearness)
        warp[:, 2] += (width / 2 + pose.x * height, height / 2 + pose.y * height) - middle
        frame = draw_room(VIDEO_SIZE).copy()
        cv2.warpAffine(photo, warp, VIDEO_SIZE, frame, borderMode=cv2.BORDER_TRANSPARENT)
        yield with_grain(frame, rng)


def write_video(path: Path, frames: Iterable[np.ndarray], rate: int = FRAMES_PER_SECOND) -> Path:
    """Write an .mp4 or .avi file."""
    frames = iter(frames)
    first = next(frames)
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"mp4v"), rate, first.shape[1::-1])
    if not writer.isOpened():
        raise KioskError(f"cannot write the video {path}")
    try:
        for frame in chain([first], frames):
            writer.write(frame)
    finally:
        writer.release()
    return path


def write_walk_up(path: Path, *seeds: int, bends: bool = True) -> Path:
    """A video in which each of the hands walks up in turn."""
    walk_ups = (walk_up_frames(seed, bends=bends) for seed in seeds)
    return write_video(path, chain.from_iterable(walk_ups))
