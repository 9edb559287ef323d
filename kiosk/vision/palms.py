"""Find palms with MediaPipe's detector, at its own size or at a smaller one."""

import struct

import cv2
import numpy as np

from kiosk.vision.hand import Floats, Image
from kiosk.vision.network import WEIGHTS, Network
from kiosk.vision.sampling import sample
from kiosk.vision.windows import Window, unit

TRAINED_SIDE = 192
ANCHORS_BY_STRIDE = {8: 2, 16: 6}
MAX_PALMS = 4


def _model_for(side: int) -> bytes:
    """The network is all convolutions, and only its two upsamplings name a size."""

    def size(cells: int) -> bytes:
        return struct.pack("<4i", 4, 8, cells, cells)  # a buffer's offset, length and content

    model = (WEIGHTS / "palm_detection_full.tflite").read_bytes()
    for stride in sorted(ANCHORS_BY_STRIDE, reverse=True):
        before, after = model.split(size(TRAINED_SIDE // stride))
        model = before + size(side // stride) + after
    return model


def _anchor_centres(side: int) -> Floats:
    layers = []
    for stride, per_cell in ANCHORS_BY_STRIDE.items():
        cells = side // stride
        rows, columns = np.divmod(np.arange(cells * cells).repeat(per_cell), cells)
        layers.append((np.column_stack([columns, rows]) + 0.5) * stride)
    return np.concatenate(layers).astype(np.float32)


class PalmDetector:
    """It sees a frame as `side` pixels, a multiple of 32, and its time goes by their square."""

    def __init__(self, side: int) -> None:
        self._side = side
        self._network = Network(_model_for(side), side)
        self._anchors = _anchor_centres(side)

    def detect(self, frame: Image, min_logit: float) -> list[Window]:
        """A window for each palm, the surest first."""
        height, width = frame.shape[:2]
        scale = max(height, width) / self._side
        origin = (np.array([width, height], np.float32) - max(height, width)) / 2
        to_frame = np.column_stack([np.eye(2, dtype=np.float32) * scale, origin])
        seen = sample(frame, to_frame, (self._side, self._side), cv2.BORDER_CONSTANT)
        offsets, logits = self._network.run(seen)
        found = np.flatnonzero(logits[:, 0] > min_logit)
        found = found[np.argsort(-logits[found, 0])]
        weights = 1 / (1 + np.exp(-logits[found, 0]))
        # Per anchor: the box's centre, its size, then seven points.
        palms = offsets[found].reshape(-1, 9, 2) * scale
        sides = palms[:, 1].max(axis=1)
        palms += self._anchors[found, None] * scale + origin

        windows: list[Window] = []
        while len(palms) and len(windows) < MAX_PALMS:
            same = np.hypot(*(palms[:, 0] - palms[0, 0]).T) <= 0.6 * abs(sides[0])
            centre, _, wrist, _, knuckle, *_ = np.average(palms[same], 0, weights[same])
            side = float(np.average(sides[same], weights=weights[same]))
            up = unit(knuckle - wrist)
            windows.append(Window(centre + 0.5 * side * up, 2.6 * side, up))
            palms, sides, weights = palms[~same], sides[~same], weights[~same]
        return windows
