"""Learn BSIF filters from generated pictures, or read another's from a file.

The three steps are those of Attia et al. 2021, section 2.2: subtract each patch's mean, reduce
by PCA, and find independent filters by ICA.
"""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy.io import loadmat
from sklearn.decomposition import FastICA

from kiosk.errors import KioskError
from kiosk.features.bsif import FILTER_BITS, bank_name, load_filters
from kiosk.files import is_folder

PICTURES = 12
PICTURE_SIDE = 256
PATCHES = 50_000
MAX_FILTER_FILE_BYTES = 2_000_000
MAX_FILTER_SIZE = 63


def dead_leaves(random: np.random.Generator) -> NDArray[np.float32]:
    """Grey discs that hide one another. With radii of density 1/r³, edges are as in nature."""
    oversampling, discs, smallest, largest = 4, 20_000, 2.0, 80.0
    side = PICTURE_SIDE * oversampling
    radii = random.uniform(largest**-2, smallest**-2, discs) ** -0.5 * oversampling
    centres = random.integers(0, side, (discs, 2))
    greys = random.integers(0, 256, discs)
    canvas = np.full((side, side), 128, np.uint8)
    for centre, radius, grey in zip(centres.tolist(), radii, greys.tolist(), strict=True):
        cv2.circle(canvas, centre, round(radius), grey, cv2.FILLED)
    small = cv2.resize(canvas, (PICTURE_SIDE, PICTURE_SIDE), interpolation=cv2.INTER_AREA)
    return np.asarray(cv2.GaussianBlur(small.astype(np.float32), (0, 0), 0.7), np.float32)


def learn_bank(
    pictures: NDArray[np.float32], size: int, bits: int, seed: int
) -> NDArray[np.float32]:
    """(bits, size, size) filters of zero mean and unit length, from (n, rows, columns) pictures."""
    windows = sliding_window_view(pictures, (size, size), axis=(1, 2))
    places = np.random.default_rng(seed).integers(windows.shape[:3], size=(PATCHES, 3))
    patches = windows[tuple(places.T)].reshape(PATCHES, -1).astype(np.float64)
    patches -= patches.mean(axis=1, keepdims=True)
    # Removing the means leaves one direction empty, so PCA comes first and drops it.
    axes = np.linalg.eigh(patches.T @ patches).eigenvectors[:, -bits:]
    ica = FastICA(bits, max_iter=2000, random_state=seed).fit(patches @ axes)
    filters = ica.components_ @ axes.T
    filters /= np.linalg.norm(filters, axis=1, keepdims=True)
    return filters.reshape(bits, size, size).astype(np.float32)


def learn_banks(shapes: Iterable[tuple[int, int]], seed: int) -> dict[str, NDArray[np.float32]]:
    """A bank for each (size, bits), by name. A bank does not depend on which others are asked."""
    random = np.random.default_rng(seed)
    pictures = np.stack([dead_leaves(random) for _ in range(PICTURES)])
    return {bank_name(size, bits): learn_bank(pictures, size, bits, seed) for size, bits in shapes}


def choose_filters(size: int, bits: int, source: Path | None) -> NDArray[np.float32]:
    """The project's own bank, or that of a file, or of the folder of Kannala and Rahtu's files.

    A .mat or .npy file holds one bank, whatever its size. A .npz file is one of `learn-filters`.
    """
    if source is None:
        return load_filters(size, bits)
    if is_folder(source):
        source /= f"ICAtextureFilters_{bank_name(size, bits)}.mat"
    if source.stat().st_size > MAX_FILTER_FILE_BYTES:
        raise KioskError(f"{source} is too large to be a file of filters")
    try:
        bank = np.array(_read_bank(source, bank_name(size, bits)), np.float32, order="C")
    except Exception as error:  # the readers raise a dozen kinds on a damaged file
        raise KioskError(
            f"{source} is not a .mat or .npy file of BSIF filters, nor a .npz file with "
            f"{bank_name(size, bits)} ({error})"
        ) from error
    if not (
        bank.ndim == 3
        and 1 <= len(bank) <= FILTER_BITS[-1]
        and bank.shape[1] == bank.shape[2] <= MAX_FILTER_SIZE
        and bank.shape[1] % 2
        and np.isfinite(bank).all()
    ):
        raise KioskError(
            f"{source} holds an array of shape {bank.shape}, and not up to {FILTER_BITS[-1]} "
            f"square, finite filters of an odd size up to {MAX_FILTER_SIZE}"
        )
    return bank


def _read_bank(source: Path, name: str) -> Any:
    if source.suffix.lower() == ".mat":
        return np.moveaxis(loadmat(source)["ICAtextureFilters"], 2, 0)
    with source.open("rb") as file:
        content = np.load(file)
        return content if isinstance(content, np.ndarray) else content[name]
