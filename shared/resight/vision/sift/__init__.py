"""SIFT features (Lowe, 2004), in OpenCV's layout and units.

Keypoints are chosen before they are oriented and described, so no work goes into those that are dropped.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from resight.threads import alongside
from resight.vision.arrays import Bytes, Floats
from resight.vision.sift.descriptors import INVERTED, MIRRORED, SIZE, describe, permuted
from resight.vision.sift.keypoints import extrema
from resight.vision.sift.orientations import orientations
from resight.vision.sift.scale_space import STEPS, Octave, pyramid

# The weakest keypoint, as a share of the picture's range of greys: a faint picture keeps its features.
LEAST_CONTRAST = 0.003
# The same in grey levels. Below it lie the steps of 8-bit gradients and JPEG's blocks.
NOISE = 0.2


class Features(NamedTuple):
    """Strongest first. The centre of the top left pixel is (0, 0)."""

    frames: Floats  # (n, 4) x, y, diameter in pixels, and angle in radians from the x axis towards y
    descriptors: Bytes  # (n, 128): 4 rows x 4 columns x 8 orientations


def detect(grey: Bytes, count: int, weigh: Callable[[], Floats] | None = None) -> Features:
    """The `count` strongest features.

    `weigh` gives a map of the picture, at any size, that scales their strength. It is called late, so the
    map can be made meanwhile.
    """
    least_response = max(NOISE, LEAST_CONTRAST * float(np.ptp(grey)))
    found = [(octave, alongside(extrema, octave.levels, least_response)) for octave in pyramid(grey)]
    weights = weigh() if weigh else None
    octaves = [_keypoints(octave, points.result(), grey.shape, weights) for octave, points in found]
    strengths = np.concatenate([np.empty(0), *(keypoints.strengths for keypoints in octaves)])
    strongest = np.sort(strengths[strengths > 0])[::-1][:count]
    if not len(strongest):
        return Features(np.empty((0, 4), np.float32), np.empty((0, SIZE), np.uint8))
    finest = alongside(_described, octaves[0], strongest[-1])
    coarser = [_described(keypoints, strongest[-1]) for keypoints in octaves[1:]]
    frames, descriptors, strengths = map(np.concatenate, zip(finest.result(), *coarser, strict=True))
    best = np.argsort(-strengths, kind="stable")[:count]
    return Features(frames[best], descriptors[best])


def mirrored(features: Features, width: int) -> Features:
    """The features that the picture, `width` pixels wide, would have if flipped left to right."""
    x, y, diameter, angle = features.frames.T
    return Features(
        np.column_stack([width - 1 - x, y, diameter, (math.pi - angle) % math.tau]),
        permuted(features.descriptors, MIRRORED),
    )


def inverted(features: Features) -> Features:
    """The features of the picture's negative. Every gradient turns round, and with it each keypoint."""
    x, y, diameter, angle = features.frames.T
    return Features(
        np.column_stack([x, y, diameter, (angle + math.pi) % math.tau]),
        permuted(features.descriptors, INVERTED),
    )


def in_units(features: Features, longest: int) -> Features:
    """With places and diameters in units of the picture's longest side, measured from its corner."""
    frames = (features.frames + np.array([0.5, 0.5, 0, 0])) / np.array([longest, longest, longest, 1])
    return Features(frames.astype(np.float32), features.descriptors)


class _Keypoints(NamedTuple):
    """Those of one octave."""

    levels: Floats
    points: Floats  # (n, 4) x, y, level and sigma in the octave
    circles: Floats  # (n, 3) x, y and diameter in the picture
    strengths: Floats


def _keypoints(octave: Octave, found: Floats, shape: tuple[int, ...], weights: Floats | None) -> _Keypoints:
    x, y, level, response = found.T
    sigma = octave.blur * 2 ** (level / STEPS)
    _, rows, columns = octave.levels.shape
    across, down = (x + 0.5) / columns, (y + 0.5) / rows
    diameter = 2 * sigma * math.sqrt(math.prod(shape) / (rows * columns))
    strengths = response * diameter
    if weights is not None:
        strengths *= weights[(down * weights.shape[0]).astype(int), (across * weights.shape[1]).astype(int)]
    circles = np.column_stack([across * shape[1] - 0.5, down * shape[0] - 0.5, diameter])
    return _Keypoints(octave.levels, np.column_stack([x, y, level, sigma]), circles, strengths)


def _described(keypoints: _Keypoints, weakest: float) -> tuple[Floats, Bytes, Floats]:
    """Frames, descriptors and strengths, with a row for each direction of each keypoint strong enough."""
    chosen = np.flatnonzero(keypoints.strengths >= weakest)
    rows, angles = orientations(keypoints.levels, keypoints.points[chosen])
    chosen = chosen[rows]
    descriptors = describe(keypoints.levels, keypoints.points[chosen], angles)
    return np.column_stack([keypoints.circles[chosen], angles]), descriptors, keypoints.strengths[chosen]
