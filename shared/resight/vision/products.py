"""The product of small matrices, for use inside kernels, which could reach BLAS only through SciPy."""

import numpy as np

from resight.vision.arrays import Floats
from resight.vision.compiled import kernel
from resight.vision.simd import HAS_WIDE_REGISTERS, LANES, full, load, store

TILE = 64
SPAN = TILE if HAS_WIDE_REGISTERS else LANES  # columns whose sums stay in registers, four rows at a time


@kernel
def multiply(left: Floats, right: Floats, out: Floats) -> None:
    """`left @ right`. The columns of `right` and `out` come in whole tiles."""
    last = len(left) - 1
    for column in range(0, right.shape[1], SPAN):
        for a in range(0, len(left), 4):
            b, c, d = min(a + 1, last), min(a + 2, last), min(a + 3, last)
            sum_a = sum_b = sum_c = sum_d = full(SPAN, np.float32(0))
            for n in range(len(right)):
                row = load(right, (n, column), SPAN)
                sum_a += row * left[np.uint64(a), n]
                sum_b += row * left[np.uint64(b), n]
                sum_c += row * left[np.uint64(c), n]
                sum_d += row * left[np.uint64(d), n]
            store(out, (a, column), sum_a)
            store(out, (b, column), sum_b)
            store(out, (c, column), sum_c)
            store(out, (d, column), sum_d)
