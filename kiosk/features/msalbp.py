"""Multi-scale Sobel angles local binary patterns.

Al-Nima, Abdullah, Al-Kaltakchi, Dlay, Woo and Chambers, "Finger texture biometric verification
exploiting multi-scale Sobel angles local binary pattern features and score-based fusion",
Digital Signal Processing 70, 2017, section 4.

Each function also takes a stack of images of one size, which is quicker than a call for each.
"""

import math
from collections.abc import Callable
from functools import cache
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

Image = NDArray[np.float32]

_SOBEL = np.array([[-1, 0, 1], [-2, 0, 2], [-1, 0, 1]], np.float32)
_PREWITT = np.sign(_SOBEL)
EDGE_MASKS = {
    "sobel": (_SOBEL, _SOBEL.T.copy()),
    "prewitt": (_PREWITT, _PREWITT.T.copy()),
    "roberts": (np.array([[1, 0], [0, -1]], np.float32), np.array([[0, 1], [-1, 0]], np.float32)),
}


def edges(image: NDArray[Any], operator: str = "sobel") -> tuple[Image, Image]:
    """Gx and Gy of a grey image, by one of `EDGE_MASKS` (figure 5)."""
    image = np.asarray(image, np.float32)
    gx, gy = np.empty((2, *image.shape), np.float32)
    across, down = EDGE_MASKS[operator]
    for each in np.ndindex(image.shape[:-2]):
        cv2.filter2D(image[each], -1, across, gx[each])
        cv2.filter2D(image[each], -1, down, gy[each])
    return gx, gy


def amplitude(gx: Image, gy: Image) -> Image:
    """Equation 3."""
    return np.sqrt(gx * gx + gy * gy)


def angle(gx: Image, gy: Image) -> Image:
    """Equation 4, from -π to π. NumPy's `arctan2` takes three times as long."""
    with np.errstate(divide="ignore", over="ignore"):
        slopes = gy / (gx + np.float32(1e-30))  # no edge at all has the angle 0
    return np.arctan(slopes) + (gx < 0) * np.copysign(np.float32(np.pi), gy)


EDGE_FUSIONS: dict[str, Callable[[Image, Image], Image]] = {"angle": angle, "amplitude": amplitude}


def lbp_codes(image: NDArray[Any], points: int = 8, radius: int = 1) -> NDArray[Any]:
    """LBP and multi-scale LBP (equations 1 and 2): an unsigned code for each pixel.

    Bit p is set where the p-th of `points` neighbours on a circle is at least the centre. They
    run anticlockwise from the right, are interpolated bilinearly, and are 0 outside the image.
    """
    *stack, rows, columns = image.shape
    margin = radius + 1
    height, width = rows + margin, columns + margin
    # In one long line every neighbour is a contiguous slice, which NumPy compares fastest.
    first, length = margin * width + margin, math.prod(stack) * height * width
    line = np.zeros(length + 2 * first, np.float32)
    centre = line[first : first + length]
    centre.reshape(*stack, height, width)[..., :rows, :columns] = image
    bits = np.empty((points, length), np.bool_)
    for bit, (row, column, down, along) in enumerate(_circle(points, radius)):
        start = first + row * width + column
        neighbour = line[start : start + length + width + 1]
        if along:
            neighbour = neighbour[:-1] + along * (neighbour[1:] - neighbour[:-1])
        if down:
            upper = neighbour[:length]
            neighbour = upper + down * (neighbour[width : width + length] - upper)
        np.greater_equal(neighbour[:length], centre, out=bits[bit])
    weights = 1 << np.arange(points, dtype=np.min_scalar_type(2**points - 1))
    codes = np.einsum("bp,b->p", bits.view(np.uint8), weights)
    return codes.reshape(*stack, height, width)[..., :rows, :columns]


@cache
def _circle(points: int, radius: int) -> list[tuple[int, int, float, float]]:
    """Each neighbour's whole offset down and along, then the fractions that remain."""
    turns = [2 * math.pi * point / points for point in range(points)]
    places = [(round(-radius * math.sin(t), 5), round(radius * math.cos(t), 5)) for t in turns]
    return [(math.floor(y), math.floor(x), y % 1, x % 1) for y, x in places]


def msalbp_codes(
    image: NDArray[Any],
    points: int = 8,
    radius: int = 2,
    operator: str = "sobel",
    fusion: str = "angle",
) -> NDArray[Any]:
    """Equation 5: the multi-scale LBP of the fused edges. The defaults are the paper's best."""
    return lbp_codes(EDGE_FUSIONS[fusion](*edges(image, operator)), points, radius)


def block_variation(codes: NDArray[Any], block: int = 5) -> Image:
    """The coefficient of variation of each whole block (equations 6 to 8), as (down, across).

    A block of zeros has none.
    """
    values = codes.astype(np.float64)
    down, across = (_block_sums(length, block) for length in codes.shape[-2:])
    pixels = block * block
    mean = down @ values @ across.T / pixels
    squares = down @ (values * values) @ across.T
    deviation = np.sqrt(np.maximum(squares - pixels * mean * mean, 0) / (pixels - 1))
    return (deviation / np.maximum(mean, 1 / pixels)).astype(np.float32)


@cache
def _block_sums(length: int, block: int) -> NDArray[np.float64]:
    """The matrix that adds up each whole run of `block` values."""
    return (np.arange(length // block)[:, None] == np.arange(length) // block).astype(np.float64)
