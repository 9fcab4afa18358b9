"""Where two aligned pictures agree as they lie. A cell of the canvas agrees if its gradients correlate."""

import math
from functools import cached_property

import cv2
import numpy as np

from resight.vision.arrays import Bools, Floats
from resight.vision.compiled import reordering_kernel
from resight.vision.verify.overlap import CELL, Canvas, shrunk

FLAT = 1.5  # a gradient, in grey levels a pixel, below which a cell mostly shows noise
BOLD = 4.0  # and one that survives heavy compression
UNLIKE, ALIKE, SAME = 0.3, 0.6, 0.85  # correlations
TEXT_WEIGHT = 0.03  # Any two lines of text correlate, so text counts only where there is little else.
COARSE = 5  # pixels of the canvas that are averaged, each way, to compare layouts


class Gradients:
    """Each array has one entry for each cell."""

    def __init__(self, ours: Floats, theirs: Floats, inside: Floats, cell: int) -> None:
        xx, xy, yy, self.theirs, shared = _mean_products(*_slopes(ours), *_slopes(theirs), inside, cell)
        self.ours = xx + yy  # the mean squared gradient, as `theirs` is
        self.correlation = shared / np.sqrt(self.ours * self.theirs + 1e-6)
        self.agreeing = np.minimum(np.maximum(self.correlation - UNLIKE, 0) / 0.4, 1)
        # 0 for a straight edge, 1 for gradients in all directions
        self.cornered = 4 * (xx * yy - xy * xy) / (self.ours * self.ours + 1e-6)
        self.busier, self.plainer = np.maximum(self.ours, self.theirs), np.minimum(self.ours, self.theirs)

    def share(self, detail: Floats, weights: Floats | float = 1) -> float:
        """The share of this detail that agrees."""
        return mean(self.agreeing, weights * detail / (detail + FLAT**2))


class Cells(Gradients):
    def __init__(self, canvas: Canvas) -> None:
        super().__init__(*canvas.greys, canvas.inside, CELL)
        self.canvas = canvas
        self.within, self.text = shrunk(canvas.inside, CELL), shrunk(canvas.text, CELL)

    @cached_property
    def centre(self) -> Floats:
        """Weights that fall towards the edges."""
        down, across = (np.sin(np.arange(1, n + 1) * (math.pi / (n + 1))) ** 4 for n in self.within.shape)
        return np.asarray(down[:, None] * across, np.float32)

    def agreement(self) -> dict[str, float]:
        canvas, within, centre, is_text = self.canvas, self.within, self.centre, self.text > 0.5
        ours, theirs, inside = (shrunk(part, COARSE) for part in (*canvas.greys, canvas.inside))
        layout = Gradients(ours, theirs, inside, 3)
        plain, detailed = 1 - (1 - TEXT_WEIGHT) * self.text, self.busier > FLAT**2
        shared = np.sort(self.correlation[self.plainer > FLAT**2]).tolist() or [0]
        return {
            "agreement": self.share(self.busier, plain),
            "agreement with text": self.share(self.busier),
            "agreement in the centre": self.share(self.busier, plain * centre),
            "agreement of our detail": self.share(self.ours, plain),
            "agreement of their detail": self.share(self.theirs, plain),
            "agreement of shared detail": self.share(self.plainer, plain),
            "agreement of layout": layout.share(layout.busier),
            "agreeing corners": float(np.vdot(self.agreeing, self.cornered * plain)),
            "poor correlation": shared[len(shared) // 30],
            "median correlation": shared[len(shared) // 2],
            "best correlation": shared[len(shared) * 9 // 10],
            "correlation of greys": correlation(*canvas.greys, canvas.inside),
            "largest alike region": self.largest((self.correlation > ALIKE) & ~is_text),
            "largest same region": self.largest((self.correlation > SAME) & ~is_text),
            "largest unlike region": self.largest((self.correlation < ALIKE) & (self.busier > BOLD**2)),
            "same share of the centre": mean(self.correlation > SAME, centre * detailed * plain),
            "detailed share": mean(detailed, within),
            "text share": mean(self.text, within),
            "cells": float(within.sum()),
        }

    def largest(self, cells: Bools) -> float:
        """The share of the overlap in the largest connected region of these cells."""
        areas = cv2.connectedComponentsWithStats(cells.view(np.uint8))[2][1:, cv2.CC_STAT_AREA]
        return max(areas.tolist(), default=0) / (float(self.within.sum()) + 1)


def mean(values: Floats | Bools, weights: Floats) -> float:
    return float(np.vdot(values, weights)) / (float(weights.sum()) + 1e-6)


def correlation(one: Floats, other: Floats, weights: Floats) -> float:
    one, other = one - mean(one, weights), other - mean(other, weights)
    ours, theirs = one * weights, other * weights
    return float(np.vdot(ours, other)) / math.sqrt(
        float(np.vdot(ours, one)) * float(np.vdot(theirs, other)) + 1e-6
    )


def _slopes(grey: Floats) -> tuple[Floats, Floats]:
    smooth = cv2.GaussianBlur(grey, (5, 5), 0.8)
    across, down = (np.asarray(cv2.Sobel(smooth, -1, x, 1 - x, scale=1 / 8), np.float32) for x in (1, 0))
    return across, down


@reordering_kernel
def _mean_products(ax: Floats, ay: Floats, bx: Floats, by: Floats, inside: Floats, cell: int) -> Floats:
    """(5, rows, columns) for each cell: ax * ax, ax * ay, ay * ay, b . b and a . b."""
    rows, columns = inside.shape[0] // cell, inside.shape[1] // cell
    means, sums = np.zeros((5, rows, columns), np.float32), np.empty((5, inside.shape[1]), np.float32)
    for row in range(rows):
        sums[:] = 0
        for y in range(row * cell, (row + 1) * cell):
            for x in range(inside.shape[1]):
                weight = inside[y, x] * inside[y, x]
                sums[0, x] += weight * ax[y, x] * ax[y, x]
                sums[1, x] += weight * ax[y, x] * ay[y, x]
                sums[2, x] += weight * ay[y, x] * ay[y, x]
                sums[3, x] += weight * (bx[y, x] * bx[y, x] + by[y, x] * by[y, x])
                sums[4, x] += weight * (ax[y, x] * bx[y, x] + ay[y, x] * by[y, x])
        for product in range(5):
            for column in range(columns):
                for x in range(column * cell, (column + 1) * cell):
                    means[product, row, column] += sums[product, x] / (cell * cell)
    return means
