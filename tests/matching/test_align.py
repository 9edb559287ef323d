from itertools import product

import numpy as np
import pytest

from kiosk.matching.align import SHIFTS, aligned_agreement, at_every_shift, correlate
from kiosk.matching.codes import (
    BLOCK,
    BLOCKS,
    GRAIN_SHIFTS,
    MAX_SHIFT,
    pack_codes,
    patches_of,
    unpack_codes,
)
from kiosk.matching.pattern import MAX_LEVEL
from kiosk.vision.regions import SHAPES

PIXELS = sum(rows * columns for rows, columns in SHAPES)


def random_pattern(seed):
    return np.random.default_rng(seed).integers(-MAX_LEVEL, MAX_LEVEL + 1, PIXELS, np.int8)


def blocks_at(pattern, down=MAX_SHIFT, across=MAX_SHIFT):
    return patches_of(pattern)[:, down : down + BLOCK, across : across + BLOCK]


def unpacked(pattern):
    return unpack_codes([pack_codes(pattern, np.zeros((2, 2)), detail=0)])


def test_packed_blocks_correlate_as_their_pixels_do():
    shown, kept = random_pattern(1), random_pattern(2)
    [found] = correlate(at_every_shift(shown), unpacked(kept).pixels)
    for down, across in product(range(SHIFTS), repeat=2):
        expected = (blocks_at(shown, down, across) * blocks_at(kept)).sum(axis=(1, 2))
        assert np.allclose(found[:, down, across], expected, atol=1e-3)


def test_grain_is_a_block_s_correlation_with_itself():
    pattern = random_pattern(3)
    padded = np.pad(blocks_at(pattern), [(0, 0), (8, 8), (8, 8)])
    expected = [(padded * np.roll(padded, by, (1, 2))).sum(axis=(1, 2)) for by in GRAIN_SHIFTS]
    assert np.allclose(unpacked(pattern).grain[0].T, np.divide(expected, BLOCK**2), rtol=1e-3)


def peaks(places, height):
    agreement = np.zeros((BLOCKS, SHIFTS, SHIFTS), np.float32)
    agreement[np.arange(BLOCKS), MAX_SHIFT, places] = height
    return aligned_agreement(agreement[None])[0]


def test_blocks_that_shift_together_add_up_and_blocks_that_go_their_own_way_do_not():
    together = peaks(np.full(BLOCKS, 11), 8)
    assert together == pytest.approx([16 * 8, 9 * 8], abs=0.1)
    assert (peaks(np.resize([0, 14], BLOCKS), 8) < 0.7 * together).all()


def test_the_strongest_agreement_at_opposite_shifts_neither_overflows_nor_vanishes():
    most = np.sqrt(3) * BLOCK
    assert np.isfinite(peaks(np.resize([0, SHIFTS - 1], BLOCKS), most)).all()
