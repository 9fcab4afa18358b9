import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from imagecodecs import cms_profile
from PIL import Image

from resight.vision.image import profiles
from resight.vision.image.colour import displayed, srgb_transform
from resight.vision.image.resample import resampled

SIDES = st.tuples(st.integers(1, 90), st.integers(1, 90)).map(sorted)
CHANNELS = st.sampled_from([(), (3,)])


def noise(*shape):
    return np.random.default_rng(shape).integers(0, 256, shape, np.uint8)


@settings(derandomize=True, deadline=None)
@given(SIDES, SIDES, CHANNELS)
def test_areas_are_averaged_as_by_opencv(widths, heights, channels):
    pixels, size = noise(heights[1], widths[1], *channels), (widths[0], heights[0])
    expected = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)
    np.testing.assert_allclose(resampled(pixels, size), expected.astype(int), atol=1)


@settings(derandomize=True, deadline=None)
@given(
    st.tuples(st.integers(1, 60), st.integers(1, 60)),
    st.lists(st.integers(0, 100), min_size=4, max_size=4),
    CHANNELS,
)
def test_a_window_is_filtered_as_by_pillow(size, margins, channels):
    pixels = noise(53, 71, *channels)
    window = tuple(np.array(margins) * (0.25, 0.25, -0.25, -0.25) + (0, 0, 71, 53))
    expected = Image.fromarray(pixels).resize(size, Image.Resampling.HAMMING, window)
    np.testing.assert_allclose(resampled(pixels, size, window, sharp=True), np.asarray(expected, int), atol=1)


@pytest.mark.parametrize("gamma", [1.8, 2.2])
def test_a_matrix_profile_gives_the_colours_of_littlecms(gamma):
    primaries = [0.68, 0.32, 1, 0.265, 0.69, 1, 0.15, 0.06, 1]
    profile = cms_profile("rgb", whitepoint=[0.3127, 0.329, 1], primaries=primaries, gamma=gamma)
    pixels = noise(40, 50, 3)
    errors = np.abs(
        profiles.in_srgb(pixels, profile) - np.asarray(displayed(Image.fromarray(pixels), profile), int)
    )
    assert errors.mean() < 0.5
    assert profiles._lights(profile, srgb_transform(profile, "RGB")) is not None
