"""Linear layers in bytes, summed in 16 bits.

Libraries widen each pair of byte products to 32 bits, at the cost of a second multiplication. Here a GROUP of
products is summed first. By the Cauchy-Schwarz inequality that sum fits, as inputs and weights are scaled so
that no group of either is too long.
"""

import numpy as np

from resight.vision.arrays import Floats, Ints
from resight.vision.compiled import kernel
from resight.vision.products import SPAN, TILE
from resight.vision.simd import (
    LANES,
    Vector,
    aligned,
    astype,
    byte_products,
    full,
    greatest,
    load,
    load_across,
    maximum,
    padded,
    pair_sums,
    prefetch,
    store,
    sum_of,
    view,
)

GROUP = 2 * LANES
CHUNK = 2 * GROUP  # inputs in a cache line: each of its words holds inputs n, n + 16, n + 32 and n + 48
ROWS, PANELS = 6, SPAN // LANES  # tokens, and panels of outputs, whose sums stay in registers
ZERO = 128  # An input's level is unsigned.
LARGEST_LEVEL = 127  # of an input, and of two weights together, whose products would otherwise saturate
# The greatest lengths of a group, in levels. Rounding adds under 3 to each, and 203 * 161 < 2**15.
INPUT_LENGTH, WEIGHT_LENGTH = 200, 158


def packed(weight: Floats) -> tuple[Ints, Floats]:
    """(outputs, inputs) weights as panels, and each output's step.

    Panels are (outputs / LANES, chunks, LANES + 1, LANES) words. A chunk's last row is what its sums start
    from, which takes ZERO away again. The sums may wrap round on the way.
    """
    if len(weight) % TILE:
        raise ValueError(f"The number of outputs must be a multiple of {TILE}.")
    pairs = weight.reshape(len(weight), -1, 2, LANES)
    largest = np.abs(pairs).sum(axis=2).max(axis=(1, 2))
    longest = np.sqrt(np.square(pairs).sum(axis=(2, 3)).max(axis=1))
    steps = np.maximum(largest / LARGEST_LEVEL, longest / WEIGHT_LENGTH).clip(1e-12)
    levels = np.rint(weight / steps[:, None]).astype(np.int8).reshape(len(weight), -1, 4, LANES)
    words = np.ascontiguousarray(levels.swapaxes(2, 3)).view(np.int32)[..., 0]
    starts = (-ZERO * levels.reshape(len(weight), -1, 2, GROUP).sum(axis=3)).astype(np.int16).view(np.int32)
    outputs = np.concatenate([words, starts], axis=2)
    return outputs.reshape(-1, LANES, *outputs.shape[1:]).transpose(0, 2, 3, 1), steps


@kernel
def linear(tokens: Floats, panels: Ints, weight_steps: Floats, biases: Floats) -> Floats:
    levels, steps = _quantized(tokens)
    out, totals = aligned((len(steps), len(biases))), aligned((ROWS, SPAN)).view(np.int32)
    for panel in range(0, len(panels), PANELS):
        column = panel * LANES
        for band in range(len(levels)):
            for row in range(ROWS):
                store(totals, (row, 0), full(SPAN, np.int32(0)))
            for chunk in range(levels.shape[1]):
                # The weights are too large for the cache, so the next panels are fetched during these.
                for ahead in range(PANELS, 2 * PANELS):
                    prefetch(panels, (panel + ahead, chunk, band, 0))
                a = b = c = d = e = f = view(load_across(panels, (panel, chunk, LANES, 0), PANELS), np.int16)
                for n in range(LANES):
                    weights = load_across(panels, (panel, chunk, n, 0), PANELS)
                    a += byte_products(load(levels, (band, chunk, n), 1), weights)
                    b += byte_products(load(levels, (band, chunk, LANES + n), 1), weights)
                    c += byte_products(load(levels, (band, chunk, 2 * LANES + n), 1), weights)
                    d += byte_products(load(levels, (band, chunk, 3 * LANES + n), 1), weights)
                    e += byte_products(load(levels, (band, chunk, 4 * LANES + n), 1), weights)
                    f += byte_products(load(levels, (band, chunk, 5 * LANES + n), 1), weights)
                _widen(totals, 0, a)
                _widen(totals, 1, b)
                _widen(totals, 2, c)
                _widen(totals, 3, d)
                _widen(totals, 4, e)
                _widen(totals, 5, f)
            scale, bias = load(weight_steps, column, SPAN), load(biases, column, SPAN)
            for row in range(ROWS):
                token = np.uint64(band * ROWS + row)
                products = astype(load(totals, (row, 0), SPAN), np.float32)
                store(out, (token, column), products * steps[token] * scale + bias)
    return out[: len(tokens)]


@kernel
def _widen(totals: Ints, row: int, sums: Vector) -> None:
    store(totals, (row, 0), load(totals, (row, 0), SPAN) + pair_sums(sums))


@kernel
def _quantized(tokens: Floats) -> tuple[Ints, Floats]:
    """(bands of ROWS tokens, chunks, ROWS * LANES) words, and each token's step."""
    count, width = padded(len(tokens), ROWS), tokens.shape[1]
    levels = aligned((count // ROWS, width // CHUNK, ROWS * LANES)).view(np.int32)
    steps = np.zeros(count, np.float32)
    for token in range(len(tokens)):
        largest, square = full(GROUP, np.float32(1e-12)), np.float32(0)
        for start in range(0, width, GROUP):
            group = load(tokens, (token, start), GROUP)
            largest, square = maximum(largest, abs(group)), max(square, sum_of(group * group))
        steps[token] = max(greatest(largest) / LARGEST_LEVEL, np.sqrt(square) / INPUT_LENGTH)
        scale, (band, row) = 1 / steps[token], divmod(token, ROWS)
        for chunk in range(width // CHUNK):
            words = full(LANES, np.int32(0))
            for byte in range(4):
                run = load(tokens, (token, chunk * CHUNK + byte * LANES), LANES)
                words |= astype(run * scale + (ZERO + 0.5), np.int32) * (1 << 8 * byte)
            store(levels, (band, chunk, row * LANES), words)
    return levels, steps
