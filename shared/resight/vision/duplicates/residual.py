"""Where two renditions of one size differ by more than compression and resampling explain.

Both leave errors that are fine-grained, average out, and are alike wherever the picture has like contrast.
So each cell's error is held against that of cells with its contrast, at several scales, in luma and chroma.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from resight.contract.duplicates import Region
from resight.vision.arrays import Bools, Bytes, Floats

CELL = 8  # pixels of a scale
STRIP = 256  # rows that are filtered at once, which bounds memory
MARGIN = 8  # rows around a strip that its filters read
SMOOTHING = 1.0  # sigma in pixels of a scale: enough to average noise, too little to hide a comma
CONTRASTS = np.array([2, 4, 8, 16, 32, 64, 128], np.float32)  # bounds of the classes of cells
TYPICAL = 70  # the percentile of a class that is taken as its noise
MIN_CELLS = 12  # A class with fewer takes in the classes above or below it.
MAX_SHIFT = 1.0  # pixels that rounding a reduced size can move a picture by


class ResidualScale(NamedTuple):
    """What a cell's error may reach, in levels: `floor`, and OUTLIER times its class's noise."""

    reduction: int
    chroma: bool
    floor: float
    base: float  # Noise is believed up to this level,
    per_step: float  # plus this share of the quantization step,
    per_contrast: float  # plus this share of the cell's contrast.


SCALES = (
    ResidualScale(1, False, 2.5, 1.5, 0.2, 0.03),
    ResidualScale(4, False, 2.0, 0.3, 0.05, 0.02),
    ResidualScale(16, False, 1.5, 0, 0.02, 0.003),
    ResidualScale(2, True, 3.5, 0.3, 0.12, 0.06),
    ResidualScale(8, True, 2.0, 0, 0.035, 0.015),
    ResidualScale(24, True, 1.0, 0, 0.01, 0.004),
)
OUTLIER = 2.6
FAINT = 0.15  # of the picture's strongest contrast
BROAD = 8  # the least reduction at which compression leaves the spread of levels as it was,
DRIFT = 0.7  # to within this many levels
CLIPPING = 1.5  # levels
SPECKS = 0.3  # of the quantization step
WIDESPREAD = 0.25  # of the cells


class Mismatch(NamedTuple):
    scale: ResidualScale
    excess: Floats  # (rows, columns) each cell's error, as a multiple of what is allowed

    @property
    def cells(self) -> Bools:
        return self.excess > 1

    @property
    def name(self) -> str:
        """What differs, in a word."""
        if self.scale.chroma:
            return "colours"
        return "tones" if self.scale.reduction >= BROAD and self.cells.mean() > WIDESPREAD else "content"

    @property
    def region(self) -> Region | None:
        """Around the cells that stand out most, in shares of the picture. None if they are everywhere."""
        cells = self.excess > max(1, float(self.excess.max()) / 3)
        x, y, width, height = (
            np.divide(cv2.boundingRect(cells.astype(np.uint8)), cells.shape[::-1] * 2).round(4).tolist()
        )
        return (x, y, width, height) if 0 < width * height < 1 - WIDESPREAD else None


def mismatches(one: Bytes, other: Bytes, steps: tuple[float, float], resized: bool) -> Iterator[Mismatch]:
    """One for each scale. `steps` are the quantization steps of luma and chroma."""
    ours, theirs = (
        np.asarray(cv2.cvtColor(pixels, cv2.COLOR_RGB2YCrCb), np.uint8) for pixels in (one, other)
    )
    # At pure white or black, ringing is cut off on one side, so it no longer averages out.
    clipped = float(np.isin(one[::CELL, ::CELL], (0, 255)).mean()) if any(steps) else 0
    for scale in SCALES:
        bias = CLIPPING * clipped if scale.reduction > 1 and not scale.chroma else 0
        excesses = []
        for plane in (1, 2) if scale.chroma else (0,):
            our_plane, their_plane = (_reduced(each, plane, scale.reduction) for each in (ours, theirs))
            excesses.append(_excess(our_plane, their_plane, scale, steps[scale.chroma], bias, resized))
        yield Mismatch(scale, np.max(excesses, axis=0))


def most_telling(found: Sequence[Mismatch]) -> Mismatch:
    """New tones or colours throughout show at fine scales too, where they would read as other content."""
    broad = [each for each in found if each.scale.reduction >= BROAD and each.cells.mean() > WIDESPREAD]
    return max(broad, key=lambda each: each.excess.mean()) if broad else found[0]


def _excess(
    one: Bytes, other: Bytes, scale: ResidualScale, step: float, bias: float, resized: bool
) -> Floats:
    rounding = step / 16  # JPEG rounds a flat block's sum to a step, which moves its level by this much.
    # A slight change of contrast or saturation shows in no one cell, but in the spread of them all.
    drift = abs(one.std() - other.std()) / (DRIFT + rounding / 2 + bias) if scale.reduction >= BROAD else 0

    def measured(weights: Floats | None) -> Floats:
        peaks, contrast = _cells(one, other, weights)
        believed = scale.base + scale.per_step * step + scale.per_contrast * contrast
        noise = OUTLIER * np.minimum(_noise(peaks, contrast), believed)
        if scale.reduction < 4:  # Codecs wipe faint specks off even ground, where other cells show no noise.
            noise = np.maximum(noise, SPECKS * step)
        # Nothing that a faint picture shows may pass for noise.
        noise = np.minimum(noise, 1 + FAINT * contrast.max())
        return np.asarray(np.maximum(peaks / (scale.floor + rounding + bias + noise), drift), np.float32)

    excess = measured(None)
    if excess.max() > 1 and (resized or scale.chroma):
        return min(excess, measured(_resampling(one, other)), key=np.max)
    return excess


def _cells(one: Bytes, other: Bytes, weights: Floats | None) -> tuple[Floats, Floats]:
    """Each cell's largest error, and the contrast around it that both renditions show."""
    measures = []
    for ours, theirs, top, inside in _strips(one, other):
        error = ours - theirs
        if weights is not None:
            for weight, term in zip(weights, _terms(ours, theirs, top, len(one)), strict=True):
                error -= weight * term
        planes = np.abs(error), ours, -ours, theirs, -theirs
        measures.append([_cell_maxima(plane[inside]) for plane in planes])
    peaks, *extremes = (np.concatenate(strips) for strips in zip(*measures, strict=True))
    around = [cv2.dilate(extreme, np.ones((3, 3), np.uint8)) for extreme in extremes]
    return peaks, np.minimum(around[0] + around[1], around[2] + around[3]).astype(np.float32)


