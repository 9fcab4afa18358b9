"""The papers' own scores. They rank whatever shares a feature with the query, and verify nothing."""

import numpy as np

from resight.ranking.interface import Gallery, Query, Ranked, Ranking
from resight.ranking.match.shortlist import NO_DETAIL, Effort, matches_of, reader, strongest
from resight.vision.arrays import Floats, Ints
from resight.vision.index.lists import Probes
from resight.vision.index.vocabulary import root_sift, shipped
from resight.vision.verify.subject import Subject

# A plain count has no weights to quieten distant codes, so it wants a low threshold.
PLAIN_COUNT = Effort(features=1200, probes=3, rounds=2, threshold=0.094, budget=250_000)


def cross_index(query: Query, gallery: Gallery) -> Ranking:
    """Liu et al.'s number of matches, as a share of the query's features."""
    view = Subject(query.descriptors).view
    if not (count := len(view.features.frames)):
        return Ranking([], NO_DETAIL)
    matches = matches_of([strongest(view, PLAIN_COUNT)], gallery, PLAIN_COUNT)
    slots, counts = np.unique(matches.slots, return_counts=True)
    return _ranking(slots, (counts / count).astype(np.float32), gallery)


def bag_of_words(query: Query, gallery: Gallery) -> Ranking:
    """The cosine of tf-idf histograms of visual words.

    Rarities change as a collection grows, so an image's length is estimated from its number of features.
    """
    if len(query.descriptors["sift"]) == 0:
        return Ranking([], NO_DETAIL)
    words, counts = np.unique(shipped().words(root_sift(query.descriptors["sift"]), 1), return_counts=True)
    rarities = np.log1p(gallery.images / np.maximum(gallery.list_sizes("visual", words), 1))
    no_codes = np.empty((1, len(words), 0), np.uint8)  # so that every entry matches
    found = reader(gallery, PLAIN_COUNT).scan("visual", Probes.each(words), no_codes, 0)
    slots, slot_of = np.unique(found.slots, return_inverse=True)
    products = np.bincount(slot_of, (counts * rarities**2)[found.features])
    lengths = np.sqrt(_features(slots, gallery) * np.mean(rarities**2)) * np.linalg.norm(counts * rarities)
    return _ranking(slots, (products / lengths).astype(np.float32), gallery)


def _features(slots: Ints, gallery: Gallery) -> Ints:
    return gallery.rows("features")[slots].view("<u2").ravel()


def _ranking(slots: Ints, scores: Floats, gallery: Gallery) -> Ranking:
    """Ties go to the image with fewer features."""
    order = np.lexsort((_features(slots, gallery), -scores))
    return Ranking(map(Ranked, slots[order].tolist(), scores[order].clip(0, 1).tolist(), strict=True))
