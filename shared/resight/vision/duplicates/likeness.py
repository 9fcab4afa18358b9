"""Whether two renditions show the same, at the smaller one's full resolution, and which shows it better."""

from collections.abc import Iterator
from itertools import product
from typing import Literal, NamedTuple

import numpy as np
from PIL import Image

from resight.vision.arrays import Bytes
from resight.vision.duplicates.coding import Coding, Rendition
from resight.vision.duplicates.detail import better, is_crisper
from resight.vision.duplicates.prediction import KERNELS, Prediction, predictions, resampled, rms
from resight.vision.duplicates.residual import Mismatch, mismatches, most_telling
from resight.vision.duplicates.verdict import Side

EXACT = 0.9  # share of pixels that repeating a copy's compression gets right, where it is repeated exactly
REDUCTIONS = (0.8, 0.65, 0.5, 0.4, 0.33)  # that an enlargement may have gone through first

# `unclear` means that neither shows more, and `edited` that one was sharpened, blurred or given grain.
Better = Side | Literal["equal", "unclear", "edited"]


class Likeness(NamedTuple):
    mismatch: Mismatch | None  # None where they show the same
    better: Better


def likeness(one: Rendition, other: Rendition, heavier: Side | None = None) -> Likeness:
    """`heavier` is the one whose file is much the larger, if any."""
    if np.array_equal(one.pixels, other.pixels):
        return Likeness(None, "equal")
    small, large = (one, other) if one.pixels.size <= other.pixels.size else (other, one)
    sides: dict[str, Better] = (
        {"small": "one", "large": "other"} if small is one else {"small": "other", "large": "one"}
    )
    from_large, from_small = predictions(small, large)
    verdict = better(from_large, from_small, small.size == large.size)
    if verdict == "unclear" and one.coding == other.coding == Coding():
        # Where neither tells how it was compressed, two weak signs must agree.
        crisper: Literal["small", "large"] = "large" if is_crisper(from_small) else "small"
        verdict = crisper if sides[crisper] == heavier else verdict

    if verdict != "small":
        mismatch = _as_copy(small, large, from_large)
    elif small.size == large.size:
        mismatch = _as_copy(large, small, from_small)
    else:
        mismatch = _as_enlargement(large, small, from_small, from_large)
    return Likeness(mismatch, sides[verdict] if verdict in ("small", "large") else verdict)


def _as_copy(copy: Rendition, source: Rendition, prediction: Prediction) -> Mismatch | None:
    plain, resized = resampled(source, copy.size, prediction.kernel), copy.size != source.size
    steps = _steps(copy, source)
    if copy.coding.tables and prediction.error < prediction.distance / 2:
        compressed = copy.coding.applied(plain)
        # Where compression is repeated exactly there is no noise, and the least change shows.
        wrong, changed = (np.count_nonzero(pixels != compressed) for pixels in (copy.pixels, plain))
        is_exact = wrong < (1 - EXACT) * changed
        mismatch = _mismatch(copy.pixels, compressed, (0, 0) if is_exact else steps, resized=False)
        if is_exact or not mismatch:
            return mismatch
    return _mismatch(copy.pixels, plain, steps, resized)


def _as_enlargement(large: Rendition, small: Rendition, up: Prediction, down: Prediction) -> Mismatch | None:
    """The smaller is enlarged too, and both are reduced again, so that they have lost the same."""
    source, kernel = small, up.kernel
    if up.error > down.distance / 2:
        # It may have been enlarged from something smaller still. It is then compared at that resolution.
        source, kernel = min(
            product(_reductions(small), KERNELS[:3]),
            key=lambda way: rms(up.actual, resampled(way[0], large.size, way[1], up.box)),
        )
    made = Rendition(large.coding.applied(resampled(source, large.size, kernel)))
    ours, theirs = (resampled(each, source.size, Image.Resampling.HAMMING) for each in (large, made))
    return _mismatch(ours, theirs, _steps(large, small), resized=True)


def _reductions(rendition: Rendition) -> Iterator[Rendition]:
    yield rendition
    for factor in (2, 3):
        yield Rendition(np.asarray(rendition.image.reduce(factor)))
    for share in REDUCTIONS:
        width, height = (max(1, round(side * share)) for side in rendition.size)
        yield Rendition(resampled(rendition, (width, height), Image.Resampling.LANCZOS))


def _mismatch(one: Bytes, other: Bytes, steps: tuple[float, float], resized: bool) -> Mismatch | None:
    if np.array_equal(one, other):
        return None
    found = [each for each in mismatches(one, other, steps, resized) if each.cells.any()]
    return most_telling(found) if found else None


def _steps(one: Rendition, other: Rendition) -> tuple[float, float]:
    luma, chroma = map(max, one.coding.steps, other.coding.steps, strict=True)
    return luma, chroma
