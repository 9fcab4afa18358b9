import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from resight.vision.filters import box, chained, filter_into, filtered, fixed_point, gaussian
from resight.vision.sift.scale_space import WHITE

SHAPES = st.tuples(st.integers(14, 40), st.integers(14, 200))


@settings(derandomize=True, deadline=None)
@given(SHAPES, st.sampled_from([0.6, 1.5, 2.4]))
def test_chained_kernels_filter_as_opencv_does_twice(shape, sigma):
    grey = np.random.default_rng(shape).integers(0, 256, shape, np.uint8)
    expected = cv2.blur(cv2.GaussianBlur(np.float32(grey), (0, 0), sigma), (5, 5))
    np.testing.assert_allclose(filtered(grey, chained(gaussian(sigma), box(5))), expected, atol=0.05)


@settings(derandomize=True, deadline=None)
@given(SHAPES, st.integers(1, 5))
def test_a_product_is_filtered_and_sampled(shape, step):
    one, other = np.random.default_rng(shape).random((2, *shape), np.float32)
    expected = cv2.blur(one * other, (7, 7))[::step, ::step]
    np.testing.assert_allclose(filtered(one, box(7), other, step), expected, atol=1e-5)


@settings(derandomize=True, deadline=None)
@given(SHAPES, st.sampled_from([0.6, 1.5, 3.1]), st.sampled_from([0, 0.5, 1]))
def test_fixed_point_stays_near_floats_and_never_wraps_round(shape, sigma, white_share):
    rows, columns = shape
    plane = np.int16(WHITE * (np.random.default_rng(shape).random((rows, 256)) < white_share))
    found = np.empty_like(plane)
    filter_into(found, plane, None, columns, fixed_point(gaussian(sigma)), 1, False)
    expected = filtered(np.float32(plane[:, :columns]), gaussian(sigma))
    np.testing.assert_allclose(found[:, :columns], expected, atol=WHITE / 2000)


def test_a_kernel_longer_than_the_picture_is_refused():
    with pytest.raises(ValueError, match="reflection"):
        filtered(np.zeros((3, 100), np.uint8), box(7))
