"""The loop of each side of a comparison. The peer runs it too, so it imports nothing of ours."""

import json
import os
import sys
import time
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

import cv2
import numpy as np

RATE = 30
# A hand held out drifts about this far from one frame to the next, under this much sensor noise.
DRIFT = np.array([[1, 0.004, 2.5], [-0.004, 1, 1.5]])
NOISE_LEVELS = 2.0


def serve(*jobs: Callable[..., list[float]]) -> None:
    """For each line of input, a job's name and arguments, print its milliseconds."""
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # the libraries print too
    cv2.setNumThreads(1)
    for line in sys.stdin:
        name, *arguments = json.loads(line)
        job = next(job for job in jobs if job.__name__ == name)
        print(json.dumps(job(*arguments)), file=answers, flush=True)


def cpu_ms(work: Callable[..., object], *arguments: Any) -> float:
    """Of all threads. On one core of a quiet machine, it is also the time on the clock."""
    began = time.process_time()
    work(*arguments)
    return 1000 * (time.process_time() - began)


def next_frame(frame: Any) -> Any:
    """The picture as a camera might see it a moment later."""
    moved = cv2.warpAffine(frame, DRIFT, frame.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)
    noise = cv2.randn(np.empty(frame.shape, np.int16), np.zeros(3), np.full(3, NOISE_LEVELS))
    return cv2.add(moved, noise, dtype=cv2.CV_8U)


def video_frames(path: str, order: list[int] | None = None) -> Iterator[tuple[Any, float]]:
    """Each frame with its time, or the frames of an `order` at RATE."""
    if order:
        frames = [frame for frame, _ in islice(video_frames(path), max(order) + 1)]
        yield from ((frames[number].copy(), at / RATE) for at, number in enumerate(order))
        return
    # A decoder's own threads would count toward `cpu_ms`.
    video = cv2.VideoCapture(path, cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1])
    while (frame := video.read()[1]) is not None:
        yield frame, video.get(cv2.CAP_PROP_POS_MSEC) / 1000


def grey_region(path: str, rows: int, columns: int) -> Any:
    return cv2.resize(cv2.imread(path, cv2.IMREAD_GRAYSCALE), (columns, rows))  # type: ignore[arg-type]
