"""From the pixels as a file stores them to the upright, reduced picture that was asked for."""

import cv2
import numpy as np
from PIL import Image

from resight.contract.errors import ResightError
from resight.vision.arrays import Bytes
from resight.vision.image.colour import displayed, eight_bit
from resight.vision.image.picture import Box, Picture, Size
from resight.vision.image.profiles import in_srgb
from resight.vision.image.resample import resampled

# What turns stored pixels upright, for each EXIF orientation.
TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
FLIPS = {2: 1, 3: -1, 4: 0, 6: 1, 7: -1, 8: 0}  # the same as OpenCV's flip codes, after any transposition

# Whole blocks are averaged until this factor is left for the filter. A smaller one is faster, but aliases.
REDUCING_GAP = 2.0
COPIED_PIXELS = 4_000_000  # A larger picture is left to Pillow, which is slower but needs no copy of it.

Area = tuple[float, float, float, float]  # a box that may start and end between pixels


class Viewport:
    """A region of a picture at a working size. It is cropped and reduced first, so the rest costs little."""

    def __init__(self, stored: Size, orientation: int, longest: int, region: Box | None) -> None:
        self.stored, self.orientation = stored, orientation
        self.size = upright(stored, orientation)
        self.box = clipped(region, self.size)
        self.window = _as_stored(self.box, self.size, orientation)  # the box, among the stored pixels
        self.scale = min(1, longest / max(self.box[2:]))
        self.target = scaled(self.window[2:], self.scale)

    def picture(
        self, image: Image.Image | Bytes, profile: bytes | None = None, area: Area | None = None
    ) -> Picture:
        """`image` shows that `area` of the stored pixels, by default all of them, at any resolution.

        An array is RGB.
        """
        left, top, width, height = area or (0, 0, *self.stored)
        columns, rows = size_of(image)
        across, down = columns / width, rows / height
        x, y, width, height = self.window
        window = (
            max(0, (x - left) * across),
            max(0, (y - top) * down),
            min(columns, (x - left + width) * across),
            min(rows, (y - top + height) * down),
        )
        image = image if isinstance(image, np.ndarray) else eight_bit(image)
        if isinstance(image, np.ndarray) or (image.mode == "RGB" and columns * rows <= COPIED_PIXELS):
            pixels = in_srgb(resampled(np.asarray(image), self.target, window, sharp=True), profile)
        else:
            reduced = image.resize(self.target, Image.Resampling.HAMMING, window, REDUCING_GAP)
            pixels = np.asarray(displayed(reduced, profile))
        return Picture(
            np.require(turned(pixels, self.orientation), requirements=["C", "W"]), self.size, self.box
        )


def size_of(image: Image.Image | Bytes) -> Size:
    return (image.shape[1], image.shape[0]) if isinstance(image, np.ndarray) else image.size


def upright(stored: Size, orientation: int) -> Size:
    return (stored[1], stored[0]) if orientation >= 5 else stored


def scaled(size: Size, scale: float) -> Size:
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def clipped(region: Box | None, size: Size) -> Box:
    x, y, width, height = region or (0, 0, *size)
    left, top = max(x, 0), max(y, 0)
    right, bottom = min(x + width, size[0]), min(y + height, size[1])
    if left >= right or top >= bottom:
        raise ResightError(
            "invalid_request",
            f"The region {x},{y},{width},{height} holds no part of the {size[0]} x {size[1]} picture. "
            "Give x, y, width and height in pixels of the upright picture.",
        )
    return left, top, right - left, bottom - top


def _as_stored(box: Box, size: Size, orientation: int) -> Box:
    x, y, width, height = box
    if orientation in (2, 3, 6, 7):
        x = size[0] - x - width
    if orientation in (3, 4, 7, 8):
        y = size[1] - y - height
    return (y, x, height, width) if orientation >= 5 else (x, y, width, height)


def turned(pixels: Bytes, orientation: int) -> Bytes:
    turned = cv2.transpose(pixels) if orientation >= 5 else pixels
    return np.asarray(cv2.flip(turned, FLIPS[orientation]) if orientation in FLIPS else turned, np.uint8)
