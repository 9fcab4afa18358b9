"""Linear layers in bytes."""

from typing import NamedTuple

import numpy as np

from resight.vision.arrays import Floats, Ints
from resight.vision.compiled import kernel
from resight.vision.products import TILE
from resight.vision.simd import (
    LANES,
    Vector,
    add_byte_products,
    aligned,
    astype,
    full,
    greatest,
    least,
    load,
    maximum,
    minimum,
    padded,
    prefetch,
    store,
    view,
)

ROWS = 6  # tokens whose sums stay in registers
STEPS, SUMS, BIASES = range(3)  # the first rows of a panel, which hold floats
HEADER = 3


class Quantized(NamedTuple):
    """A token is `step * (levels - zero)`."""

    levels: Ints  # (tokens, inputs / 4), four unsigned bytes each
    steps: Floats
    zeros: Floats


def panels(weight: Floats, bias: Floats) -> Ints:
    """(outputs, inputs) weights as (outputs / TILE, HEADER + inputs / 4, TILE), four signed bytes each."""
    steps = np.abs(weight).max(axis=1).clip(1e-12) / 127
    levels = np.rint(weight / steps[:, None]).astype(np.int8, order="C")
    header = np.column_stack([steps, levels.sum(axis=1), bias]).astype(np.float32)
    outputs = np.hstack([header.view(np.int32), levels.view(np.int32)])
    return np.ascontiguousarray(outputs.reshape(-1, TILE, outputs.shape[1]).swapaxes(1, 2))


@kernel
def empty_quantized(tokens: int, width: int) -> Quantized:
    rows = padded(tokens, ROWS)
    levels = aligned((rows, width // 4 + LANES)).view(np.int32)
    return Quantized(levels, np.zeros(rows, np.float32), np.zeros(rows, np.float32))


@kernel
def quantize(values: Floats, first: int, end: int, token: int, out: Quantized) -> None:
    """Some columns of one row of `values`."""
    low = high = full(TILE, np.float32(0))
    for start in range(first, end, TILE):
        run = load(values, (token, start), TILE)
        low, high = minimum(low, run), maximum(high, run)
    step = max(greatest(high) - least(low), np.float32(1e-12)) / np.float32(254)
    scale, zero = np.float32(1) / step, np.ceil(-least(low) / step)
    for start in range(first, end, TILE):
        levels = astype(load(values, (token, start), TILE) * scale + (zero + np.float32(0.5)), np.int32)
        store(out.levels, (token, (start - first) // 4), view(astype(levels, np.uint8), np.int32))
    out.steps[token], out.zeros[token] = step, zero


@kernel
def linear(inputs: Quantized, tokens: int, layer: Ints, out: Floats, adds: bool) -> None:
    """Writes the outputs of the first `tokens`, or `adds` them. `out` has whole groups of ROWS."""
    levels, depth = inputs.levels, layer.shape[1]
    share = -(-depth * ROWS // tokens)
    for panel in range(len(layer)):
        for token in range(0, tokens, ROWS):
            # The weights are too large for the cache, so the next panel is fetched during this one.
            for row in range(token // ROWS * share, min((token // ROWS + 1) * share, depth)):
                for start in range(0, TILE, LANES):
                    prefetch(layer, (panel + 1, row, start))
            a = b = c = d = e = f = full(TILE, np.int32(0))
            first = np.uint64(token)
            for n in range(depth - HEADER):
                weights = load(layer, (panel, HEADER + n, 0), TILE)
                a = add_byte_products(a, levels[first, n], weights)
                b = add_byte_products(b, levels[first + np.uint64(1), n], weights)
                c = add_byte_products(c, levels[first + np.uint64(2), n], weights)
                d = add_byte_products(d, levels[first + np.uint64(3), n], weights)
                e = add_byte_products(e, levels[first + np.uint64(4), n], weights)
                f = add_byte_products(f, levels[first + np.uint64(5), n], weights)
            for n, sums in enumerate((a, b, c, d, e, f)):
                products = astype(sums, np.float32) - inputs.zeros[token + n] * _header(layer, panel, SUMS)
                outputs = products * inputs.steps[token + n] * _header(layer, panel, STEPS) + _header(
                    layer, panel, BIASES
                )
                place = token + n, panel * TILE
                store(out, place, outputs + load(out, place, TILE) if adds else outputs)


@kernel
def _header(layer: Ints, panel: int, row: int) -> Vector:
    return view(load(layer, (panel, row, 0), TILE), np.float32)
