"""The tower's weights, and its pass over one picture."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from resight.extraction.models.graph import HEAD_WIDTH, Affine, Block
from resight.extraction.models.native.attention import attend
from resight.extraction.models.native.functions import gelu, normalise
from resight.extraction.models.native.linear import ROWS, empty_quantized, linear, panels, quantize
from resight.vision.arrays import Floats, Ints
from resight.vision.compiled import kernel
from resight.vision.products import TILE, multiply
from resight.vision.simd import LANES, aligned, padded


class Tower(NamedTuple):
    """From `attention_norms` to `narrow`, each array has a row for each block."""

    projection: Floats  # (values of a patch, width)
    starts: Floats  # (2, width): the class token, and what is added to every patch
    attention_norms: Floats
    attention_in: Ints  # to queries, keys and values
    attention_out: Ints
    mlp_norms: Floats
    widen: Ints
    narrow: Ints
    last_norm: Floats


def packed(projection: Affine, class_token: Floats, blocks: Sequence[Block], last_norm: Affine) -> Tower:
    def layers(block: Block) -> tuple[Floats | Ints, ...]:
        scale = np.float32(math.log2(math.e) / math.sqrt(HEAD_WIDTH))  # so that a softmax can use base 2
        query = (scale * part for part in block.query)
        attention_in = map(np.concatenate, zip(query, block.key, block.value, strict=True))
        return (
            *(np.stack(block.attention_norm), panels(*attention_in), panels(*block.attention_out)),
            *(np.stack(block.mlp_norm), panels(*block.widen), panels(*block.narrow)),
        )

    stacked = map(np.stack, zip(*map(layers, blocks), strict=True))
    starts = np.stack([class_token.ravel(), projection.bias])
    return Tower._make([np.ascontiguousarray(projection.weight.T), starts, *stacked, np.stack(last_norm)])


@kernel
def run(tower: Tower, patches: Floats, positions: Floats, wanted: int) -> Floats:
    """The first `wanted` tokens: the class token, then one for each of the (n, values) patches."""
    count, width, wide = len(patches) + 1, tower.starts.shape[1], tower.widen.shape[1] * TILE
    rows = padded(count, ROWS)
    # A further cache line in each row keeps a column's values from competing in the cache.
    tokens, narrow, broad = (
        aligned((rows, width + LANES)),
        aligned((rows, width + LANES)),
        aligned((rows, wide + LANES)),
    )
    inputs = empty_quantized(count, wide)
    tokens[:] = 0
    multiply(patches, tower.projection, tokens[1:])
    for n in range(width):
        tokens[0, n] = tower.starts[0, n]
    for token in range(1, count):
        for n in range(width):
            tokens[token, n] += tower.starts[1, n] + positions[token - 1, n]

    for block in range(len(tower.widen)):
        for token in range(count):
            normalise(tokens, token, tower.attention_norms[block], narrow)
            quantize(narrow, 0, width, token, inputs)
        linear(inputs, count, tower.attention_in[block], broad, False)
        needed = wanted if block == len(tower.widen) - 1 else count
        attend(broad, count, width, needed, narrow)
        for token in range(needed):
            quantize(narrow, 0, width, token, inputs)
        linear(inputs, needed, tower.attention_out[block], tokens, True)

        for token in range(needed):
            normalise(tokens, token, tower.mlp_norms[block], narrow)
            quantize(narrow, 0, width, token, inputs)
        linear(inputs, needed, tower.widen[block], broad, False)
        for token in range(needed):
            gelu(broad, wide, token)
            quantize(broad, 0, wide, token, inputs)
        linear(inputs, needed, tower.narrow[block], tokens, True)

    result = np.empty((wanted, width), np.float32)
    for token in range(wanted):
        normalise(tokens, token, tower.last_norm, result)
    return result
