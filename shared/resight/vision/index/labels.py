"""Grouping by key in linear time. `numpy.unique` sorts, which would be most of a large search's time."""

import numpy as np

from resight.vision.arrays import Ints
from resight.vision.compiled import kernel

GOLDEN = np.uint64(0x9E3779B97F4A7C15)  # Fibonacci hashing


@kernel
def labelled(keys: Ints) -> tuple[Ints, Ints]:
    """The distinct keys in order of first appearance, and each key's place among them."""
    bits = int(np.log2(len(keys) + 1)) + 2
    table, shift = np.full(1 << bits, -1, np.int32), np.uint64(64 - bits)
    distinct, labels, count = np.empty_like(keys), np.empty(len(keys), np.int64), 0
    for n, key in enumerate(keys):
        at = np.int64(np.uint64(key) * GOLDEN >> shift)
        while table[at] >= 0 and distinct[table[at]] != key:
            at = (at + 1) & (len(table) - 1)
        if table[at] < 0:
            table[at], distinct[count] = count, key
            count += 1
        labels[n] = table[at]
    return distinct[:count], labels
