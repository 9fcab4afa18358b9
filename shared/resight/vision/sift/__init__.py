"""SIFT features (Lowe, 2004), in OpenCV's layout and units.

Keypoints are chosen before they are oriented and described, so no work goes into those that are dropped.
"""

import math
from collections.abc import Callable
from itertools import pairwise, starmap
from typing import NamedTuple

import numpy as np

from resight.threads import in_halves, side_by_side
from resight.vision.arrays import Bytes, Floats, Ints, Shorts
from resight.vision.sift.descriptors import INVERTED, MIRRORED, describe, permuted
from resight.vision.sift.gradients import COLUMNS, ROWS, SIGMA, TOP, X, Y
from resight.vision.sift.keypoints import extrema
from resight.vision.sift.orientations import orientations
from resight.vision.sift.scale_space import STEPS, WHITE, Octave, empty_pyramid, fill_first, fill_next

# The weakest keypoint, as a share of the picture's range of greys: a faint picture keeps its features.
LEAST_CONTRAST = 0.003
# The same in grey levels. Below it lie the steps of 8-bit gradients and JPEG's blocks.
NOISE = 0.2

_NO_KEYPOINTS = np.empty((0, COLUMNS + 1), np.float32), np.empty(0, np.float32)


class Features(NamedTuple):
    """Strongest first. The centre of the top left pixel is (0, 0)."""

    frames: Floats  # (n, 4) x, y, diameter in pixels, and angle in radians from the x axis towards y
    descriptors: Bytes  # (n, 128): 4 rows x 4 columns x 8 orientations

    def strongest(self, count: int) -> Features:
        return Features(self.frames[:count], self.descriptors[:count])


def detect(grey: Bytes, count: int, weigh: Callable[[], Floats] | None = None) -> Features:
    """The `count` strongest features.

    `weigh` gives a map of the picture, at any size, that scales their strength. It is called late, so the
    map can be made meanwhile.
    """
    atlas, sites, responses = _searched_pyramid(grey)
    across, down = (sites[:, X] + 0.5) / sites[:, COLUMNS], (sites[:, Y] + 0.5) / sites[:, ROWS]
    diameters = 2 * sites[:, SIGMA] * np.sqrt(grey.size / (sites[:, ROWS] * sites[:, COLUMNS]))
    strengths = responses * diameters
    if weigh:
        weights = weigh()
        strengths *= weights[(down * weights.shape[0]).astype(int), (across * weights.shape[1]).astype(int)]

    # Sites are visited in the order in which they were found, so that neighbours share the cache.
    chosen = _strongest(strengths, count)
    oriented = in_halves(lambda half: orientations(atlas, sites, chosen[half]), len(chosen))
    (first, first_angles), (second, second_angles) = oriented
    chosen, angles = np.concatenate([first, second]), np.concatenate([first_angles, second_angles])
    kept = _strongest(strengths[chosen], count)
    chosen, angles = chosen[kept], angles[kept]
    halves = in_halves(lambda half: describe(atlas, sites[chosen[half]], angles[half]), len(chosen))
    descriptors = np.concatenate(halves)

    best = np.argsort(-strengths[chosen], kind="stable")[:count]
    x, y, chosen = across * grey.shape[1] - 0.5, down * grey.shape[0] - 0.5, chosen[best]
    return Features(
        np.column_stack([x[chosen], y[chosen], diameters[chosen], angles[best]]), descriptors[best]
    )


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


def _searched_pyramid(grey: Bytes) -> tuple[Shorts, Floats, Floats]:
    """The atlas, and the sites and responses of all its keypoints."""
    least_response = WHITE * max(LEAST_CONTRAST, NOISE / max(float(np.ptp(grey)), 1))
    atlas, octaves = empty_pyramid(*grey.shape)

    def filled_and_searched(before: Octave, octave: Octave) -> tuple[Floats, Floats]:
        fill_next(atlas, before, octave)
        return _keypoints(atlas, octave, least_response)

    found = [_NO_KEYPOINTS]
    if octaves:
        fill_first(atlas, octaves[0], grey)
        # Searching the first octave takes about as long as making and searching all others.
        first, others = side_by_side(
            lambda: _keypoints(atlas, octaves[0], least_response),
            lambda: list(starmap(filled_and_searched, pairwise(octaves))),
        )
        found = [first, *others]
    sites, responses = map(np.concatenate, zip(*found, strict=True))
    return atlas, sites, responses


def _keypoints(atlas: Shorts, octave: Octave, least_response: float) -> tuple[Floats, Floats]:
    """The (n, 6) sites of an octave's keypoints, and their responses."""
    x, y, level, responses = extrema(octave.levels(atlas), octave.columns, least_response).T
    sites = np.empty((len(x), COLUMNS + 1), np.float32)
    sites[:, X], sites[:, Y], sites[:, SIGMA] = x, y, octave.blurs[0] * np.exp2(level / STEPS)
    sites[:, TOP] = octave.top + np.floor(level + 0.5) * octave.rows
    sites[:, ROWS], sites[:, COLUMNS] = octave.rows, octave.columns
    return sites, responses


def _strongest(strengths: Floats, count: int) -> Ints:
    """The indices, in order, of the `count` greatest and any that tie with them. None has a strength of 0."""
    weakest = np.partition(strengths, -count)[-count] if count < len(strengths) else 0
    return np.flatnonzero((strengths >= weakest) & (strengths > 0))
