"""Compare two hands block by block, and add up the agreement of blocks that shift together."""

import cv2
import numpy as np
from numpy.typing import NDArray

from kiosk.features.bsif import strided
from kiosk.matching.codes import BLOCK, BLOCKS, FINGER_BLOCKS, MAX_SHIFT, PATCH, patches_of
from kiosk.matching.pattern import Pattern
from kiosk.vision.hand import Floats

type Doubles = NDArray[np.float64]

SHIFTS = 2 * MAX_SHIFT + 1
# How much the best alignments outweigh the rest.
CONTRAST = 2.0


def _link(stiffness: float) -> Doubles:
    """The weight of each pair of shifts of two neighbours, which falls as they move apart."""
    apart = np.arange(SHIFTS) - np.arange(SHIFTS)[:, None]
    return np.exp(-CONTRAST * stiffness * apart**2)


ALONG_FINGER, ACROSS_FINGER, IN_PALM = _link(0.5), _link(0.15), _link(0.2)


def _linked(down: Doubles, weights: Doubles, across: Doubles) -> Doubles:
    """What a block's weights lend to each shift of its neighbour."""
    return ((down @ weights).reshape(-1, SHIFTS) @ across).reshape(weights.shape)


def at_every_shift(pattern: Pattern) -> Floats:
    """A shown hand's blocks, as (BLOCKS, shifts down, shifts across, BLOCK * BLOCK)."""
    patches = patches_of(pattern)
    block, row, pixel = patches.strides
    columns = strided(patches, (BLOCKS, SHIFTS, PATCH, BLOCK), (block, pixel, row, pixel)).copy()
    # Shifts down overlap in memory, so only the shifts across are copied.
    block, across, row, pixel = columns.strides
    return strided(columns, (BLOCKS, SHIFTS, SHIFTS, BLOCK * BLOCK), (block, row, across, pixel))


def correlate(shifted: Floats, blocks: Floats) -> Floats:
    """Each enrolled block's product with the shown one, as (pictures, BLOCKS, SHIFTS, SHIFTS)."""
    # Block by block, so that the shown one stays in the cache for all the pictures.
    products = shifted[:, None] @ blocks.swapaxes(0, 1)[:, :, None, :, None]
    return products[..., 0].swapaxes(0, 1)


def aligned_agreement(agreement: Floats) -> Doubles:
    """Each picture's totals of the fingers and of the palm, as soft maxima over all alignments.

    An owner's blocks shift together, and a stranger's best shifts lie anywhere. A finger is a
    chain of blocks, and the palm's rows are joined through its middle column, so the sum over
    all alignments is a few matrix products (the sum-product algorithm on a tree).
    """
    by_block = agreement.swapaxes(0, 1)
    best = by_block.max(axis=(2, 3))
    exponents = (CONTRAST * (by_block - best[..., None, None])).astype(np.float64, order="C")
    # For doubles, OpenCV's is six times as quick as NumPy's.
    weights = np.asarray(cv2.exp(exponents.reshape(BLOCKS, -1)), np.float64).reshape(by_block.shape)

    fingers, *others = weights[:FINGER_BLOCKS].reshape(4, 4, -1, SHIFTS, SHIFTS).swapaxes(0, 1)
    for block in others:
        fingers = block * _linked(ACROSS_FINGER, fingers, ALONG_FINGER)

    grid = weights[FINGER_BLOCKS:].reshape(3, 3, -1, SHIFTS, SHIFTS)
    rows = grid[:, 1] * _linked(IN_PALM, grid[:, ::2], IN_PALM).prod(axis=1)
    palm = rows[1] * _linked(IN_PALM, rows[::2], IN_PALM).prod(axis=0)

    totals = np.array([np.log(fingers.sum(axis=(2, 3))).sum(axis=0), np.log(palm.sum(axis=(1, 2)))])
    return np.asarray(totals / CONTRAST + np.add.reduceat(best, [0, FINGER_BLOCKS])).T
