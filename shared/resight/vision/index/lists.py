"""Reading the index's lists within a budget, and scanning their entries where they lie.

An entry is a picture's slot in its shard, in 3 big-endian bytes, and then a body. See `postings.py`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from resight.vision.arrays import Bools, Bytes, Floats, Ints
from resight.vision.compiled import kernel
from resight.vision.index.labels import labelled
from resight.vision.index.tables import SLOT_BYTES, Table
from resight.vision.simd import bit_count

WORD = 8  # bytes that are compared at once
ALL_BITS = (1 << 64) - 1


class Postings(NamedTuple):
    """Some lists as the shards hold them, with the entries of deleted pictures and with padding."""

    pieces: list[bytes]  # the first list of each shard, then the second of each, and so on
    shards: int
    width: int  # of an entry


class Probes(NamedTuple):
    """Pairs of a query's feature and a list to look for it in."""

    features: Ints
    lists: Ints
    chances: Floats  # of finding it there, on any scale

    @classmethod
    def each(cls, lists: Ints) -> Self:
        return cls(np.arange(len(lists)), lists, np.ones(len(lists), np.float32))

    def at(self, chosen: Ints | slice) -> Probes:
        return Probes(self.features[chosen], self.lists[chosen], self.chances[chosen])


class Matches(NamedTuple):
    """Pairs of a query's feature and a posting."""

    features: Ints
    mirrored: Ints  # 1 where it is the feature's mirror image that matches
    distances: Ints
    slots: Ints
    heads: Ints  # the first 32 bits of the posting's body: a code word, or a link
    tails: Ints  # and the last 32: a keypoint


@dataclass
class ListReader:
    """Reads lists until a budget of entries is spent, those with the best chance for their length first."""

    sizes: Callable[[Table, Ints], Ints]
    read: Callable[[Table, Ints], Postings]
    allowed: Bools  # (slots,) the pictures whose entries count
    budget: int

    def scan(
        self, table: Table, probes: Probes, codes: Bytes, threshold: int, mask: int = ALL_BITS
    ) -> Matches:
        """The entries whose bodies begin within `threshold` bits of a feature's (sides, n, bytes) codes.

        Of each 64 bits, only those in `mask` count.
        """
        chosen = self._afford(self.sizes(table, probes.lists), probes.chances)
        if not len(chosen):
            return Matches(*np.empty((len(Matches._fields), 0), np.uint32))
        lists, list_of = labelled(probes.lists[chosen].astype(np.int64))
        pieces, shards, width = self.read(table, lists)
        ends = np.fromiter(map(len, pieces), np.int64, len(pieces)).cumsum()
        entries = np.frombuffer(b"".join([*pieces, bytes(WORD)]), np.uint8)
        masks = _as_words(np.full(codes.shape[2], 255, np.uint8)) & np.uint64(mask)
        wanted = probes.features[chosen], list_of, _as_words(codes), masks, threshold
        return Matches(*_scan(entries, width, np.append(0, ends), shards, self.allowed, *wanted))

    def _afford(self, sizes: Ints, chances: Floats) -> Ints:
        chosen = np.flatnonzero(sizes)
        if sizes.sum() > self.budget:
            order = chosen[np.argsort(sizes[chosen] / chances[chosen], kind="stable")]
            chosen = np.sort(order[np.cumsum(sizes[order]) <= self.budget])
        self.budget -= int(sizes[chosen].sum())
        return chosen


def _as_words(codes: Bytes) -> Ints:
    """Filled up with zeros to whole words. There is at least one."""
    words = np.zeros((*codes.shape[:-1], max(-(-codes.shape[-1] // WORD), 1)), np.uint64)
    words.view(np.uint8)[..., : codes.shape[-1]] = codes
    return words


@kernel
def _scan(
    entries: Bytes,
    width: int,
    starts: Ints,
    shards: int,
    allowed: Bools,
    features: Ints,
    lists: Ints,
    codes: Ints,
    masks: Ints,
    threshold: int,
) -> Ints:
    """(6, m) the columns of `Matches`. Most entries fail on their code's first word, and cost only that."""
    sides, _, words = codes.shape
    longest = (starts[(lists + 1) * shards] - starts[lists * shards]).sum() // max(width, 1)
    found, count, mask = np.empty((6, sides * longest), np.uint32), 0, masks[0]
    for probe, feature in enumerate(features):
        upright, mirrored = codes[0, feature, 0], codes[sides - 1, feature, 0]
        for shard in range(shards):
            piece = lists[probe] * shards + shard
            for at in range(starts[piece], starts[piece + 1], max(width, 1)):
                first = _word_at(entries, at + SLOT_BYTES)
                nearer = min(bit_count((first ^ upright) & mask), bit_count((first ^ mirrored) & mask))
                if np.int64(nearer) > threshold:
                    continue
                slot = (np.int64(entries[at]) << 16 | entries[at + 1] << 8 | entries[at + 2]) * shards + shard
                if slot >= len(allowed) or not allowed[slot]:
                    continue
                for side in range(sides):
                    distance = np.int64(0)
                    for word in range(words):
                        theirs = _word_at(entries, at + SLOT_BYTES + WORD * word)
                        distance += np.int64(bit_count((theirs ^ codes[side, feature, word]) & masks[word]))
                    if distance <= threshold:
                        found[0, count], found[1, count], found[2, count] = feature, side, distance
                        found[3, count], found[4, count] = slot, first
                        found[5, count] = _word_at(entries, at + width - 4)
                        count += 1
    return found[:, :count].copy()


@kernel
def _word_at(data: Bytes, at: int) -> np.uint64:
    """Eight little-endian bytes from anywhere. This compiles to one load."""
    word = np.uint64(0)
    for byte in range(WORD):
        word |= np.uint64(data[np.uint64(at) + np.uint64(byte)]) << np.uint64(8 * byte)
    return word
