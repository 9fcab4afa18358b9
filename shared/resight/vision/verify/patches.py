"""Block matching: each cell of their canvas is looked for near the same place in ours.

A map that was fitted to a few features is rough, and a carton or a building is not flat. So cells that do
not agree where they lie may well agree a few pixels away.
"""

from typing import NamedTuple

import cv2
import numpy as np

from resight.vision.arrays import Bools, Floats, Ints
from resight.vision.compiled import reordering_kernel
from resight.vision.simd import LANES, full, load, sqrt, store
from resight.vision.verify.cells import BOLD, FLAT, SAME, UNLIKE, Cells, mean
from resight.vision.verify.geometry import Matrix, is_regular, mirrors
from resight.vision.verify.overlap import CELL, Canvas

PATCH = 16  # pixels a side, round a cell's centre
REACH = 5  # pixels that a patch may shift each way
LEAST_ENERGY = 4.0  # a patch's mean squared detail, below which it is not looked for
FOUND = 0.7  # the correlation from which a patch counts as found
FEWEST_TO_FIT = 10


class Patches(NamedTuple):
    """One entry for each cell."""

    correlation: Floats  # at the best shift
    shifts: Ints  # (rows, columns, 2) x and y
    ours: Floats  # the mean squared detail
    theirs: Floats

    @property
    def found(self) -> Bools:
        return self.correlation > FOUND

    def correction(self) -> tuple[Matrix, int]:
        """The map of the canvas that brings most found patches home, and how many it brings."""
        places = np.argwhere(self.found)[:, ::-1] * CELL + (CELL - 1) / 2
        if len(places) < FEWEST_TO_FIT:
            return np.eye(3), 0
        shifted = places + self.shifts[self.found]
        matrix, inliers = cv2.findHomography(shifted, places, cv2.RANSAC, 1.5, maxIters=100)
        if matrix is None or not is_regular(found := matrix.astype(np.float64)) or mirrors(found):
            return np.eye(3), 0
        return found, int(inliers.sum())

    def agreement(self, cells: Cells) -> dict[str, float]:
        """Cells conflict only if they agree neither as they lie nor after a shift."""
        within, centre, we, they = cells.within, cells.centre, cells.ours > BOLD**2, cells.theirs > BOLD**2
        differ = (self.correlation < 0.5) & (cells.correlation < UNLIKE)
        sought = (self.theirs >= LEAST_ENERGY) * self.theirs / (self.theirs + 25)
        found, conflict = (self.correlation - 0.55).clip(0, 0.3) / 0.3, we & they & differ
        among = _hull(self.found & (cells.cornered > 0.4))
        return {
            "agreement of patches": mean(found, sought),
            "agreement of patches in the centre": mean(found, sought * centre),
            "agreement of patches among found ones": mean(found, sought * among),
            "agreeing patches": float(np.vdot(found, cells.cornered)),
            "agreeing patches, closely": float(np.vdot(self.correlation > SAME, cells.cornered)),
            "spread of found patches": mean(among, sought),
            "shift of found patches": mean(np.abs(self.shifts).sum(axis=2), found * cells.cornered),
            "conflict among found patches": mean(conflict, sought * among),
            "conflict of patches": mean(differ & (self.ours > self.theirs / 6), sought),
            "conflict": mean(conflict, within),
            "conflict in the centre": mean(conflict, within * centre),
            "conflict in text": mean(conflict & (cells.text > 0.5), within),
            "largest conflict": cells.largest(differ & (cells.plainer > FLAT**2)),
            "only we show detail": mean(we & ~they & differ, within),
            "only they show detail": mean(they & ~we & differ, within),
        }


def match_patches(canvas: Canvas) -> Patches:
    rows, columns = canvas.shape
    one, other = (_padded(_detail(grey) * canvas.inside) for grey in canvas.greys)
    corner = (0, 0)  # With this anchor, a mean stands at its patch's top left.
    we, they = (np.asarray(cv2.blur(x * x, (PATCH, PATCH), None, corner), np.float32) for x in (one, other))
    cells = np.s_[REACH : REACH + rows : CELL, REACH : REACH + columns : CELL]
    their_energy = np.ascontiguousarray(they[cells])
    return Patches(*_best_shifts(one, other, we, their_energy), we[cells], their_energy)


def _hull(cells: Bools) -> Floats:
    hull = np.zeros(cells.shape, np.float32)
    if cells.any():
        cv2.fillConvexPoly(hull, cv2.convexHull(cv2.findNonZero(cells.view(np.uint8))), [1])
    return hull


def _padded(detail: Floats) -> Floats:
    """For every shift, and on the right for a whole vector of them."""
    border = REACH + (PATCH - CELL) // 2
    padded = cv2.copyMakeBorder(detail, border, border, border, border + LANES, cv2.BORDER_CONSTANT)
    return np.asarray(padded, np.float32)


def _detail(grey: Floats) -> Floats:
    return np.asarray(cv2.GaussianBlur(grey, (5, 5), 0.9) - cv2.blur(grey, (7, 7)), np.float32)


@reordering_kernel
def _best_shifts(
    ours: Floats, theirs: Floats, our_energy: Floats, their_energy: Floats
) -> tuple[Floats, Ints]:
    """Each lane of a vector is one shift across."""
    rows, columns = their_energy.shape
    best, shifts = np.zeros((rows, columns), np.float32), np.zeros((rows, columns, 2), np.int32)
    scores = np.empty(LANES, np.float32)
    for row, column in np.ndindex(rows, columns):
        if their_energy[row, column] < LEAST_ENERGY:
            continue
        top, left = row * CELL, column * CELL
        for y in range(2 * REACH + 1):
            total = full(LANES, np.float32(0))
            for line in range(top, top + PATCH):
                products = full(LANES, np.float32(0))  # A sum for each line lets the lines overlap in time.
                for n in range(PATCH):
                    theirs_here = theirs[np.uint64(line + REACH), np.uint64(left + REACH + n)]
                    products += load(ours, (line + y, left + n), LANES) * theirs_here
                total += products
            energies = abs(load(our_energy, (top + y, left), LANES)) * their_energy[row, column]
            store(scores, 0, total / (sqrt(energies + 1) * (PATCH * PATCH)))
            for x in range(2 * REACH + 1):
                if scores[x] > best[row, column]:
                    best[row, column] = scores[x]
                    shifts[row, column, 0], shifts[row, column, 1] = x - REACH, y - REACH
    return best, shifts
