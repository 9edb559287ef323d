"""The skin's pattern: a hand's regions, filtered so that fine lines count as much as deep creases.

The four fingers are one part and the palm is the other. A part is an array of (regions, rows,
columns), so each step is one call for all its regions.
"""

from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from kiosk.vision.hand import Floats
from kiosk.vision.regions import FINGER_SHAPE, NEIGHBOURS, PARTS, Regions

# The band that is kept, in cycles a pixel. Below it is shading, and above it mostly noise.
LOWEST_FREQUENCY = 0.04
HIGHEST_FREQUENCY = 0.3
CONTRAST_SIGMA = 3
LINE_SIGMA = 0.7

# The pixels of both parts in one line, from -MAX_LEVEL to MAX_LEVEL, and 0 where no skin is seen.
Pattern = NDArray[np.int8]
LEVELS_PER_DEVIATION = 3
MAX_LEVEL = 7

# A finger's sides curve away and may show background, so its middle rows count for more.
FINGER_WEIGHTS = 1.1 - 0.55 * np.linspace(-1, 1, FINGER_SHAPE[0], dtype=np.float32)[:, None] ** 2
PALM_WEIGHTS = np.ones(1, np.float32)


@cache
def _gaussian(length: int, sigma: float) -> Floats:
    """A blur as a matrix. At these sizes a product is quicker than OpenCV's filters."""
    return np.asarray(cv2.GaussianBlur(np.eye(length), (1, 0), 0, sigmaY=sigma), np.float32)


@cache
def _cosines(length: int) -> Floats:
    """The cosine transform as a matrix."""
    return np.asarray(cv2.dct(np.eye(length), flags=cv2.DCT_ROWS), np.float32)


@cache
def _band(rows: int, columns: int) -> Floats:
    down, across = np.ogrid[:rows, :columns]
    frequency = np.hypot(down / rows, across / columns) / 2
    low, high = (np.exp(-((frequency / f) ** 2) / 2) for f in (LOWEST_FREQUENCY, HIGHEST_FREQUENCY))
    return np.asarray((1 - low) * high, np.float32)


def _blur(part: Floats, sigma: float) -> Floats:
    _, rows, columns = part.shape
    return _gaussian(rows, sigma) @ part @ _gaussian(columns, sigma).T


def even_contrast(part: Floats) -> Floats:
    """Divide by the local contrast, so that a dark crease or a ring outweighs no other skin."""
    return part / np.sqrt(_blur(part * part, CONTRAST_SIGMA) + np.float32(1e-9))


def whiten(part: Floats) -> Floats:
    """Level each region's spectrum, which damps the broad creases that strangers have too."""
    _, rows, columns = part.shape
    down, across = _cosines(rows), _cosines(columns)
    spectrum = down.T @ part @ across
    spectrum *= _band(rows, columns) / (_blur(np.abs(spectrum), 1.2) + np.float32(1e-6))
    return down @ spectrum @ across.T


def line_likeness(part: Floats) -> tuple[float, float]:
    """Two measures of thin dark lines on lighter skin. Both are about 0 for noise.

    They are the skew toward dark, and how far light pixels outnumber dark ones.
    """
    values = _blur(part, LINE_SIGMA)[:, 3:-3, 4:-4].ravel()
    values = values[values != 0]
    if not values.size:
        return 0, 0
    values = (values / np.sqrt(values @ values / values.size + 1e-9)).clip(-3, 3)
    return -float(values @ (values * values)) / values.size, float(np.sign(values).mean())


def skin_pattern(regions: Regions) -> tuple[Pattern, Floats]:
    """The pattern, and each part's `line_likeness`."""
    patterns, lines = [], []
    for part, weights in zip(PARTS, (FINGER_WEIGHTS, PALM_WEIGHTS), strict=True):
        seen = np.array([cv2.erode(v.view(np.uint8), NEIGHBOURS) for v in regions.visible[part]])
        weighted = seen * weights
        skin = even_contrast(np.array(regions.flat[part]) * seen) * weighted
        patterns.append(even_contrast(whiten(skin)) * weighted)
        lines.append(line_likeness(skin))
    levels = np.rint(np.concatenate(patterns, axis=None) * LEVELS_PER_DEVIATION)
    return levels.clip(-MAX_LEVEL, MAX_LEVEL).astype(np.int8), np.array(lines, np.float32)
