"""Vectors as compact codes: a signed byte a dimension, then the float32 step between levels."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from resight.threads import in_halves
from resight.vision.arrays import Bytes, Floats
from resight.vision.compiled import kernel

STEP_BYTES = 4
QUERY_LEVELS = 4095  # fine enough to add no error, and no sum of 4,000 products overflows
LONG_SCAN = 4_000_000  # bytes, which take about a millisecond and are worth a second core


def unit(vectors: Floats) -> Floats:
    """Scaled to length 1 along the last axis. Zero stays zero."""
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-12), np.float32)


def sigmoid(logits: NDArray[np.floating[Any]]) -> Floats:
    """Log odds to scores between 0 and 1."""
    return np.asarray(1 / (1 + np.exp(-logits)), np.float32)


def encode(vectors: Floats) -> Bytes:
    """(..., width) to (..., width + 4)."""
    steps = (np.abs(vectors).max(axis=-1, keepdims=True).clip(1e-12) / 127).astype("<f4")
    levels = np.rint(vectors / steps).astype(np.int8, order="C")
    return np.concatenate([levels.view(np.uint8), steps.view(np.uint8)], axis=-1)


def decode(codes: Bytes) -> Floats:
    return np.asarray(codes[..., :-STEP_BYTES].view(np.int8) * _steps(codes)[..., None], np.float32)


def dots(codes: Bytes, query: Floats) -> Floats:
    """(n,) the dot product of `query` with each of n coded vectors: their cosine, if both are unit."""
    if not len(codes):
        return np.empty(0, np.float32)
    step = np.float32(max(np.abs(query).max(), 1e-12) / QUERY_LEVELS)
    levels = np.rint(query / step).astype(np.int16)

    def scanned(rows: slice) -> Floats:
        return _dots(codes[rows].view(np.int8), _steps(codes[rows]), levels, step)

    if codes.size < LONG_SCAN:
        return scanned(slice(None))
    return np.concatenate(in_halves(scanned, len(codes)))


def _steps(codes: Bytes) -> Floats:
    return codes[..., -STEP_BYTES:].view("<f4")[..., 0]


@kernel
def _dots(levels: NDArray[np.int8], steps: Floats, query: NDArray[np.int16], step: np.float32) -> Floats:
    sums = np.empty(len(levels), np.float32)
    for row in range(len(levels)):
        total = np.int32(0)
        for n in range(len(query)):
            # Kept in 32 bits, the loop becomes vector multiply-adds.
            total = np.int32(total + np.int32(levels[row, n]) * np.int32(query[n]))
        sums[row] = np.float32(total) * step * steps[row]
    return sums


@kernel
def differences(rows: Bytes, query: Bytes, squared: bool) -> Floats:
    """(n,) the sum of absolute, or squared, differences between `query` and each row of plain bytes."""
    sums = np.empty(len(rows), np.float32)
    for row in range(len(rows)):
        total = np.int32(0)
        for n in range(len(query)):
            gap = np.int32(np.int32(rows[row, n]) - np.int32(query[n]))
            total = np.int32(total + (gap * gap if squared else abs(gap)))
        sums[row] = total
    return sums
