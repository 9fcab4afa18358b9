"""Dense oriented contours: how closely a photo's subject has a drawing's exact shape."""

from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from resight.vision.arrays import Bools, Bytes, Floats
from resight.vision.compiled import kernel, reordering_kernel
from resight.vision.simd import load, store
from resight.vision.vectors import unit

CELLS = 16  # a side
BINS = 8  # orientations in half a turn
COARSE_CELLS = 5  # a side of the code that is scanned
SAMPLES = 8  # a side of each cell

HALF_CONTRAST = 8  # grey levels a pixel: an edge this steep, beyond the clutter around it, counts a half
CLUTTER_WINDOW = 25  # pixels
SPARED = 0.005  # of the contours, left outside each side of their bounds, so that strays do not move them
PROPORTION = 0.25  # 0 stretches every shape to a square; 1 keeps proportions, which people draw badly

REACH = 2  # cells that a piece of the drawing may move to find its match
STIFFNESS = 0.01  # the cost of a move, for each square cell, against a piece's usual squared length
UNDRAWN_WEIGHT = 1 / 3  # for what the photo has and the drawing lacks: people leave things out


class Contours(NamedTuple):
    strengths: Floats  # (rows, columns) from 0 to 1
    directions: Floats  # (rows, columns, 2) the gradient at twice its angle, so that its sign is lost


class Bounds(NamedTuple):
    """In shares of a picture's height and width."""

    top: float
    bottom: float
    left: float
    right: float


def photo_contours(pixels: Bytes) -> Contours:
    """Edges in any colour channel. Their strength saturates, and is lower amid texture."""
    doubled = _doubled_gradients(cv2.GaussianBlur(pixels.astype(np.float32), (5, 5), 0.8))
    x, y = (cv2.transform(plane, np.full((1, 3), 1 / 3)) for plane in doubled)
    energy = cv2.magnitude(x, y)
    half = HALF_CONTRAST + cv2.blur(np.sqrt(energy), (CLUTTER_WINDOW, CLUTTER_WINDOW))
    return _smoothed(energy / (energy + half * half), x, y)


def photo_cells(pixels: Bytes, subject: Floats | None = None) -> tuple[Bytes, Bounds]:
    """The `cells` of what someone would draw, and their bounds. `subject` masks out the background."""
    strengths, directions = photo_contours(pixels)
    masked = strengths if subject is None else strengths * subject
    within = bounds(masked)
    # Squared, because people draw the bold edges and leave out the faint ones.
    return cells(Contours(masked * strengths, directions), within), within


def line_contours(lines: Bools) -> Contours:
    ink = lines.astype(np.float32)
    return _smoothed(ink, *_doubled_gradients(cv2.GaussianBlur(ink, (7, 7), 1.2)))


def bounds(strengths: Floats) -> Bounds:
    """Around the clear contours, or the whole picture if there are none."""
    clear = np.where(strengths > 0.3, strengths, np.float32(1e-9))
    sides: list[float] = []
    for profile in (np.cumsum(clear.sum(axis=1)), np.cumsum(clear.sum(axis=0))):
        first, last = np.searchsorted(profile, [SPARED * profile[-1], (1 - SPARED) * profile[-1]])
        sides += first / len(profile), (last + 1) / len(profile)
    return Bounds(*sides)


def cells(contours: Contours, within: Bounds) -> Bytes:
    """(CELLS, CELLS, BINS) the root of the contour length by place and orientation, with a cell of margin."""
    top, bottom, left, right = np.rint(within * np.repeat(contours.strengths.shape, 2)).astype(int)
    extent = np.array([right - left, bottom - top])
    size = np.rint((CELLS - 2) * SAMPLES * (extent / extent.max()) ** PROPORTION).astype(int)
    strengths, directions = (
        cv2.resize(plane[top:bottom, left:right], size.tolist(), interpolation=cv2.INTER_AREA)
        for plane in contours
    )
    turns = np.arctan2(directions[..., 1], directions[..., 0]) * np.float32(BINS / (2 * np.pi))
    down, across = _pooling(size[1], SAMPLES, CELLS), _pooling(size[0], SAMPLES, CELLS)
    rows = _binned(np.asarray(strengths, np.float32), turns, np.ascontiguousarray(across.T))
    roots = np.sqrt(np.tensordot(down, rows, 1).swapaxes(1, 2), order="C")
    return np.asarray(np.rint(roots * (255 / max(roots.max(), 1e-6))), np.uint8)