def _noise(peaks: Floats, contrast: Floats) -> Floats:
    """The typical error of each cell's class."""
    classes = np.searchsorted(CONTRASTS, contrast)
    noise = np.zeros(len(CONTRASTS) + 1, np.float32)
    for number in np.unique(classes).tolist():
        for reach in range(len(noise)):
            alike = peaks[np.abs(classes - number) <= reach]
            if len(alike) >= MIN_CELLS:
                break
        noise[number] = np.percentile(alike, TYPICAL)
    return noise[classes]


def _resampling(one: Bytes, other: Bytes) -> Floats:
    """The weights of `_terms` that explain most of the difference: another filter, and a slight shift."""
    rows = []
    for ours, theirs, top, inside in _strips(one, other):
        planes = *_terms(ours, theirs, top, len(one)), ours - theirs
        stride = 1 + one.size // 100_000
        rows.append(np.stack([plane[inside].ravel()[::stride] for plane in planes], axis=1))
    table = np.concatenate(rows).astype(np.float64)
    products = table.T @ table
    weights = np.linalg.solve(products[:-1, :-1] + np.eye(len(products) - 1), products[:-1, -1])
    weights[:4] = weights[:4].clip(-MAX_SHIFT, MAX_SHIFT)
    return np.asarray(weights, np.float32)


def _terms(ours: Floats, theirs: Floats, top: int, height: int) -> Iterator[Floats]:
    """What a shift at each end of each axis, and a change of blur, add to a smooth picture."""
    mean = (ours + theirs) / 2
    across = np.linspace(0, 1, mean.shape[1], dtype=np.float32)
    down = (np.arange(top, top + len(mean), dtype=np.float32) / height)[:, None]
    for share, (dx, dy) in ((across, (1, 0)), (down, (0, 1))):
        slope = cv2.Sobel(mean, cv2.CV_32F, dx, dy, ksize=1, scale=0.5)
        yield np.multiply(slope, share, dtype=np.float32)
        yield np.multiply(slope, 1 - share, dtype=np.float32)
    curvature = cv2.Laplacian(mean, cv2.CV_32F)
    yield np.asarray(curvature, np.float32)
    yield np.asarray(cv2.Laplacian(curvature, cv2.CV_32F), np.float32)


def _strips(one: Bytes, other: Bytes) -> Iterator[tuple[Floats, Floats, int, slice]]:
    """Smoothed strips of both, the number of their first row, and the rows that are not margin."""
    for start in range(0, len(one), STRIP):
        top = max(start - MARGIN, 0)
        ours, theirs = (
            np.asarray(cv2.GaussianBlur(rows.astype(np.float32), (5, 5), SMOOTHING), np.float32)
            for rows in (one[top : start + STRIP + MARGIN], other[top : start + STRIP + MARGIN])
        )
        yield ours, theirs, top, slice(start - top, start - top + STRIP)


def _cell_maxima(plane: Floats) -> Floats:
    return np.asarray(cv2.dilate(plane, np.ones((CELL, CELL), np.uint8), anchor=(0, 0))[::CELL, ::CELL])


def _reduced(pixels: Bytes, plane: int, reduction: int) -> Bytes:
    """Means of whole blocks. Rounding them to a level matters little beside the floors."""
    levels = np.asarray(cv2.extractChannel(pixels, plane), np.uint8)
    return levels if reduction == 1 else np.asarray(Image.fromarray(levels).reduce(reduction))
