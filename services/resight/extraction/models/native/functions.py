"""What a transformer does to one token at a time."""

import math

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial

from resight.extraction.models.graph import NORM_EPSILON
from resight.extraction.models.native.linear import Quantized
from resight.vision.arrays import Floats
from resight.vision.compiled import kernel
from resight.vision.products import TILE
from resight.vision.simd import (
    Vector,
    astype,
    full,
    greatest,
    load,
    maximum,
    minimum,
    rint,
    store,
    sum_of,
    view,
)

GELU_REACH = 4.0  # Further from 0, GELU is within 0.0002 of ReLU.


def _fitted(
    function: np.ufunc | np.vectorize, degree: int, domain: tuple[float, float]
) -> tuple[np.float32, ...]:
    """A polynomial's coefficients, from the highest power down."""
    series = Chebyshev.interpolate(function, degree, domain).convert(kind=Polynomial)
    return tuple(series.coef[::-1].astype(np.float32))


POWER_OF_TWO = _fitted(np.exp2, 3, (-0.5, 0.5))
BELOW_RELU = _fitted(np.vectorize(lambda x: x * math.erfc(x / math.sqrt(2)) / 2), 8, (0, GELU_REACH))


@kernel
def normalise(tokens: Floats, token: int, norm: Floats, out: Floats) -> None:
    """Layer normalisation, with (2, width) gains and biases."""
    width = norm.shape[1]
    sums = squares = full(TILE, np.float32(0))
    for start in range(0, width, TILE):
        run = load(tokens, (token, start), TILE)
        sums += run
        squares += run * run
    mean = sum_of(sums) / np.float32(width)
    scale = np.float32(1) / np.sqrt(
        sum_of(squares) / np.float32(width) - mean * mean + np.float32(NORM_EPSILON)
    )
    for start in range(0, width, TILE):
        standard = (load(tokens, (token, start), TILE) - mean) * scale
        store(out, (token, start), standard * load(norm, (0, start), TILE) + load(norm, (1, start), TILE))


@kernel
def gelu(values: Floats, width: int, token: int) -> None:
    for start in range(0, width, TILE):
        run = load(values, (token, start), TILE)
        store(
            values, (token, start), maximum(run, 0) - _polynomial(minimum(abs(run), GELU_REACH), BELOW_RELU)
        )


@kernel
def exponentiate(scores: Floats, token: int, out: Quantized) -> None:
    """Softmax in base 2."""
    top = load(scores, (token, 0), TILE)
    for start in range(TILE, scores.shape[1], TILE):
        top = maximum(top, load(scores, (token, start), TILE))
    highest, total = greatest(top), full(TILE, np.float32(0))
    for start in range(0, scores.shape[1], TILE):
        exponent = maximum(load(scores, (token, start), TILE) - highest, -60)
        whole = rint(exponent)
        power = view((astype(whole, np.int32) + 127) * 2**23, np.float32) * _polynomial(
            exponent - whole, POWER_OF_TWO
        )
        levels = rint(power * 255)
        store(out.levels, (token, start // 4), view(astype(astype(levels, np.int32), np.uint8), np.int32))
        total += levels
    out.steps[token] = 1 / sum_of(total)


@kernel
def _polynomial(x: Vector, coefficients: tuple[np.float32, ...]) -> Vector:
    value = x * coefficients[0] + coefficients[1]
    for n in range(2, len(coefficients)):
        value = value * x + coefficients[n]
    return value
