"""SIFT features."""

from typing import NamedTuple

import cv2
import numpy as np

from resight.vision.arrays import Bytes, Floats


class Features(NamedTuple):
    """Strongest first."""

    frames: Floats  # (n, 4) x, y, diameter in pixels, and angle in radians from the x axis towards y
    descriptors: Bytes  # (n, 128): 4 rows x 4 columns x 8 orientations


def detect(grey: Bytes, count: int, weights: Floats | None = None) -> Features:
    """The `count` strongest features. `weights`, a map of the picture at any size, scales their strength."""
    sift = cv2.SIFT.create(contrastThreshold=0.02)
    points = sift.detect(grey, None)
    if not points:
        return Features(np.empty((0, 4), np.float32), np.empty((0, 128), np.uint8))
    frames = np.array([(*p.pt, p.size, np.radians(p.angle)) for p in points], np.float32)
    strength = np.array([p.response for p in points]) * frames[:, 2]
    if weights is not None:
        rows = (frames[:, 1] * weights.shape[0] / grey.shape[0]).astype(int)
        strength *= weights[rows, (frames[:, 0] * weights.shape[1] / grey.shape[1]).astype(int)]
    best = np.argsort(-strength)[:count]
    _, descriptors = sift.compute(grey, [points[n] for n in best])
    return Features(frames[best], descriptors.astype(np.uint8))
