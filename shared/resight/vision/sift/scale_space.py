"""The Gaussian pyramid."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from resight.vision.arrays import Bytes, Floats
from resight.vision.sift.gaussian import blur

STEPS = 3  # levels from one blur to twice that blur
BLUR = 1.6  # of an octave's base level, in its own pixels
CAMERA_BLUR = 0.5  # what a sharp picture has already

# Levels below the first octave's base. They reach a doubled picture's scales on a quarter of its pixels.
FINE_LEVELS = 3

SMALLEST_SIDE = 12  # of an octave: below it, the border leaves no room for a keypoint


class Octave(NamedTuple):
    levels: Floats  # (levels, rows, columns), ever more blurred
    blur: float  # of levels[0], in this octave's pixels


def pyramid(grey: Bytes) -> Iterator[Octave]:
    """Every octave spans the whole picture, edge to edge, so that no side of it is favoured."""
    base, fine_levels = grey.astype(np.float32, order="C"), FINE_LEVELS
    while min(base.shape) >= SMALLEST_SIDE:
        blurs = [BLUR * 2 ** (step / STEPS) for step in range(-fine_levels, STEPS + 3)]
        levels = np.empty((len(blurs), *base.shape), np.float32)
        if fine_levels:
            blur(base, CAMERA_BLUR, blurs[0], out=levels[0])
        else:
            levels[0] = base
        for n in range(1, len(blurs)):
            blur(levels[n - 1], blurs[n - 1], blurs[n], out=levels[n])
        yield Octave(levels, blurs[0])
        base, fine_levels = _halved(levels[-3]), 0


def _halved(level: Floats) -> Floats:
    size = math.ceil(level.shape[1] / 2), math.ceil(level.shape[0] / 2)
    return np.asarray(cv2.resize(level, size, interpolation=cv2.INTER_LINEAR), np.float32)
