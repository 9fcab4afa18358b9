"""The Gaussian pyramid, in fixed point."""

import inspect
import math
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from resight.vision.arrays import Bytes, Ints, Shorts
from resight.vision.filters import RUN_LINES, filter_into, fixed_point, gaussian
from resight.vision.simd import LINE_BYTES, aligned

# The pyramid is in 16 bits, which takes about half the time of floats. A picture's range of greys is
# stretched to this, so that a faint one keeps its precision. The rest is room for errors of rounding.
WHITE = 32_000
LINE = LINE_BYTES // 2  # pixels in a cache line

STEPS = 3  # levels from one blur to twice that blur
BLUR = 1.6  # of an octave's base level, in its own pixels
CAMERA_BLUR = 0.5  # what a sharp picture has already

# Levels below the first octave's base. They reach a doubled picture's scales on a quarter of its pixels.
FINE_LEVELS = 3

SMALLEST_SIDE = 12  # of an octave: below it, the border leaves no room for a keypoint


class Octave(NamedTuple):
    top: int  # its first row in the atlas
    rows: int
    columns: int
    blurs: list[float]  # of each level, in this octave's pixels

    @property
    def bottom(self) -> int:
        return self.top + len(self.blurs) * self.rows

    def levels(self, atlas: Shorts) -> Shorts:
        """(levels, rows, more than columns), ever more blurred."""
        return atlas[self.top : self.bottom].reshape(len(self.blurs), self.rows, -1)


class Pyramid(NamedTuple):
    atlas: Shorts  # every level, one below another, so that keypoints of any octaves are described together
    octaves: list[Octave]


def empty_pyramid(rows: int, columns: int) -> Pyramid:
    """Every octave spans the whole picture, edge to edge, so that no side of it is favoured."""
    octaves = _octaves(rows, columns)
    # Allocated by NumPy, which asks for huge pages.
    floats = octaves[-1].bottom if octaves else 0, _row_length(columns) // 2
    return Pyramid(inspect.unwrap(aligned)(floats).view(np.int16), octaves)


def fill_first(atlas: Shorts, octave: Octave, grey: Bytes) -> None:
    levels = octave.levels(atlas)
    stretched = levels[1, :, : octave.columns]  # That level lends its room until its turn comes.
    cv2.normalize(grey, stretched, 0, WHITE, cv2.NORM_MINMAX, cv2.CV_16S)
    _blur(levels[1], octave.columns, CAMERA_BLUR, octave.blurs[0], out=levels[0])
    _fill_from_base(levels, octave)


def fill_next(atlas: Shorts, before: Octave, octave: Octave) -> None:
    levels, twice_blurred = octave.levels(atlas), before.levels(atlas)[-3, :, : before.columns]
    base = levels[0, :, : octave.columns]
    cv2.resize(twice_blurred, (octave.columns, octave.rows), base, interpolation=cv2.INTER_LINEAR)
    _fill_from_base(levels, octave)


def _fill_from_base(levels: Shorts, octave: Octave) -> None:
    for n in range(1, len(levels)):
        _blur(levels[n - 1], octave.columns, octave.blurs[n - 1], octave.blurs[n], out=levels[n])


def _octaves(rows: int, columns: int) -> list[Octave]:
    octaves: list[Octave] = []
    while min(rows, columns) >= SMALLEST_SIDE:
        top, finest = (octaves[-1].bottom, 0) if octaves else (0, -FINE_LEVELS)
        blurs = [BLUR * 2 ** (step / STEPS) for step in range(finest, STEPS + 3)]
        octaves.append(Octave(top, rows, columns, blurs))
        rows, columns = -(-rows // 2), -(-columns // 2)
    return octaves


def _row_length(columns: int) -> int:
    """Room for whole runs. The further cache line keeps a column's pixels from competing in the cache."""
    return (-(-columns // (RUN_LINES * LINE)) * RUN_LINES + 1) * LINE


def _blur(level: Shorts, columns: int, present: float, wanted: float, out: Shorts) -> None:
    """Takes a level from a blur of `present` pixels to one of `wanted`."""
    filter_into(out, level, None, columns, _taps(math.sqrt(wanted**2 - present**2)), 1, True)


@lru_cache
def _taps(sigma: float) -> Ints:
    return fixed_point(gaussian(sigma))
