"""Whether two aligned pictures agree all over the part that they share, or only where features matched."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from resight.vision.arrays import Bytes, Floats
from resight.vision.geometry import Matrix, Shape, area, scaling

FINEST = (
    160  # pixels a side of the compared square: more sees finer differences, and needs a better alignment
)
CELL = 10  # pixels a side of a cell, which agrees or not as a whole
COARSE = 40  # pixels a side of the square in which only the layout is left, and thin overlays fade
COARSE_CELL = 5
FLAT = 1.5  # a gradient, in grey levels a pixel, below which a cell mostly shows noise
AGREEING = (0.3, 0.7)  # correlations between which a cell goes from disagreeing to agreeing
EXACT = (0.8, 0.95)  # and from agreeing to being the same pixels
MARGIN_SAMPLES = 100  # along the longest side
LEAST_MARGIN = 0.005  # of the area
BLANK = 6  # grey levels that noise may spread a blank margin over
TEXT_WEIGHT = 0.15  # Text decides only where there is little else.


class Layer(NamedTuple):
    grey: Bytes
    text: Bytes  # 1 where text-like, at any size
    to_common: Matrix  # from units of its longest side to the frame of the outline


class Agreement(NamedTuple):
    """Shares of the overlap's cells that have any detail."""

    fine: float
    coarse: float
    exact: float
    cells: float  # how many agree and have corners: edges alone align by chance


def agreement(ours: Layer, theirs: Layer, outline: Shape) -> Agreement:
    """How well two pictures agree inside a convex (k, 2) outline."""
    corner, extent = outline.min(axis=0), np.ptp(outline, axis=0)
    pixels = min(_pixels_a_unit(layer, outline) for layer in (ours, theirs))
    zoom = min(pixels, FINEST / math.sqrt(extent.prod()))
    columns, rows = (np.maximum(np.rint(extent * zoom / CELL), 2).astype(int) * CELL).tolist()
    to_canvas = scaling(columns / extent[0], rows / extent[1]) @ scaling(1, 1, *-corner)

    inside = np.zeros((rows, columns), np.uint8)
    corners = np.rint((outline - corner) / extent * (columns, rows) - 0.5).astype(np.int32)
    cv2.fillConvexPoly(inside, corners, [1])
    inside = cv2.erode(inside, np.ones((5, 5), np.uint8), borderValue=0).astype(np.float32)
    first, second = (
        _warped(layer.grey, to_canvas @ layer.to_common, inside.shape, _pixels_a_unit(layer, outline) / zoom)
        for layer in (ours, theirs)
    )
    text = np.maximum(
        *(_warped(layer.text, to_canvas @ layer.to_common, inside.shape, 1) for layer in (ours, theirs))
    )
    counted = inside * (1 - (1 - TEXT_WEIGHT) * text)

    correlation, weights, cornered = _cells(first, second, inside, counted, CELL)
    shrink = min(1, COARSE / math.sqrt(rows * columns))
    size = [max(2, round(side * shrink / COARSE_CELL)) * COARSE_CELL for side in (columns, rows)]
    small = [_shrunk(layer, size) for layer in (first, second, inside, counted)]
    coarse_correlation, coarse_weights, _ = _cells(*small, COARSE_CELL)
    return Agreement(
        _share(correlation, weights, AGREEING),
        _share(coarse_correlation, coarse_weights, AGREEING),
        _share(correlation, weights, EXACT),
        float(np.sum(np.interp(correlation, AGREEING, (0, 1)) * cornered)),
    )


def is_padded(grey: Bytes, outline: Shape) -> bool:
    """Whether a picture has a margin outside an outline, in its own units, and that is all of one grey."""
    step = max(1, max(grey.shape) // MARGIN_SAMPLES)
    samples = grey[::step, ::step]
    inside = np.zeros(samples.shape, np.uint8)
    cv2.fillConvexPoly(inside, np.rint(outline * max(grey.shape) / step).astype(np.int32), [1])
    margin = samples[cv2.dilate(inside, np.ones((3, 3), np.uint8)) == 0]
    return len(margin) > LEAST_MARGIN * samples.size and bool(
        np.ptp(np.percentile(margin, (10, 90))) <= BLANK
    )


def _pixels_a_unit(layer: Layer, outline: Shape) -> float:
    own = cv2.perspectiveTransform(outline[None], np.linalg.inv(layer.to_common))[0]
    return max(layer.grey.shape) * math.sqrt(area(own) / area(outline))


def _warped(pixels: Bytes, to_canvas: Matrix, shape: tuple[int, ...], reduction: float) -> Floats:
    to_units = scaling(1 / max(pixels.shape), 1 / max(pixels.shape)) @ scaling(1, 1, 0.5, 0.5)
    for _ in range(round(math.log2(max(reduction, 1)))):  # Warping alone would alias.
        pixels, to_units = np.asarray(cv2.pyrDown(pixels), np.uint8), to_units @ scaling(2, 2)
    matrix = scaling(1, 1, -0.5, -0.5) @ to_canvas @ to_units
    return cv2.warpPerspective(pixels, matrix, shape[::-1], borderMode=cv2.BORDER_REPLICATE).astype(
        np.float32
    )


def _shrunk(pixels: Floats, size: list[int]) -> Floats:
    return np.asarray(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA), np.float32)


def _cells(first: Floats, second: Floats, inside: Floats, counted: Floats, cell: int) -> tuple[Floats, ...]:
    """For each cell: the correlation of the two gradients, its say, and how far it shows a corner."""
    size = [first.shape[1] // cell, first.shape[0] // cell]
    (ax, ay), (bx, by) = (_gradient(picture, inside) for picture in (first, second))
    xx, xy, yy = _shrunk(ax * ax, size), _shrunk(ax * ay, size), _shrunk(ay * ay, size)
    ours, theirs = xx + yy, _shrunk(bx * bx + by * by, size)
    correlation = _shrunk(ax * bx + ay * by, size) / np.sqrt(ours * theirs + 1e-6)
    detail = np.maximum(ours, theirs)
    rows, columns = (1.2 - np.abs(np.linspace(-1, 1, side)) for side in size[::-1])
    weights = _shrunk(counted, size) * detail / (detail + FLAT**2) * np.outer(rows, columns)
    cornered = 4 * (xx * yy - xy * xy) / (ours**2 + 1e-6)
    return correlation, weights, cornered


def _gradient(picture: Floats, inside: Floats) -> tuple[Floats, Floats]:
    smooth = cv2.GaussianBlur(picture, (5, 5), 0.8)
    across, down = (cv2.Sobel(smooth, cv2.CV_32F, x, 1 - x, scale=1 / 8) * inside for x in (1, 0))
    return across, down


def _share(correlation: Floats, weights: Floats, ramp: tuple[float, float]) -> float:
    return float(np.sum(np.interp(correlation, ramp, (0, 1)) * weights) / (weights.sum() + 1e-6))
