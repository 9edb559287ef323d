"""Binarized statistical image features.

Attia, Akhtar and Chahir, "Feature-level fusion of major and minor dorsal finger knuckle patterns
for person authentication", Signal, Image and Video Processing, 2021, section 2.2.
"""

import math
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from kiosk.errors import KioskError

FILTER_SIZES = range(5, 18, 2)
FILTER_BITS = range(5, 13)
# Made by `kiosk-admin learn-filters`.
SHIPPED_FILTERS = Path(__file__).with_name("bsif_filters.npz")
# A filter with this many weights is quicker through the Fourier transform.
FOURIER_FROM_WEIGHTS = 13 * 13


def bank_name(size: int, bits: int) -> str:
    return f"{size}x{size}_{bits}bit"


@cache
def load_filters(size: int, bits: int) -> NDArray[np.float32]:
    """One of the project's own banks, as a read-only (bits, size, size) array."""
    if size not in FILTER_SIZES or bits not in FILTER_BITS:
        raise KioskError(
            f"there are no {size}x{size} filters of {bits} bits; sizes are odd, from "
            f"{FILTER_SIZES[0]} to {FILTER_SIZES[-1]}, with {FILTER_BITS[0]} to "
            f"{FILTER_BITS[-1]} bits"
        )
    with np.load(SHIPPED_FILTERS) as banks:
        filters = banks[bank_name(size, bits)]
    filters.flags.writeable = False
    return filters


def filter_responses(
    image: NDArray[Any], filters: NDArray[np.float32], row_step: int = 1
) -> NDArray[np.float32]:
    """Equation 1 in every `row_step`-th row, as (rows, bits, columns). Borders mirror."""
    margins = (int(filters.shape[1]) // 2,) * 4
    padded = cv2.copyMakeBorder(np.asarray(image, np.float32), *margins, cv2.BORDER_REFLECT_101)
    if filters[0].size >= FOURIER_FROM_WEIGHTS * row_step:
        return _filter_by_fourier(padded, filters)[::row_step]
    return _filter_by_product(padded, filters, row_step)


def _filter_by_product(
    padded: NDArray[Any], filters: NDArray[np.float32], row_step: int
) -> NDArray[np.float32]:
    bits, size, _ = filters.shape
    rows, columns = (length - size + 1 for length in padded.shape)
    down, along = padded.strides
    # With each line stored at `size` shifts, the patches of one row lie side by side in memory,
    # so that a matrix product filters them without a copy of every patch.
    shifted = strided(padded, (len(padded), size, columns), (down, along, along)).copy()
    down, shift, along = shifted.strides
    patches = strided(shifted, (rows, size * size, columns), (down, shift, along))
    return filters.reshape(bits, -1) @ patches[::row_step]


def strided(
    array: NDArray[Any], shape: tuple[int, ...], strides: tuple[int, ...], dtype: str = "f4"
) -> NDArray[Any]:
    """Quicker than NumPy's `as_strided`, and it checks that the view stays inside the array."""
    return np.ndarray(shape, dtype, array, strides=strides)


def _filter_by_fourier(padded: NDArray[Any], filters: NDArray[np.float32]) -> NDArray[np.float32]:
    bits, size, _ = filters.shape
    rows, columns = (length - size + 1 for length in padded.shape)
    shape = tuple(cv2.getOptimalDFTSize(length) for length in padded.shape)
    spectrum = _spectrum(padded, shape)
    responses = np.empty((bits, *shape), np.float32)
    for response, kernel in zip(responses, _spectra(filters.tobytes(), size, shape), strict=True):
        cv2.mulSpectrums(spectrum, kernel, 0, response, conjB=True)
        cv2.idft(response, response, cv2.DFT_REAL_OUTPUT)
    return responses[:, :rows, :columns].swapaxes(0, 1)


def _spectrum(image: NDArray[Any], shape: tuple[int, ...]) -> NDArray[Any]:
    below, right = np.subtract(shape, image.shape)
    return cv2.dft(cv2.copyMakeBorder(image, 0, below, 0, right, cv2.BORDER_CONSTANT))


@lru_cache(maxsize=8)
def _spectra(filters: bytes, size: int, shape: tuple[int, ...]) -> list[NDArray[Any]]:
    bank = np.frombuffer(filters, np.float32).reshape(-1, size, size)
    return [_spectrum(kernel / np.float32(np.prod(shape)), shape) for kernel in bank]


def bsif_codes(
    image: NDArray[Any], filters: NDArray[np.float32], row_step: int = 1
) -> NDArray[Any]:
    """The codes of every `row_step`-th row of a grey image (equations 1 and 2).

    `filters` is (bits, size, size), and filter i sets bit i. The result is uint8 up to 8 bits,
    or else uint16.
    """
    weights = 1 << np.arange(len(filters), dtype="u1" if len(filters) <= 8 else "u2")
    positive = filter_responses(image, filters, row_step) > 0
    return np.einsum("rbc,b->rc", positive.view(np.uint8), weights)


def block_histograms(codes: NDArray[Any], bits: int, grid: tuple[int, int]) -> NDArray[np.float32]:
    """The share of each code in each of (down, across) blocks, as (blocks, 2**bits).

    A stack of images gives a stack of these.
    """
    stack, blocks = codes.shape[:-2], math.prod(grid)
    bins = _first_bins(codes.shape, bits, grid) + codes
    flat = np.bincount(bins.ravel(), minlength=math.prod(stack) * blocks << bits)
    counts = flat.reshape(*stack, blocks, -1).astype(np.float32)
    return counts / counts.sum(axis=-1, keepdims=True)


@cache
def _first_bins(shape: tuple[int, ...], bits: int, grid: tuple[int, int]) -> NDArray[np.intp]:
    *stack, rows, columns = shape
    images = np.arange(math.prod(stack)).reshape(*stack, 1, 1)
    down, across = np.arange(rows) * grid[0] // rows, np.arange(columns) * grid[1] // columns
    return ((images * grid[0] + down[:, None]) * grid[1] + across) << bits
