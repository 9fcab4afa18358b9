"""Cross-indexed look-up, after Liu et al.

A query feature is looked up under its visual words and its code word, and keeps the postings whose codes lie
within a Hamming threshold of its own. Those matches' code words lead to visual words not read yet, and so on.
"""

from copy import replace

import numpy as np

from resight.vision.arrays import Bytes, Ints
from resight.vision.index.lists import ListReader, Matches, Probes
from resight.vision.index.postings import CHECK_MASK, WORD_BITS, code_keys, code_words, pack_links

# The chance that a probe finds its feature again falls with the feature's rank and with the word's, about so.
FEATURE_RANK_OFFSET, FEATURE_RANK_POWER = 30, -0.7
WORD_RANK_POWER = -1.4
LINKED_CHANCE = 0.3  # for a word that a shared code word has led to, on the same scale


def look_up(codes: Bytes, words: Ints, reader: ListReader, threshold: int, rounds: int) -> Matches:
    """The matches of n features, with (sides, n, bytes) codes, upright then mirrored, and (n, probes) words.

    With no `rounds` only visual words are used. The first round adds the features' own code words, and each
    further one follows those of the last round's matches.
    """
    count, each = words.shape
    chances = np.outer(
        (np.arange(count) + FEATURE_RANK_OFFSET) ** FEATURE_RANK_POWER,
        np.arange(1, each + 1) ** WORD_RANK_POWER,
    )
    probes = Probes(np.arange(count).repeat(each), words.ravel(), chances.ravel())
    if rounds:
        # The code table gets a budget of its own, or in a large collection it would starve the visual words.
        shared = code_word_matches(code_words(codes), replace(reader))
        probes = _joined(_linked(shared.features, shared.heads), probes)
    probed, found = probes, [reader.scan("visual", probes, codes, threshold)]
    for _ in range(rounds - 1):
        shared = code_word_matches(found[-1].heads[None], reader)
        known = len(probed.lists)
        probed = _joined(probed, _linked(found[-1].features[shared.features], shared.heads))
        found.append(reader.scan("visual", probed.at(slice(known, None)), codes, threshold))
    return Matches(*map(np.concatenate, zip(*found, strict=True))) if rounds > 1 else found[0]


def code_word_matches(words: Ints, reader: ListReader) -> Matches:
    """The postings that share one of (sides, n) code words. Their `heads` are links to their visual words."""
    lists, checks = code_keys(words.ravel())
    probes, links = Probes.each(lists), pack_links(checks, np.zeros_like(checks))
    found = reader.scan("code", probes, links[None], 0, CHECK_MASK)
    mirrored, features = np.divmod(found.features, max(words.shape[1], 1))
    return found._replace(features=features, mirrored=mirrored)


def _linked(features: Ints, links: Ints) -> Probes:
    words = (links % (1 << WORD_BITS)).astype(np.int32)
    return Probes(features.astype(np.int64), words, np.full(len(words), LINKED_CHANCE))


def _joined(first: Probes, second: Probes) -> Probes:
    """In order, without repeats."""
    both = Probes._make(map(np.concatenate, zip(first, second, strict=True)))
    return both.at(np.sort(np.unique(both.features << WORD_BITS | both.lists, return_index=True)[1]))
