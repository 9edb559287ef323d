"""The light on a palm, measured so that fingers closing over part of it change it little."""

import numpy as np
from numpy.typing import NDArray

from kiosk.camera.exposure import GAMMA
from kiosk.camera.frame import Image, Points
from kiosk.vision.hand import INDEX, LITTLE, WRIST

# Shares of the way from the wrist to the knuckles, and from the index's side to the other.
ALONG, ACROSS = np.meshgrid(np.linspace(0.0, 0.6, 24), np.linspace(0.1, 0.9, 18), indexing="ij")
CELLS = (4, 6, 3, 6)  # 4 by 3 cells, each of 6 by 6 pixels
BLACK_LEVEL = 4  # keeps the logarithm of a black picture finite


def palm_cells(image: Image, outline: Points) -> NDArray[np.float64]:
    """The logarithm of the linear light in each cell of the palm."""
    wrist, index, little = outline[[WRIST, INDEX[0], LITTLE[0]]]
    along = ALONG[..., None] * ((index + little) / 2 - wrist)
    across = ((ACROSS - 0.5) * (0.5 + ALONG / 2))[..., None] * (little - index)
    places = (wrist + along + across).astype(int).clip(0, np.array(image.shape[1::-1]) - 1)
    pixels = image[places[..., 1], places[..., 0]].reshape(*CELLS, -1)
    return GAMMA * np.log(pixels.mean(axis=(1, 3, 4)).ravel() + BLACK_LEVEL)


def change(before: NDArray[np.float64], after: NDArray[np.float64]) -> float:
    """The mean change of the middle half of the cells."""
    changes = np.sort(after - before)
    quarter = len(changes) // 4
    return float(changes[quarter:-quarter].mean())
