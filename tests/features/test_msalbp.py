import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from skimage.feature import local_binary_pattern

from kiosk.features.msalbp import amplitude, angle, block_variation, edges, lbp_codes, msalbp_codes

pytestmark = pytest.mark.filterwarnings("ignore:Applying `local_binary_pattern`")
NEIGHBOURHOODS = [(8, 1), (8, 2), (16, 2), (16, 3), (24, 3)]


def noise(shape=(30, 50), seed=0):
    return np.random.default_rng(seed).integers(1, 256, shape).astype(np.uint8)


@pytest.mark.parametrize(("points", "radius"), NEIGHBOURHOODS)
def test_lbp_codes_agree_with_scikit_image(points, radius):
    image = np.random.default_rng(0).standard_normal((30, 50), np.float32)
    expected = local_binary_pattern(image, points, radius)
    np.testing.assert_array_equal(lbp_codes(image, points, radius), expected)


@given(st.integers(1, 12), st.integers(1, 12), st.integers(0, 99))
def test_lbp_codes_of_bytes_agree_with_scikit_image_at_any_size(rows, columns, seed):
    image = noise((rows, columns), seed)
    np.testing.assert_array_equal(lbp_codes(image, 8, 1), local_binary_pattern(image, 8, 1))


@pytest.mark.parametrize(("points", "radius"), NEIGHBOURHOODS)
def test_a_neighbour_that_equals_the_centre_sets_its_bit(points, radius):
    assert lbp_codes(np.full((9, 9), 0.3), points, radius)[4, 4] == 2**points - 1


@pytest.mark.parametrize("operator", ["sobel", "prewitt"])
def test_edges_agree_with_scipy(operator):
    image = noise().astype(np.float32)
    expected = [getattr(ndimage, operator)(image, axis, mode="mirror") for axis in (1, 0)]
    np.testing.assert_array_equal(edges(image, operator), expected)


def test_roberts_edges_are_the_two_diagonal_differences():
    gx, gy = edges(np.array([[1, 20], [300, 4000]]), "roberts")
    assert (gx[1, 1], gy[1, 1]) == (1 - 4000, 20 - 300)


def test_edges_fuse_by_amplitude_or_by_an_angle_in_four_quadrants():
    assert amplitude(np.float32(-3), np.float32(4)) == 5
    assert angle(np.float32(-1), np.float32(-1)) == pytest.approx(-3 * np.pi / 4)


def test_msalbp_is_the_lbp_of_the_sobel_angles():
    image = np.random.default_rng(1).random((30, 50), np.float32)
    angles = np.arctan2(ndimage.sobel(image, 0), ndimage.sobel(image, 1))
    expected = local_binary_pattern(angles, 8, 2)
    np.testing.assert_array_equal(msalbp_codes(image)[4:-4, 4:-4], expected[4:-4, 4:-4])


@pytest.mark.parametrize("block", range(3, 16))
def test_block_variation_is_the_sample_deviation_over_the_mean(block):
    codes = lbp_codes(noise(), 24, 3)
    down, across = 30 // block, 50 // block
    blocks = codes[: down * block, : across * block].reshape(down, block, across, block)
    expected = blocks.std(axis=(1, 3), ddof=1) / blocks.mean(axis=(1, 3))
    np.testing.assert_allclose(block_variation(codes, block), expected, rtol=1e-5)


def test_a_block_of_zeros_has_no_variation():
    assert block_variation(np.zeros((5, 5), np.uint8)).tolist() == [[0]]


@given(st.integers(1, 4), st.integers(5, 24), st.integers(5, 24))
def test_a_stack_of_images_gives_what_each_gives_alone(count, rows, columns):
    images = noise((count, rows, columns))
    alone = [block_variation(msalbp_codes(image)) for image in images]
    np.testing.assert_allclose(block_variation(msalbp_codes(images)), alone, rtol=1e-6)


def test_angles_are_those_of_arctan2_on_the_axes_too():
    gx, gy = np.meshgrid(*[np.float32([-900, -1e-7, 0, 1e-7, 0.3, 900])] * 2)
    np.testing.assert_allclose(angle(gx, gy), np.arctan2(gy, gx), atol=1e-6)
