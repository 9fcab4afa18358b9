"""Makes one rendition from another, as a program that copied it would have: resample, then compress."""

import math
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from resight.vision.arrays import Bytes
from resight.vision.duplicates.coding import Coding, Rendition
from resight.vision.image.picture import Box, Size, resized

# Pillow's filters, commonest first; two that do not smooth before they reduce; and the mean of whole blocks.
Kernel = Image.Resampling | str
KERNELS: tuple[Kernel, ...] = (
    *(Image.Resampling.LANCZOS, Image.Resampling.BICUBIC, Image.Resampling.BILINEAR),
    *(Image.Resampling.BOX, Image.Resampling.NEAREST, "linear", "cubic", "blocks"),
)
INTERPOLATIONS = {"linear": cv2.INTER_LINEAR, "cubic": cv2.INTER_CUBIC}
BLOCK = 16  # A sample starts and ends on JPEG's grid.
SAMPLE_SIDE = 256  # in the smaller rendition's pixels
MAX_SAMPLE_SIDE = 640  # in the larger one's
MAX_WHOLE_PIXELS = 4_000_000
SURVEY_SIDE = 128
OFF_GRID = 3
NEGLIGIBLE = 0.02  # levels


class Prediction(NamedTuple):
    """How well a sample of one rendition is made from another. Errors are root mean squares of luma."""

    coding: Coding  # of the rendition that is predicted
    box: Box  # of the sample
    kernel: Kernel
    actual: Bytes
    resampled: Bytes  # from the other
    distance: float  # from the other, once that is resampled
    error: float  # once it is compressed too
    colour_error: float  # the same over red, green and blue
    noise: float  # what that compression does to such a picture


def resampled(source: Rendition, size: Size, kernel: Kernel, box: Box | None = None) -> Bytes:
    """A box of `source` at another size. The box is in pixels of that size."""
    x, y, width, height = box or (0, 0, *size)
    if source.size == size:
        return source.pixels[y : y + height, x : x + width]
    across, down = source.size[0] / size[0], source.size[1] / size[1]
    if kernel == "blocks":
        factor = _block_side(source.size, size)
        right, bottom = min((x + width) * factor, source.size[0]), min((y + height) * factor, source.size[1])
        return np.asarray(source.image.reduce(factor, (x * factor, y * factor, right, bottom)))
    if isinstance(kernel, str):
        if box is None:
            return np.asarray(cv2.resize(source.pixels, size, interpolation=INTERPOLATIONS[kernel]), np.uint8)
        matrix = np.array([[across, 0, (x + 0.5) * across - 0.5], [0, down, (y + 0.5) * down - 0.5]])
        flags = INTERPOLATIONS[kernel] | cv2.WARP_INVERSE_MAP
        warped = cv2.warpAffine(source.pixels, matrix, (width, height), None, flags, cv2.BORDER_REPLICATE)
        return np.asarray(warped, np.uint8)
    far = min((x + width) * across, source.size[0]), min((y + height) * down, source.size[1])
    return np.asarray(source.image.resize((width, height), kernel, (x * across, y * down, *far)))


def predictions(small: Rendition, large: Rendition) -> tuple[Prediction, Prediction]:
    """Of each from the other, on the part of the picture that has most detail."""
    zoom = large.size[0] / small.size[0]
    side = min(SAMPLE_SIDE, MAX_SAMPLE_SIDE / zoom)
    centre = _busiest(small, side)
    return (
        _predicted(small, large, _sample(small, centre, side)),
        _predicted(large, small, _sample(large, centre, side * zoom)),
    )


def rms(one: Bytes, other: Bytes) -> float:
    return float(np.sqrt(cv2.norm(one, other, cv2.NORM_L2SQR) / one.size))


def luma(pixels: Bytes) -> Bytes:
    return np.asarray(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), np.uint8)


def _off_grid(pixels: Bytes) -> Bytes:
    """The same content, moved so that no trace of an earlier JPEG lies on the grid of the next."""
    return np.asarray(cv2.copyMakeBorder(pixels, OFF_GRID, 0, OFF_GRID, 0, cv2.BORDER_REFLECT), np.uint8)


def _predicted(target: Rendition, source: Rendition, box: Box) -> Prediction:
    coding, actual = target.coding, resampled(target, target.size, KERNELS[0], box)
    # Compression spoils a sample's rim, where colours are interpolated from outside it.
    inner = np.s_[2:-2, 2:-2] if min(box[2:]) > 4 else np.s_[:, :]
    tries = []
    for kernel in KERNELS if source.size != target.size else KERNELS[:1]:
        if kernel == "blocks" and not _block_side(source.size, target.size):
            continue
        plain = resampled(source, target.size, kernel, box)
        compressed = coding.applied(plain)
        tries.append((rms(actual[inner], compressed[inner]), kernel, plain, compressed))
        if tries[-1][0] < NEGLIGIBLE:
            break
    colour_error, kernel, plain, compressed = min(tries, key=lambda tried: tried[0])
    is_close = NEGLIGIBLE < colour_error < max(rms(actual, plain), 1)
    if is_close and source.size != target.size and math.prod(target.size) < MAX_WHOLE_PIXELS:
        # A part is rounded a little differently from the whole.
        x, y, width, height = box
        plain = resampled(source, target.size, kernel)[y : y + height, x : x + width]
        compressed = coding.applied(plain)
        colour_error = rms(actual[inner], compressed[inner])
    moved = _off_grid(plain)
    noise = rms(luma(moved), luma(coding.applied(moved)))
    distance, error = (rms(luma(actual), luma(made)) for made in (plain, compressed))
    return Prediction(coding, box, kernel, actual, plain, distance, error, colour_error, noise)


def _block_side(source: Size, target: Size) -> int:
    """The whole factor that reduces one size to the other, rounding up. 0 if there is none."""
    factor = max(1, round(max(source) / max(target)))
    return factor if target == (-(-source[0] // factor), -(-source[1] // factor)) else 0


def _busiest(rendition: Rendition, side: float) -> tuple[float, float]:
    """The centre of the square with the strongest edges, as shares of the width and height."""
    longest = min(max(rendition.size), SURVEY_SIDE)
    grey = cv2.cvtColor(resized(rendition.pixels, longest), cv2.COLOR_RGB2GRAY)
    window = max(1, round(side * longest / max(rendition.size)))
    edges = cv2.GaussianBlur(np.abs(cv2.Laplacian(grey, cv2.CV_32F)), (0, 0), window / 4)
    row, column = np.unravel_index(edges.argmax(), edges.shape)
    return (int(column) + 0.5) / grey.shape[1], (int(row) + 0.5) / grey.shape[0]


def _sample(rendition: Rendition, centre: tuple[float, float], side: float) -> Box:
    def span(share: float, length: int) -> tuple[int, int]:
        start = int(max(0, min(share * length - side / 2, length - side))) // BLOCK * BLOCK
        return start, min(length - start, int(side // BLOCK + 1) * BLOCK)

    (x, width), (y, height) = map(span, centre, rendition.size, strict=True)
    return x, y, width, height
