"""Other views of a query, for when its own features find nothing. Each undoes a change that defeats SIFT."""

import math

import cv2
import numpy as np

from resight.vision.arrays import Bytes, Floats
from resight.vision.image.picture import resized
from resight.vision.sift import detect, in_units, inverted
from resight.vision.verify.geometry import Matrix, moved, scaling
from resight.vision.verify.subject import Subject, View

NEGATIVE_FEATURES = 300  # A negative keeps every feature, so the strongest are enough.
TILT = 2.0  # SIFT bears a tilt of about 1.5 by itself, so these views reach 3: a slant of 70 degrees.
TILT_DIRECTIONS = (90, 0, 45, 135)  # degrees
TILTED_SIDE, TILTED_FEATURES = 360, 350
CLEANED_SIDE, CLEANED_FEATURES = 256, 300
LINE_WIDTH = 5  # pixels of the cleaned view: thinner marks are wiped out
CLOSE_ZOOM, ZOOMED_SIDE = 1.5, 720  # A close view enlarges a small picture by so much, up to this size.
PIXELS_A_FEATURE = 220
TILES = 6  # a side of the grid in whose tiles features compete


def negative(subject: Subject) -> list[View]:
    return [View(inverted(subject.view.features.strongest(NEGATIVE_FEATURES)), inverted=True)]


def tilted(subject: Subject) -> list[View]:
    """The picture foreshortened in several directions, as in ASIFT (Morel and Yu, 2009)."""
    grey = resized(subject.grey, TILTED_SIDE)
    return [_tilted(grey, math.radians(direction)) for direction in TILT_DIRECTIONS]


def cleaned(subject: Subject) -> list[View]:
    """The picture without thin dark marks and noise: a grid, scratches or grain can hide all its features."""
    stroke = np.ones((LINE_WIDTH, LINE_WIDTH), np.uint8)
    closed = cv2.morphologyEx(resized(subject.grey, CLEANED_SIDE), cv2.MORPH_CLOSE, stroke)
    grey = np.asarray(cv2.GaussianBlur(closed, (0, 0), 1), np.uint8)
    return [View(in_units(detect(grey, CLEANED_FEATURES), CLEANED_SIDE))]


def close(subject: Subject) -> list[View]:
    """Many features from every tile of the sharpest pixels, for the small things on a shelf or a page."""
    longest = max(subject.sharp.shape)
    side = max(longest, min(round(CLOSE_ZOOM * longest), ZOOMED_SIDE))
    grey = resized(subject.sharp, side)
    features = detect(grey, grey.size // PIXELS_A_FEATURE, lambda: _evenness(subject.grey))
    return [View(in_units(features, side))]


FURTHER_VIEWS = (negative, cleaned, tilted, close)  # cheapest first


def _evenness(grey: Bytes) -> Floats:
    """Weights that keep a tile of low contrast from losing all its features to bolder tiles."""
    edges = np.abs(cv2.Laplacian(resized(grey, 32 * TILES), cv2.CV_32F))
    return np.asarray(1 / (4 + cv2.resize(edges, (TILES, TILES), interpolation=cv2.INTER_AREA)), np.float32)


def _tilted(grey: Bytes, direction: float) -> View:
    rows, columns = grey.shape
    along = np.array([math.cos(direction), math.sin(direction)])
    squeeze: Matrix = np.eye(3)
    squeeze[:2, :2] -= (1 - 1 / TILT) * np.outer(along, along)
    corners = moved(np.array([(0, 0), (columns, 0), (columns, rows), (0, rows)], np.float64), squeeze)
    warp, size = scaling(1, 1, *-corners.min(axis=0)) @ squeeze, np.ceil(np.ptp(corners, axis=0)).astype(int)

    # Blurring along the direction keeps the reduction from aliasing.
    offsets = np.indices((5, 5))[::-1].transpose(1, 2, 0) - 2
    kernel = np.exp(-np.square(offsets @ along) / 2 - np.square(offsets @ (along[1], -along[0])) * 4)
    smooth = cv2.filter2D(grey, -1, kernel / kernel.sum())
    centred = scaling(1, 1, -0.5, -0.5) @ warp @ scaling(1, 1, 0.5, 0.5)
    warped = cv2.warpAffine(smooth, centred[:2], size.tolist(), borderValue=[float(grey.mean())])
    side = int(size.max())
    features = in_units(detect(np.asarray(warped, np.uint8), TILTED_FEATURES), side)
    return View(features, scaling(1 / side, 1 / side) @ warp @ scaling(TILTED_SIDE, TILTED_SIDE))
