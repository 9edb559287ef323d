import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from kiosk.errors import KioskError
from kiosk.features.bsif import (
    FILTER_BITS,
    FILTER_SIZES,
    block_histograms,
    bsif_codes,
    filter_responses,
    load_filters,
)


@given(
    st.tuples(st.integers(9, 40), st.integers(9, 40)),
    st.sampled_from(FILTER_SIZES),
    st.sampled_from(FILTER_BITS),
    st.integers(1, 3),
)
def test_codes_are_the_signs_of_plain_filtering(shape, size, bits, row_step):
    image = np.random.default_rng(0).standard_normal(shape, np.float32)
    filters = load_filters(size, bits)
    expected = np.array([ndimage.correlate(image, one, mode="mirror") for one in filters])
    expected = expected[:, ::row_step]

    responses = filter_responses(image, filters, row_step).swapaxes(0, 1)
    codes = bsif_codes(image, filters, row_step)

    np.testing.assert_allclose(responses, expected, atol=1e-4)
    for bit, response in enumerate(expected):
        clear = abs(response) > 1e-4
        np.testing.assert_array_equal((codes >> bit & 1)[clear], response[clear] > 0)
    assert codes.dtype == (np.uint8 if bits <= 8 else np.uint16)


def test_every_shipped_bank_has_independent_filters_that_ignore_brightness():
    for size in FILTER_SIZES:
        for bits in FILTER_BITS:
            filters = load_filters(size, bits).reshape(bits, size * size)
            assert abs(filters.sum(axis=1)).max() < 1e-4
            assert np.linalg.matrix_rank(filters, tol=0.01) == bits


def test_a_bank_that_is_not_shipped_is_refused_with_those_that_are():
    with pytest.raises(KioskError, match="odd, from 5 to 17"):
        load_filters(6, 8)


def test_block_histograms_give_each_codes_share_of_each_block():
    codes = np.array([[0, 0, 1, 2], [3, 3, 3, 3]], np.uint8)
    assert block_histograms(codes, 2, (2, 2)).tolist() == [
        [1, 0, 0, 0],
        [0, 0.5, 0.5, 0],
        [0, 0, 0, 1],
        [0, 0, 0, 1],
    ]


def test_a_stack_of_codes_gives_each_images_histograms():
    codes = np.random.default_rng(0).integers(0, 32, (3, 10, 17), np.uint8)
    alone = [block_histograms(image, 5, (2, 3)) for image in codes]
    np.testing.assert_array_equal(block_histograms(codes, 5, (2, 3)), alone)
