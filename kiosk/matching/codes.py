"""Cut a skin pattern into square blocks, and pack them as a gallery keeps them."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from kiosk.features.bsif import strided
from kiosk.matching.pattern import LEVELS_PER_DEVIATION, Pattern, skin_pattern
from kiosk.vision.hand import Floats
from kiosk.vision.regions import PARTS, SHAPES, Regions

BLOCK = 16
MAX_SHIFT = 7
PATCH = BLOCK + 2 * MAX_SHIFT
# Each region's blocks, (down, across).
GRIDS = ((1, 4),) * 4 + ((3, 3),)
BLOCKS = sum(map(math.prod, GRIDS))
FINGER_BLOCKS = BLOCKS - math.prod(GRIDS[-1])

# A block's grain is its correlation with itself at these short shifts. The first is no shift.
GRAIN_REACH = 4
GRAIN_SHIFTS = np.array(
    [
        (down, across)
        for down in range(GRAIN_REACH + 1)
        for across in range(-GRAIN_REACH if down else 0, GRAIN_REACH + 1)
        if math.hypot(down, across) < GRAIN_REACH + 0.3
    ]
)

# A picture's detail rises from 0 to 1 between these lengths of the palm.
DETAIL_PIXELS = (170, 300)

# Two pixels to a byte, then the rest of `Blocks` as float16. All zeros is no evidence.
Codes = NDArray[np.uint8]
PIXEL_BYTES = BLOCKS * BLOCK * BLOCK // 2
GRAIN_VALUES = BLOCKS * len(GRAIN_SHIFTS)
CODES_BYTES = PIXEL_BYTES + 2 * (GRAIN_VALUES + 2 * len(PARTS) + 1)
_LEVELS = np.r_[0:8, -8:0] / LEVELS_PER_DEVIATION
_PIXEL_PAIRS = np.array([(low, high) for high in _LEVELS for low in _LEVELS], np.float32)


class Blocks(NamedTuple):
    """The unpacked codes of some pictures."""

    pixels: Floats  # (pictures, BLOCKS, BLOCK * BLOCK), with a deviation of about 1
    grain: Floats  # (pictures, BLOCKS, GRAIN_SHIFTS)
    lines: Floats  # (pictures, PARTS, 2)
    detail: Floats  # (pictures,)


def _patch_places() -> NDArray[np.intp]:
    """Where each block and its margin lie in a pattern: (BLOCKS, PATCH, PATCH), -1 outside."""
    patches, first = [], 0
    for shape, grid in zip(SHAPES, GRIDS, strict=True):
        places = first + np.arange(math.prod(shape)).reshape(shape)
        first += places.size
        margins = (np.multiply(grid, BLOCK) + 2 * MAX_SHIFT - shape) // 2
        padded = np.pad(places, np.column_stack([margins, margins]), constant_values=-1)
        windows = sliding_window_view(padded, (PATCH, PATCH))[::BLOCK, ::BLOCK]
        patches.append(windows.reshape(-1, PATCH, PATCH))
    return np.concatenate(patches)


_PATCH_PLACES = _patch_places()
_BLOCK_PLACES = _PATCH_PLACES[:, MAX_SHIFT:-MAX_SHIFT, MAX_SHIFT:-MAX_SHIFT].copy()


def patches_of(pattern: Pattern) -> Floats:
    """Each block with the margin in which it may shift, as (BLOCKS, PATCH, PATCH)."""
    return np.append(pattern / np.float32(LEVELS_PER_DEVIATION), np.float32(0)).take(_PATCH_PLACES)


def _grain(blocks: NDArray[np.int8]) -> Floats:
    side, reach = BLOCK + GRAIN_REACH, GRAIN_REACH
    padded = np.zeros((BLOCKS, side + 1, side), np.float32)
    padded[:, :BLOCK, reach:] = blocks
    # With a block's rows in one line, a shift is an offset along it.
    shape = (BLOCKS, reach + 1, 2 * reach + 1, BLOCK * side)
    shifted = strided(padded, shape, (*padded.strides, padded.itemsize))
    products = np.vecdot(shifted, shifted[:, :1, reach : reach + 1])
    grain = products[:, GRAIN_SHIFTS[:, 0], GRAIN_SHIFTS[:, 1] + reach]
    return np.asarray(grain / (BLOCK * LEVELS_PER_DEVIATION) ** 2, np.float32)


def pack_codes(pattern: Pattern, lines: Floats, detail: float) -> Codes:
    blocks = pattern.take(_BLOCK_PLACES)
    low, high = blocks.view(np.uint8).reshape(-1, 2).T
    measures = np.concatenate([_grain(blocks), lines, [detail]], axis=None).astype("<f2")
    return np.concatenate([low & 15 | high << 4, measures.view(np.uint8)])


def unpack_codes(pictures: Sequence[Codes]) -> Blocks:
    codes, count = np.array(pictures), len(pictures)
    measures = codes[:, PIXEL_BYTES:].view("<f2").astype(np.float32)
    return Blocks(
        _PIXEL_PAIRS.take(codes[:, :PIXEL_BYTES], axis=0).reshape(count, BLOCKS, -1),
        measures[:, :GRAIN_VALUES].reshape(count, BLOCKS, -1),
        measures[:, GRAIN_VALUES:-1].reshape(count, len(PARTS), -1),
        measures[:, -1],
    )


def encode(regions: Regions) -> tuple[Codes, Pattern]:
    pattern, lines = skin_pattern(regions)
    detail = float(np.interp(regions.length_pixels, DETAIL_PIXELS, (0, 1)))
    return pack_codes(pattern, lines, detail), pattern
