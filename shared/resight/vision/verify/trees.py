"""Gradient-boosted trees, stored as plain arrays."""

from typing import NamedTuple

import numpy as np

from resight.vision.arrays import Bools, Floats, Ints
from resight.vision.compiled import kernel


class Trees(NamedTuple):
    """All trees' nodes, end to end. A tree's root is listed in `roots`, and a leaf's `input` is -1."""

    roots: Ints
    input: Ints  # the entry of the vector that a node tests
    value: Floats  # the threshold up to which a node goes left, or a leaf's share of the log odds
    missing_goes_left: Bools
    children: Ints  # (nodes, 2)

    def log_odds(self, vector: Floats) -> float:
        """An entry that was not measured is NaN."""
        return _sum_of_leaves(vector, *self)


@kernel
def _sum_of_leaves(
    vector: Floats, roots: Ints, inputs: Ints, values: Floats, missing_goes_left: Bools, children: Ints
) -> float:
    total = 0.0
    for node in roots:
        while inputs[node] >= 0:
            entry = vector[inputs[node]]
            goes_left = missing_goes_left[node] if np.isnan(entry) else entry <= values[node]
            node = children[node, 0 if goes_left else 1]
        total += values[node]
    return total
