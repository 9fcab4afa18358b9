"""The part that two aligned pictures share, and both of them warped onto one canvas that shows it."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from resight.vision.arrays import Bytes, Floats
from resight.vision.verify.alignment import Alignment
from resight.vision.verify.geometry import (
    Matrix,
    Shape,
    area,
    intersection,
    inverse,
    is_regular,
    moved,
    scaling,
    shared_outline,
)
from resight.vision.verify.subject import Pyramid, Subject

LEAST_AREA = 1e-4  # in square units: a few pixels
LEAST_SILHOUETTE = 0.05  # of the overlap
SMALL, ENLARGEMENT = 256, 1.3  # Pictures below that size are enlarged, so that their cells hold less.
CELL = 10  # A canvas's sides are multiples of this many pixels,
FEWEST_CELLS, MOST_CELLS = 3, 120  # within these bounds, however thin the overlap is.
MARGIN = np.ones((5, 5), np.uint8)


@dataclass(frozen=True)
class Overlap:
    ours: Subject
    theirs: Subject
    alignment: Alignment
    our_outline: Shape
    their_outline: Shape

    @classmethod
    def of(cls, ours: Subject, theirs: Subject, alignment: Alignment) -> Overlap | None:
        """None if the map is degenerate, or leaves the pictures no common ground."""
        if not is_regular(alignment.matrix):
            return None
        their_outline = shared_outline(ours.frame, theirs.frame, alignment.matrix)
        our_outline = moved(their_outline, inverse(alignment.matrix))
        if not min(area(our_outline), area(their_outline)) >= LEAST_AREA:
            return None
        return cls(ours, theirs, alignment, our_outline, their_outline)

    @cached_property
    def coverages(self) -> tuple[float, float]:
        """The share of our picture, and of theirs, that it covers."""
        return (
            min(1, area(self.our_outline) / math.prod(self.ours.frame)),
            min(1, area(self.their_outline) / math.prod(self.theirs.frame)),
        )

    @cached_property
    def scale(self) -> float:
        """How many of our units one of theirs is."""
        return math.sqrt(area(self.our_outline) / area(self.their_outline))

    @cached_property
    def compared(self) -> Shape:
        """In their units. A thing on a blank ground is compared without its surroundings in the other."""
        ours, theirs = self.ours.silhouette, self.theirs.silhouette
        if theirs is not None and ours is None:
            outline = intersection(self.their_outline, theirs)
        elif ours is not None and theirs is None:
            outline = moved(intersection(self.our_outline, ours), self.alignment.matrix)
        else:
            return self.their_outline
        return outline if area(outline) > LEAST_SILHOUETTE * area(self.their_outline) else self.their_outline

    def canvas(self, side: int, ours: Bytes, theirs: Bytes) -> Canvas:
        """With about the area of a square of that side, unless the coarser of these pixels has less."""
        (left, right), (top, bottom) = ((min(along), max(along)) for along in self.compared.T.tolist())
        width, height = right - left, bottom - top
        sharpest = min(max(ours.shape) * self.scale, max(theirs.shape))
        zoom = min(ENLARGEMENT * sharpest if sharpest < SMALL else sharpest, side / math.sqrt(width * height))
        rows, columns = (
            CELL * min(max(round(length * zoom / CELL), FEWEST_CELLS), MOST_CELLS)
            for length in (height, width)
        )
        across, down = columns / width, rows / height
        return Canvas(
            self, scaling(across, down, -left * across - 0.5, -top * down - 0.5), (rows, columns), zoom
        )


@dataclass(frozen=True)
class Canvas:
    overlap: Overlap
    from_theirs: Matrix  # from their units to its pixels
    shape: tuple[int, int]
    zoom: float  # its pixels in one of their units

    @cached_property
    def inside(self) -> Floats:
        """1 within the overlap, clear of its edge."""
        inside = self.filled(self.overlap.compared)
        return cv2.erode(inside, MARGIN, borderValue=[0]).astype(np.float32)

    @cached_property
    def text(self) -> Floats:
        """1 where either picture is text-like."""
        ours = self._warped(self.overlap.ours.text, self._from_ours, self.zoom / self.overlap.scale)
        return cv2.dilate(np.maximum(ours, self.theirs(self.overlap.theirs.text)), MARGIN).astype(np.float32)

    @cached_property
    def colours(self) -> tuple[Bytes, Bytes]:
        return self.ours(self.overlap.ours.colour), self.theirs(self.overlap.theirs.colour)

    @cached_property
    def greys(self) -> tuple[Floats, Floats]:
        ours, theirs = (cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY).astype(np.float32) for rgb in self.colours)
        return ours, theirs

    def filled(self, outline: Shape) -> Bytes:
        """1 within a convex outline in their units."""
        mask = np.zeros(self.shape, np.uint8)
        cv2.fillConvexPoly(mask, np.rint(moved(outline, self.from_theirs)).astype(np.int32), [1])
        return mask

    def ours(self, pixels: Bytes | Pyramid) -> Bytes:
        warped = self._warped(pixels, self._from_ours, self.zoom / self.overlap.scale)
        return ~warped if self.overlap.alignment.inverted else warped

    def theirs(self, pixels: Bytes | Pyramid) -> Bytes:
        return self._warped(pixels, self.from_theirs, self.zoom)

    @property
    def _from_ours(self) -> Matrix:
        return self.from_theirs @ self.overlap.alignment.matrix

    def _warped(self, pixels: Bytes | Pyramid, to_canvas: Matrix, zoom: float) -> Bytes:
        levels = pixels if isinstance(pixels, Pyramid) else Pyramid(pixels)
        level = round(math.log2(max(levels.longest / zoom, 1)))  # Warping the full picture would alias.
        step, half = 2**level / levels.longest, 0.5 / levels.longest
        matrix, size = to_canvas @ scaling(step, step, half, half), self.shape[::-1]
        return np.asarray(
            cv2.warpPerspective(levels[level], matrix, size, borderMode=cv2.BORDER_REPLICATE), np.uint8
        )


def shrunk(pixels: NDArray[Any], factor: int) -> Floats:
    """The mean of each block of `factor` pixels a side."""
    size = pixels.shape[1] // factor, pixels.shape[0] // factor
    return np.asarray(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA), np.float32)