def coarse(shape: Bytes) -> Floats:
    """A short unit vector, whose dot products pick the shapes that are worth comparing closely."""
    spread = _pooling(CELLS, (CELLS - 1) / COARSE_CELLS, COARSE_CELLS)
    roots = np.sqrt(spread @ np.tensordot(spread, np.square(shape, dtype=np.float32), 1))
    return unit(roots.ravel())


def likeness(drawing: Bytes, photos: Bytes) -> Floats:
    """(n,) from 0 to 1, by elastic matching: each piece is paired with the best one near its place."""
    ours = _pieces(drawing)
    return np.array([1 - _elastic_distance(ours, _pieces(photo)) / 2 for photo in photos], np.float32)


def _doubled_gradients(smooth: cv2.typing.MatLike) -> tuple[cv2.typing.MatLike, cv2.typing.MatLike]:
    x, y = cv2.Sobel(smooth, -1, 1, 0, scale=1 / 8), cv2.Sobel(smooth, -1, 0, 1, scale=1 / 8)
    return x * x - y * y, 2 * x * y


def _smoothed(strengths: cv2.typing.MatLike, x: cv2.typing.MatLike, y: cv2.typing.MatLike) -> Contours:
    directions = cv2.GaussianBlur(cv2.merge([x, y]), (11, 11), 2.2)
    return Contours(np.asarray(strengths, np.float32), np.asarray(directions, np.float32))


@lru_cache(maxsize=256)
def _pooling(samples: int, step: float, count: int) -> Floats:
    """(count, samples) Gaussian windows `step` apart, centred on the samples."""
    offsets = (np.arange(samples) - (samples - 1) / 2) / step - (np.arange(count) - (count - 1) / 2)[:, None]
    return np.asarray(np.exp(-0.5 * (offsets / 0.55) ** 2).clip(1e-12), np.float32)


@kernel
def _binned(strengths: Floats, turns: Floats, shares: Floats) -> Floats:
    """(rows, BINS, CELLS) each strength, in the two bins beside its orientation and its column's cells."""
    rows = np.zeros((len(strengths), BINS, CELLS), np.float32)
    for x in range(strengths.shape[1]):
        share = load(shares, (x, 0), CELLS)
        for y in range(len(strengths)):
            lower = np.floor(turns[y, x])
            upper_part = strengths[y, x] * (turns[y, x] - lower)
            for step, part in (0, strengths[y, x] - upper_part), (1, upper_part):
                place = y, (int(lower) + step) % BINS, 0
                store(rows, place, load(rows, place, CELLS) + part * share)
    return rows


@reordering_kernel
def _pieces(shape: Bytes) -> Floats:
    """(CELLS, CELLS, 9 * BINS) each cell with eight around it, evened out in strength, of length 1 in all."""
    pieces = np.zeros((CELLS, CELLS, 9 * BINS), np.float32)
    lengths = np.zeros((CELLS, CELLS, 1), np.float32)
    for y, x, n in np.ndindex(CELLS, CELLS, 9):
        row, column = y + 2 * (n // 3 - 1), x + 2 * (n % 3 - 1)
        if 0 <= row < CELLS and 0 <= column < CELLS:
            for k in range(BINS):
                level = np.float32(shape[row, column, k])
                pieces[y, x, n * BINS + k] = level
                lengths[y, x, 0] += level * level
    lengths = np.sqrt(lengths)
    scales = 1 / (lengths + lengths.mean() + 1e-6)
    scales /= np.sqrt(np.sum((lengths * scales) ** 2)) + 1e-6
    for y, x in np.ndindex(CELLS, CELLS):
        pieces[y, x] *= np.float32(scales[y, x, 0])
    return pieces


@reordering_kernel
def _elastic_distance(drawing: Floats, photo: Floats) -> float:
    drawn, seen = np.full((CELLS, CELLS), 4.0), np.full((CELLS, CELLS), 4.0)
    for y, x in np.ndindex(CELLS, CELLS):
        for row in range(max(0, y - REACH), min(CELLS, y + REACH + 1)):
            for column in range(max(0, x - REACH), min(CELLS, x + REACH + 1)):
                cost = np.float32(STIFFNESS * ((y - row) ** 2 + (x - column) ** 2) / CELLS**2)
                for k in range(drawing.shape[2]):
                    gap = drawing[y, x, k] - photo[row, column, k]
                    cost += gap * gap
                drawn[y, x], seen[row, column] = min(drawn[y, x], cost), min(seen[row, column], cost)
    return float((1 - UNDRAWN_WEIGHT) * drawn.sum() + UNDRAWN_WEIGHT * seen.sum())
