"""What a transformer does to one token at a time."""

import math

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial

from resight.extraction.models.towers import NORM_EPSILON
from resight.vision.arrays import Floats
from resight.vision.compiled import kernel
from resight.vision.simd import (
    LANES,
    Vector,
    aligned,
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

RUN = 32  # values that are worked on at once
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
def normalised(tokens: Floats, norm: Floats) -> Floats:
    """Layer normalisation, with (2, width) gains and biases."""
    out, width = aligned(tokens.shape), tokens.shape[1]
    for token in range(len(tokens)):
        sums = squares = full(RUN, np.float32(0))
        for start in range(0, width, RUN):
            run = load(tokens, (token, start), RUN)
            sums += run
            squares += run * run
        mean = sum_of(sums) / width
        scale = 1 / np.sqrt(max(sum_of(squares) / width - mean * mean, 0) + NORM_EPSILON)
        for start in range(0, width, RUN):
            standard = (load(tokens, (token, start), RUN) - mean) * scale
            store(out, (token, start), standard * load(norm, (0, start), RUN) + load(norm, (1, start), RUN))
    return out


@kernel
def gelu(tokens: Floats) -> Floats:
    """In place."""
    for token in range(len(tokens)):
        for start in range(0, tokens.shape[1], RUN):
            run = load(tokens, (token, start), RUN)
            shortfall = _polynomial(minimum(abs(run), GELU_REACH), BELOW_RELU)
            store(tokens, (token, start), maximum(run, 0) - shortfall)
    return tokens


@kernel
def exponentiate(scores: Floats, count: int, totals: Floats) -> None:
    """In place, a softmax in base 2 of the first `count` columns, yet to be divided by each row's total."""
    for token in range(len(scores)):
        for column in range(count, scores.shape[1]):
            scores[token, column] = -np.inf
        top = full(LANES, np.float32(-np.inf))
        for start in range(0, count, LANES):
            top = maximum(top, load(scores, (token, start), LANES))
        highest, total = greatest(top), full(LANES, np.float32(0))
        for start in range(0, count, LANES):
            exponent = maximum(load(scores, (token, start), LANES) - highest, -60)
            whole = rint(exponent)
            power = view((astype(whole, np.int32) + 127) * 2**23, np.float32)
            power *= _polynomial(exponent - whole, POWER_OF_TWO)
            store(scores, (token, start), power)
            total += power
        totals[token] = sum_of(total)


@kernel
def _polynomial(x: Vector, coefficients: tuple[np.float32, ...]) -> Vector:
    value = x * coefficients[0] + coefficients[1]
    for n in range(2, len(coefficients)):
        value = value * x + coefficients[n]
    return value
