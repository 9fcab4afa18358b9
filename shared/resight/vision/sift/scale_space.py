"""The Gaussian pyramid."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from resight.vision.arrays import Bytes, Floats

STEPS = 3  # levels from one blur to twice that blur
BLUR = 1.6  # of an octave's base level, in its own pixels
CAMERA_BLUR = 0.5  # what a sharp picture has already

# Levels below the first octave's base. They find most of what a doubled picture would, at far less cost.
FINE_LEVELS = 3

KERNEL_REACH = 3.5  # in standard deviations: less is faster, but the cut-off tail makes false extrema
SMALLEST_SIDE = 12


class Octave(NamedTuple):
    levels: Floats  # (levels, rows, columns), ever more blurred
    blur: float  # of levels[0], in this octave's pixels


def pyramid(grey: Bytes, upsample: bool) -> list[Octave]:
    """Every octave spans the whole picture, edge to edge, so that no side of it is favoured."""
    zoom, fine_levels = (2, 0) if upsample else (1, FINE_LEVELS)
    blur = BLUR * 2 ** (-fine_levels / STEPS)
    base = _resampled(grey.astype(np.float32), zoom)
    _blur(base, CAMERA_BLUR * zoom, blur, out=base)
    octaves = []
    while min(base.shape) >= SMALLEST_SIDE:
        levels = np.empty((fine_levels + STEPS + 3, *base.shape), np.float32)
        blurs = blur * 2 ** (np.arange(len(levels)) / STEPS)
        levels[0] = base
        for n in range(1, len(levels)):
            _blur(levels[n - 1], blurs[n - 1], blurs[n], out=levels[n])
        octaves.append(Octave(levels, blur))
        base, blur, fine_levels = _resampled(levels[-3], 0.5), BLUR, 0
    return octaves


def _resampled(level: Floats, zoom: float) -> Floats:
    size = math.ceil(level.shape[1] * zoom), math.ceil(level.shape[0] * zoom)
    return np.asarray(cv2.resize(level, size, interpolation=cv2.INTER_LINEAR), np.float32)


def _blur(level: Floats, present: float, wanted: float, out: Floats) -> None:
    sigma = math.sqrt(wanted**2 - present**2)
    taps = 2 * round(KERNEL_REACH * sigma) + 1
    cv2.GaussianBlur(level, (taps, taps), sigma, out, borderType=cv2.BORDER_REFLECT)
