"""The visual vocabulary: a product of two codebooks, blind to mirroring.

A descriptor is the sum of an even part, which a mirror leaves alone, and an odd part, which it negates. One
codebook quantizes the even part, the other the odd part up to its sign. So a feature and its mirror image
have the same word, and a search for mirrored copies reads no more lists.
"""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors.numpy import load_file

from resight.threads import side_by_side
from resight.vision.arrays import Bytes, Floats, Ints
from resight.vision.compiled import kernel, reordering_kernel
from resight.vision.index.nearest import nearest

SHIPPED = Path(__file__).parents[1] / "data" / "vocabulary.safetensors"
CENTRES = 1024  # in each codebook


class Vocabulary(NamedTuple):
    mean: Floats  # (128,) of RootSIFT
    whitening: Floats  # (128, 128)
    even_axes: Floats  # (128, d)
    odd_axes: Floats  # (128, d)
    even_centres: Floats  # (CENTRES, d)
    odd_centres: Floats  # (CENTRES, d), each standing for its negative too

    def whiten(self, roots: Floats) -> Floats:
        """(n, 128) RootSIFT as unit vectors whose dimensions vary about equally and independently."""
        return _to_units((roots - self.mean) @ self.whitening)

    def words(self, roots: Floats, probes: int) -> Ints:
        """(n, probes) the nearest words to (n, 128) RootSIFT, nearest first."""
        centred = roots - self.mean
        even, odd = side_by_side(
            lambda: nearest(centred @ self.even_axes, self.even_centres, probes, either_sign=False),
            lambda: nearest(centred @ self.odd_axes, self.odd_centres, probes, either_sign=True),
        )
        return _nearest_pairs(*even, *odd)


@cache
def shipped() -> Vocabulary:
    return Vocabulary(**{name: array.astype(np.float32) for name, array in load_file(SHIPPED).items()})


@reordering_kernel
def root_sift(descriptors: Bytes) -> Floats:
    """(n, 128) unit vectors whose Euclidean distance is the descriptors' Hellinger distance."""
    roots = np.empty(descriptors.shape, np.float32)
    for n in range(len(roots)):
        total = np.float32(0)
        for i in range(roots.shape[1]):
            total += np.float32(descriptors[n, i])
        share = np.float32(1) / max(total, np.float32(1))
        for i in range(roots.shape[1]):
            roots[n, i] = np.sqrt(np.float32(descriptors[n, i]) * share)
    return roots


@kernel
def _nearest_pairs(even: Ints, even_closeness: Floats, odd: Ints, odd_closeness: Floats) -> Ints:
    """The best words that the two sorted lists of each point make, best first."""
    words, probes = np.empty(even.shape, np.int32), even.shape[1]
    partners = np.empty(probes, np.uint32)  # for each even centre, its best odd one that is not yet taken
    for n in range(len(words)):
        partners[:] = 0
        for probe in range(probes):
            best, chosen = np.float32(-np.inf), 0
            for rank in range(probe + 1):
                closeness = even_closeness[n, rank] + odd_closeness[n, partners[rank]]
                best, chosen = max(best, closeness), rank if closeness > best else chosen
            words[n, probe] = even[n, chosen] * CENTRES + odd[n, partners[chosen]]
            partners[chosen] += 1
    return words


@reordering_kernel
def _to_units(vectors: Floats) -> Floats:
    """In place."""
    for n in range(len(vectors)):
        square = np.float32(1e-24)
        for i in range(vectors.shape[1]):
            square += vectors[n, i] * vectors[n, i]
        scale = np.float32(1) / np.sqrt(square)
        for i in range(vectors.shape[1]):
            vectors[n, i] *= scale
    return vectors
