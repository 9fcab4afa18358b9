"""The parts of a strip or a page that are too small to be found in a picture of the whole."""

import math
from functools import lru_cache

import cv2
import numpy as np
from numpy.typing import NDArray

from resight.vision.arrays import Bytes, Floats
from resight.vision.components import components
from resight.vision.image.picture import Box, Picture, Size
from resight.vision.image.view import scaled, size_of

STRIP_ASPECT = 2.5  # Phones' screens and cinema frames are less long than this.
STRIP_SIDES = (32, 1000)  # the least width and length of a strip
TILE_ASPECT = 1.5
TILE_STEP = 2 / 3  # of a tile's length, so that three quarters of any square panel lie in one tile
MAX_STRIP_TILES = 200
RECEIPT_ASPECT = 4  # Print up to this long is as legible in the whole picture as that of an A4 page.

PAGE_SIDE = 1000  # Pages are examined at this size. The sizes in pixels below assume it.
SMALLEST_PAGE = 600
PAPER_SHARE = 0.2  # At least this much of a page is bare paper ...
PAPER_LEVELS = 10  # ... whose grey stays this close to an even shading.
LIGHT_PAPER = 150
INK_LEVELS = 28  # Ink differs this much from the paper.
LETTER_PIXELS = 28  # Marks that are lower or narrower than this are text or rules.
TEXT_LINES = 4  # A plain picture with this many lines of text counts as a page.
SOLID_PIXELS = 9  # Strokes are thinner than this, and photos are not.
COLUMN_STEP = 3  # Lines of text are counted in every third column, which is quicker.
RECTANGLE_FILL = 0.93
GAP_PIXELS = 12  # Marks closer than this belong to one drawing.
LEAST_SIDES = (0.035, 0.07)  # of an illustration, as shares of the page's longer side
MAX_AREA = 0.5  # A larger illustration is found in the whole page.
BANNER_SIDE, BANNER_ASPECT = 0.6, 4  # So is a banner across the page, which is mostly boxed text.
MAX_MARKS = 200
MAX_OVERLAP = 0.6
MAX_ILLUSTRATIONS = 48


def tiles(page: Picture, document: bool, embedded: list[Box]) -> list[Box]:
    """A strip's windows, or a page's photos and drawings. `embedded` are those that the file itself names.

    Unless it comes from a `document`, a picture is a page only if it has light paper, and lines of text or
    rectangular pictures on it. So an ordinary photo has no tiles, even of an object on a white ground.
    """
    windows = along_strip(page.size)
    if max(page.size) < SMALLEST_PAGE or (windows and max(page.size) > RECEIPT_ASPECT * min(page.size)):
        return windows
    ink = _ink(page.pixels, document)
    is_print = ink is not None and bool(windows or not document) and _text_lines(ink) >= TEXT_LINES
    if windows and not is_print:
        return windows
    return _illustrations(page, ink, document or is_print, embedded)


def along_strip(size: Size) -> list[Box]:
    """Overlapping windows along a comic strip, a long screenshot or a panorama."""
    width, length = sorted(size)
    if length <= STRIP_ASPECT * width or width < STRIP_SIDES[0] or length < STRIP_SIDES[1]:
        return []
    side = math.ceil(max(TILE_ASPECT * width, STRIP_SIDES[1] / 2, length / (TILE_STEP * MAX_STRIP_TILES)))
    starts = np.linspace(0, length - side, math.ceil((length - side) / (TILE_STEP * side)) + 1).astype(int)
    return [(0, at, width, side) if size[0] == width else (at, 0, side, width) for at in starts.tolist()]


def _illustrations(page: Picture, ink: Bytes | None, is_page: bool, embedded: list[Box]) -> list[Box]:
    found = [box for box in embedded if _is_worth_a_tile(box, page.size)]
    if ink is not None:
        scale = max(page.size) / max(ink.shape)
        boxes = (_enlarged(box, scale, page.size) for box in _figures(ink, is_page))
        found += (box for box in boxes if _is_worth_a_tile(box, page.size))
    kept: list[Box] = []
    for box in found:
        if len(kept) < MAX_ILLUSTRATIONS and all(_overlap(box, other) < MAX_OVERLAP for other in kept):
            kept.append(box)
    return kept


