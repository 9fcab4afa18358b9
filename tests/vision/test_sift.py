import math

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from skimage import data

from resight.vision.sift import Features, detect, mirrored

PHOTO = cv2.cvtColor(data.astronaut(), cv2.COLOR_RGB2GRAY)
COUNT = 600


def turn(degrees, zoom):
    return np.vstack([cv2.getRotationMatrix2D((256, 256), degrees, zoom), [0, 0, 1]])


WARPS = {
    "turned": (turn(35, 0.9), 90),
    "enlarged": (turn(5, 2), 90),
    "reduced": (turn(-8, 0.55), 90),
    "tilted": (np.array([[0.9, 0.15, 10], [-0.05, 1.1, 20], [0.0001, 0.0007, 1]]), 90),
    "compressed": (turn(0, 0.8), 12),
}


def opencv_features(grey):
    """OpenCV's SIFT, with our choice of keypoints."""
    sift = cv2.SIFT.create(contrastThreshold=0.02, enable_precise_upscale=True)
    points = sorted(sift.detect(grey), key=lambda point: -point.response * point.size)[:COUNT]
    points, descriptors = sift.compute(grey, points)
    frames = [(*point.pt, point.size, math.radians(point.angle)) for point in points]
    return Features(np.float32(frames), descriptors.astype(np.uint8))


def correct_matches(features, warped, warp):
    pairs = cv2.BFMatcher().knnMatch(features.descriptors, warped.descriptors, k=2)
    ours, theirs = np.transpose([(a.queryIdx, a.trainIdx) for a, b in pairs if a.distance < 0.8 * b.distance])
    expected = cv2.perspectiveTransform(features.frames[None, ours, :2], warp)[0]
    return np.sum(np.linalg.norm(expected - warped.frames[theirs, :2], axis=1) < 3)


def twins(features, others, tolerance):
    """The descriptors of those features that have a twin among the others, and their twins'."""

    def comparable(frames):
        return np.column_stack([frames[:, :3], 5 * np.cos(frames[:, 3]), 5 * np.sin(frames[:, 3])])

    distances = np.linalg.norm(comparable(features.frames)[:, None] - comparable(others.frames), axis=2)
    close = distances.min(axis=1) < tolerance
    return np.float32(features.descriptors[close]), np.float32(others.descriptors[distances.argmin(1)[close]])


def assert_same(features, others, share, tolerance):
    ours, theirs = twins(features, others, tolerance)
    assert len(ours) >= share * len(features.frames) > 0
    assert np.abs(ours - theirs).mean() < tolerance


@pytest.mark.parametrize("name", WARPS)
def test_known_warps_match_about_as_well_as_with_opencv(name):
    warp, quality = WARPS[name]
    warped = cv2.warpPerspective(PHOTO, warp, PHOTO.shape)
    warped = cv2.imdecode(cv2.imencode(".jpg", warped, [cv2.IMWRITE_JPEG_QUALITY, quality])[1], 0)
    ours = correct_matches(detect(PHOTO, COUNT), detect(warped, COUNT), warp)
    assert ours >= 0.9 * correct_matches(opencv_features(PHOTO), opencv_features(warped), warp) > 50


def test_frames_and_descriptors_mean_what_opencvs_do():
    ours, theirs = twins(detect(PHOTO, COUNT), opencv_features(PHOTO), tolerance=1)
    assert len(ours) > COUNT / 2
    assert np.median(np.sum(ours * theirs, axis=1)) / 512**2 > 0.98


@pytest.mark.parametrize("shape", [(384, 512), (301, 255)])
def test_mirroring_and_turning_only_move_features(shape):
    grey = PHOTO[: shape[0], : shape[1]]
    features = detect(grey, 300)
    assert_same(mirrored(features, shape[1]), detect(grey[:, ::-1], 300), 0.98, 0.05)
    x, y, diameter, angle = features.frames.T
    turned = np.column_stack([y, shape[1] - 1 - x, diameter, angle - math.pi / 2])
    # A blur rounds down the columns first, so a turned picture is rounded differently.
    assert_same(Features(turned, features.descriptors), detect(np.rot90(grey), 300), 0.9, 0.5)


@pytest.mark.parametrize("sigma", [2, 5, 11])
def test_a_blob_is_found_at_its_place_and_size(sigma):
    y, x = np.mgrid[:150, :201]
    blob = 250 * np.exp(-((x - 90.3) ** 2 + (y - 70.6) ** 2) / (2 * sigma**2))
    frame = detect(blob.round().astype(np.uint8), 1).frames[0]
    assert frame[:2] == pytest.approx((90.3, 70.6), abs=0.03 * sigma)
    # A difference of Gaussians is named after its finer level, half a step below the blob's scale.
    assert frame[2] == pytest.approx(2 * sigma * 2 ** (-1 / 6), rel=0.06)


def test_fewer_features_are_the_first_of_more():
    few, many = detect(PHOTO, 50), detect(PHOTO, COUNT)
    np.testing.assert_array_equal(few.frames, many.frames[:50])
    np.testing.assert_array_equal(few.descriptors, many.descriptors[:50])


def test_weights_steer_the_choice():
    frames = detect(PHOTO, 5000, lambda: np.float32([[0, 1], [0, 0]])).frames
    assert len(frames) > 100
    assert frames[:, 0].min() >= 255.5 >= frames[:, 1].max()


def test_a_faint_picture_fills_its_count_and_a_plain_one_has_nothing():
    assert len(detect(PHOTO // 10 + 100, COUNT).frames) == COUNT
    for plain in (np.full((200, 300), 255), np.tile(np.linspace(40, 90, 300), (200, 1))):
        assert detect(plain.astype(np.uint8), COUNT).descriptors.shape == (0, 128)


@settings(derandomize=True, deadline=None)
@given(st.integers(1, 90), st.integers(1, 90), st.integers(0, 40))
def test_any_shape_gives_sound_features(rows, columns, count):
    grey = np.random.default_rng(rows).integers(0, 2, (rows, columns), np.uint8) * 255
    frames, descriptors = detect(grey, count)
    assert frames.dtype == np.float32 and descriptors.dtype == np.uint8
    assert len(frames) == len(descriptors) <= count
    assert np.all((frames >= 0) & (frames <= (columns - 1, rows - 1, math.inf, math.tau + 1e-6)))
    np.testing.assert_allclose(np.linalg.norm(descriptors, axis=1), 512, rtol=0.05)
