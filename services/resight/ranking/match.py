"""Verified matches: the index and the embedding propose, and each pair's own evidence decides."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice

import numpy as np

from resight.contract.collections import CollectionSettings
from resight.contract.results import Comparison
from resight.ranking.baselines import bag_of_words, cross_index
from resight.ranking.interface import Gallery, Query, Ranked, Ranking, Undecided
from resight.ranking.order import best
from resight.ranking.pairs import Pair, least_cosine, paired
from resight.ranking.shortlist import GLANCE, NO_DETAIL, THOROUGH, Candidate, candidates
from resight.vision.arrays import Descriptors
from resight.vision.vectors import dots
from resight.vision.verification import Subject

__all__ = ["bag_of_words", "compare", "copies_of", "cross_index", "verified"]

# Hits are verified and sorted in blocks, so that a page is the same however many are asked for.
BLOCK = 20
PATIENCE = 4  # candidates in a row that may fail before the rest are given up
FAINT_SUPPORT = 0.6  # in the index, that makes a candidate worth fetching while nothing has matched
CLEAR_SUPPORT = 1.8  # and once something has


def verified(query: Query, gallery: Gallery) -> Ranking | Undecided:
    ours = Subject(query.descriptors)
    if len(ours.features.frames) == 0:
        return Ranking([], NO_DETAIL)
    has_model = gallery.settings.model != "none"
    has_embedding = has_model and "embedding" in query.descriptors
    seen: dict[int, Pair] = {}
    hits = _matching(ours, candidates(query.descriptors, gallery, THOROUGH), gallery, seen)
    if has_embedding:
        hits = chain(hits, _matching(ours, _look_alikes(query.descriptors, gallery), gallery, seen))

    ranked: list[Ranked] = []
    while len(ranked) < query.wanted and (block := list(islice(hits, BLOCK))):
        ceiling = ranked[-1].score if ranked else 1
        block.sort(key=lambda slot: -seen[slot].score)
        ranked += [Ranked(slot, min(seen[slot].score, ceiling), seen[slot].match) for slot in block]
    if has_model and not has_embedding and len(ranked) < BLOCK and not _settled(seen.values()):
        return Undecided("embedding")
    return Ranking(ranked[: query.wanted])


def compare(query: Descriptors, other: Descriptors, settings: CollectionSettings) -> Comparison:
    pair = paired(Subject(query), Subject(other), settings.model, None)
    return Comparison(score=pair.score, match=pair.match, points=pair.points)


def copies_of(descriptors: Descriptors, gallery: Gallery) -> list[Ranked]:
    """The images that show all of this stored one and nothing else."""
    ours, seen = Subject(descriptors), dict[int, Pair]()
    alike = (found for found in candidates(descriptors, gallery, GLANCE) if found.support >= CLEAR_SUPPORT)
    slots = _matching(ours, alike, gallery, seen)
    return [Ranked(slot, seen[slot].score, seen[slot].match) for slot in slots if seen[slot].is_duplicate]


def _matching(
    ours: Subject, proposed: Iterable[Candidate], gallery: Gallery, seen: dict[int, Pair]
) -> Iterator[int]:
    """The slots that match, for as long as they keep coming. Every pair that is examined goes into `seen`."""
    misses, least = 0, FAINT_SUPPORT
    for slot, mirrored, support in proposed:
        if slot in seen or support < least or (stored := gallery.stored([slot])[0]) is None:
            continue
        seen[slot] = paired(ours, Subject(stored), gallery.settings.model, mirrored)
        if seen[slot].match:
            misses, least = 0, CLEAR_SUPPORT
            yield slot
        elif (misses := misses + 1) == PATIENCE:
            return


def _look_alikes(descriptors: Descriptors, gallery: Gallery) -> Iterator[Candidate]:
    cosines = dots(gallery.rows("embedding"), descriptors["embedding"])
    alike = gallery.allowed & (cosines >= least_cosine(gallery.settings.model))
    for slot in best(cosines, alike, len(cosines)).tolist():
        yield Candidate(slot, None, np.inf)


def _settled(pairs: Iterable[Pair]) -> bool:
    """Whether the picture itself was found, and the embedding could turn no near miss."""
    pairs = list(pairs)
    return any(pair.is_whole for pair in pairs) and not any(pair.verdict.doubtful for pair in pairs)