def _ink(pixels: Bytes, document: bool) -> Bytes | None:
    """1 where the page differs from its paper. None if it has no paper, which takes a photo little time."""
    step = max(1, max(pixels.shape[:2]) // 64)
    colours = pixels[::step, ::step].astype(np.float32)
    grey = colours.sum(axis=2) / 3
    counts = np.bincount(grey.astype(np.uint8).ravel(), minlength=256)
    counts[: 0 if document else LIGHT_PAPER] = 0
    near = np.convolve(counts, np.ones(4 * PAPER_LEVELS + 1), "same")
    if near.max() < PAPER_SHARE * grey.size:
        return None

    # A scanner or a lamp shades the paper, so a quadratic surface is fitted to it.
    terms, samples = _quadratic_terms(*grey.shape), colours.reshape(-1, 3)
    commonest = np.convolve(counts, np.ones(5), "same").argmax()
    bare = np.abs(grey - commonest) <= 2 * PAPER_LEVELS
    for _ in range(3):
        known = terms.T * bare.ravel()
        paper = (terms @ np.linalg.lstsq(known @ terms, known @ samples)[0]).reshape(colours.shape)
        bare = _near(colours, paper, PAPER_LEVELS) > 0
    if bare.mean() < PAPER_SHARE:
        return None
    paper = cv2.resize(paper.clip(0, 255).astype(np.uint8), pixels.shape[1::-1])
    size = scaled(size_of(pixels), PAGE_SIDE / max(pixels.shape[:2]))
    return np.asarray(cv2.resize(_near(pixels, paper, INK_LEVELS), size) < 128).view(np.uint8)


@lru_cache(maxsize=8)
def _quadratic_terms(rows: int, columns: int) -> Floats:
    """(rows * columns, 6)"""
    y, x = np.mgrid[0 : 1 : rows * 1j, 0 : 1 : columns * 1j].reshape(2, -1)
    return np.column_stack([np.ones_like(x), x, y, x * y, x * x, y * y]).astype(np.float32)


def _near(one: Bytes | Floats, other: Bytes | Floats, levels: float) -> Bytes:
    """255 where all three channels are."""
    return np.asarray(cv2.inRange(cv2.absdiff(one, other), np.zeros(3), np.full(3, float(levels))), np.uint8)


def _figures(ink: Bytes, is_page: bool) -> list[Box]:
    solid = cv2.morphologyEx(ink, cv2.MORPH_OPEN, np.ones((SOLID_PIXELS, SOLID_PIXELS), np.uint8))
    patches = _outlines(solid)
    rectangles = [_box(patch) for patch in patches if _is_rectangle(patch)]
    rectangles = [box for box in rectangles if _is_worth_a_tile(box, (ink.shape[1], ink.shape[0]))]
    if not is_page:
        return rectangles if len(rectangles) > 1 else []
    rest = ink.copy()
    for x, y, width, height in rectangles:
        rest[y : y + height, x : x + width] = 0
    # A photo that touches a page's frame or rules is one mark with them, but a solid patch of its own.
    others = [box for box in map(_box, patches) if box not in rectangles]
    marks = np.vstack([np.array(others, np.int32).reshape(-1, 4), _marks(rest)[:, :4]])
    return rectangles + _grouped(_large(marks, ink.size))


def _outlines(mask: NDArray[np.generic]) -> list[NDArray[np.generic]]:
    outlines = cv2.findContours(np.asarray(mask, np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    return list(outlines)


def _box(outline: NDArray[np.generic]) -> Box:
    x, y, width, height = cv2.boundingRect(np.asarray(outline, np.int32))
    return x, y, width, height


def _is_rectangle(outline: NDArray[np.generic]) -> bool:
    points = np.asarray(outline, np.int32)
    return cv2.contourArea(points) > RECTANGLE_FILL * math.prod(cv2.minAreaRect(points)[1])


def _marks(mask: NDArray[np.generic]) -> NDArray[np.int32]:
    """(marks, 5): the box and area of each connected mark."""
    _, bounds, areas = components(np.ascontiguousarray(mask, np.uint8), True)
    return np.column_stack([bounds[:, :2], bounds[:, 2:] - bounds[:, :2], areas]).astype(np.int32)


def _text_lines(ink: Bytes) -> int:
    """Letters that are smeared sideways join into low, well filled bars."""
    smeared = cv2.dilate(ink, np.ones((1, SOLID_PIXELS), np.uint8))[:, ::COLUMN_STEP]
    _, _, width, height, area = (_marks(smeared) * (COLUMN_STEP, 1, COLUMN_STEP, 1, COLUMN_STEP)).T
    is_bar = (height >= 4) & (height < LETTER_PIXELS) & (width > 6 * height) & (width > 2 * LETTER_PIXELS)
    return int(np.count_nonzero(is_bar & (area > 0.45 * width * height)))


def _large(boxes: NDArray[np.int32], page_area: int) -> list[Box]:
    """Without frames and scanners' shadows, which would swallow all the others."""
    _, _, width, height = boxes.T
    large = boxes[(np.minimum(width, height) >= LETTER_PIXELS) & (width * height < MAX_AREA * page_area)]
    return [(x, y, width, height) for x, y, width, height in large[:MAX_MARKS].tolist()]


def _grouped(boxes: list[Box]) -> list[Box]:
    """The bounds of boxes that touch or nearly do."""
    if not boxes:
        return []
    canvas = np.zeros((PAGE_SIDE + GAP_PIXELS, PAGE_SIDE + GAP_PIXELS), np.uint8)
    for x, y, width, height in boxes:
        canvas[y : y + height + GAP_PIXELS, x : x + width + GAP_PIXELS] = 1
    groups = map(_box, _outlines(canvas))
    return [(x, y, width - GAP_PIXELS, height - GAP_PIXELS) for x, y, width, height in groups]


def _enlarged(box: Box, scale: float, size: Size) -> Box:
    x, y, width, height = (round(value * scale) for value in box)
    return x, y, min(width, size[0] - x), min(height, size[1] - y)


def _is_worth_a_tile(box: Box, size: Size) -> bool:
    shorter, longer = sorted(box[2:])
    is_small = box[2] * box[3] < MAX_AREA * size[0] * size[1]
    is_banner = longer > BANNER_SIDE * min(size) and longer > BANNER_ASPECT * shorter
    is_speck = shorter < LEAST_SIDES[0] * max(size) or longer < LEAST_SIDES[1] * max(size)
    return is_small and not (is_banner or is_speck)


def _overlap(one: Box, other: Box) -> float:
    """The share of the first box that lies in the second. A small part of the second counts for less."""
    width = min(one[0] + one[2], other[0] + other[2]) - max(one[0], other[0])
    height = min(one[1] + one[3], other[1] + other[3]) - max(one[1], other[1])
    return max(width, 0) * max(height, 0) / max(one[2] * one[3], other[2] * other[3] / 4)
