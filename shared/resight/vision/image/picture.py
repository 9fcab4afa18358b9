"""A decoded picture, and where it lies in the original."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import cv2
import numpy as np

from resight.contract.files import Place
from resight.vision.arrays import Bytes
from resight.vision.image.resample import resampled

Box = tuple[int, int, int, int]  # x, y, width, height
Size = tuple[int, int]  # width, height
OVERVIEW_SIDE = 192  # A larger overview adds fine texture, which sketches lack.


@dataclass(frozen=True)
class Picture:
    pixels: Bytes  # (rows, columns, 3) RGB, upright and opaque, reduced to a working size
    size: Size  # of the upright original: the photo, the page or the frame
    box: Box  # the part of the original that `pixels` shows
    place: Place = field(default_factory=Place)
    tile: bool = False  # A part of a page or strip, which follows the picture of the whole.
    storyboard: Bytes | None = None  # a JPEG of the span that a frame stands for

    @cached_property
    def grey(self) -> Bytes:
        return np.asarray(cv2.cvtColor(self.pixels, cv2.COLOR_RGB2GRAY), np.uint8)

    @cached_property
    def overview(self) -> Picture:
        """At the size where its edges, colours and textures are measured."""
        return replace(self, pixels=resized(self.pixels, OVERVIEW_SIDE))


def resized(pixels: Bytes, longest: int) -> Bytes:
    """The same picture with its longest side `longest` pixels long."""
    rows, columns = pixels.shape[:2]
    scale = longest / max(rows, columns)
    if scale == 1:
        return pixels
    size = max(1, round(columns * scale)), max(1, round(rows * scale))
    if scale < 1:
        return resampled(pixels, size)
    return np.asarray(cv2.resize(pixels, size, interpolation=cv2.INTER_CUBIC), np.uint8)
