"""The signs of coded vectors. A fraction of their bytes, they tell which few are worth comparing in full."""

import numpy as np

from resight.vision.arrays import Bools, Bytes, Floats, Ints
from resight.vision.compiled import kernel
from resight.vision.simd import bit_count
from resight.vision.vectors import STEP_BYTES, decode, encode

WORDS = 4  # of 64 signs: more miss fewer neighbours, and take longer to scan
BLOCK = 4096  # vectors that are decoded at once
SAMPLE_STEP = 31  # Every so-manyth distance tells where to cut. It is prime, since shards interleave.
FAR = 255


class Signs:
    """Of the rows that searches have asked about. A row never changes, so each is signed once."""

    def __init__(self) -> None:
        self._columns = np.zeros((WORDS, 0), np.uint64)
        self._known = np.zeros(0, np.bool_)
        self._centre: Floats = np.zeros(0, np.float32)

    def nearby(self, codes: Bytes, allowed: Bools, query: Floats, count: int) -> Ints:
        """About `count` allowed rows of (n, width) `codes`, whose signs are most like the query's."""
        self._learn(codes, allowed)
        distances = _distances(self._columns, self._signed(encode(query[None]))[0], allowed)
        sample = np.sort(distances[::SAMPLE_STEP], kind="stable")
        return np.flatnonzero(distances <= min(sample[min(count // SAMPLE_STEP, len(sample) - 1)], FAR - 1))

    def _learn(self, codes: Bytes, allowed: Bools) -> None:
        if len(self._known) < len(allowed):
            more = len(allowed) * 5 // 4 - len(self._known)
            self._columns = np.pad(self._columns, ((0, 0), (0, more)))
            self._known = np.pad(self._known, (0, more))
        new = np.flatnonzero(allowed > self._known[: len(allowed)])
        if not len(self._centre):  # Some models' vectors lie far to one side, where signs would say little.
            self._centre = decode(codes[new[:: len(new) // BLOCK + 1]]).mean(axis=0)
        for start in range(0, len(new), BLOCK):
            some = new[start : start + BLOCK]
            self._columns[:, some], self._known[some] = self._signed(codes[some]).T, True

    def _signed(self, codes: Bytes) -> Ints:
        width = min(codes.shape[1] - STEP_BYTES, 64 * WORDS)
        signs = np.zeros((len(codes), 64 * WORDS), np.bool_)
        signs[:, :width] = (decode(codes) > self._centre)[:, :width]
        return np.packbits(signs, axis=1).view(np.uint64)


@kernel
def _distances(columns: Ints, query: Ints, allowed: Bools) -> Bytes:
    distances = np.empty(len(allowed), np.uint8)
    ours = query[0], query[1], query[2], query[3]
    for row in range(len(allowed)):
        distance = np.uint64(0)
        for word in range(WORDS):
            distance += bit_count(columns[word, row] ^ ours[word])
        distances[row] = min(distance, np.uint64(FAR - 1)) if allowed[row] else np.uint64(FAR)
    return distances
