"""The Gaussian pyramid."""

import inspect
import math
from typing import NamedTuple

import cv2

from resight.vision.arrays import Bytes, Floats
from resight.vision.filters import RUN, filter_into, gaussian
from resight.vision.simd import LANES, aligned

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

    def levels(self, atlas: Floats) -> Floats:
        """(levels, rows, more than columns), ever more blurred."""
        return atlas[self.top : self.bottom].reshape(len(self.blurs), self.rows, -1)


class Pyramid(NamedTuple):
    atlas: Floats  # every level, one below another, so that keypoints of any octaves are described together
    octaves: list[Octave]


def empty_pyramid(rows: int, columns: int) -> Pyramid:
    """Every octave spans the whole picture, edge to edge, so that no side of it is favoured."""
    octaves = _octaves(rows, columns)
    # Allocated by NumPy, which asks for huge pages.
    shape = octaves[-1].bottom if octaves else 0, _row_length(columns)
    return Pyramid(inspect.unwrap(aligned)(shape), octaves)


def fill_first(atlas: Floats, octave: Octave, grey: Bytes) -> None:
    levels = octave.levels(atlas)
    _cleared(levels[1], octave.columns)[:] = grey  # That level lends its room until its turn comes.
    _blur(levels[1], octave.columns, CAMERA_BLUR, octave.blurs[0], out=levels[0])
    _fill_from_base(levels, octave)


def fill_next(atlas: Floats, before: Octave, octave: Octave) -> None:
    levels, twice_blurred = octave.levels(atlas), before.levels(atlas)[-3, :, : before.columns]
    base = _cleared(levels[0], octave.columns)
    cv2.resize(twice_blurred, (octave.columns, octave.rows), base, interpolation=cv2.INTER_LINEAR)
    _fill_from_base(levels, octave)


def _cleared(level: Floats, columns: int) -> Floats:
    """A level's own columns. Those after them become 0, as they are computed with too."""
    level[:, columns : _row_length(columns)] = 0
    return level[:, :columns]


def _fill_from_base(levels: Floats, octave: Octave) -> None:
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
    return -(-columns // RUN) * RUN + LANES


def _blur(level: Floats, columns: int, present: float, wanted: float, out: Floats) -> None:
    """Takes a level from a blur of `present` pixels to one of `wanted`."""
    filter_into(out, level, None, columns, gaussian(math.sqrt(wanted**2 - present**2)), 1, True)
