"""Candidates from the inverted index alone, before any stored image is fetched."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from resight.ranking.interface import Gallery
from resight.ranking.order import best
from resight.threads import side_by_side
from resight.vision.arrays import Bytes, Ints
from resight.vision.index.cross_index import code_word_matches, look_up
from resight.vision.index.lists import ListReader, Matches
from resight.vision.index.postings import binary_codes, code_bytes, code_words, unpack_keypoints
from resight.vision.index.vocabulary import root_sift, shipped
from resight.vision.index.votes import Votes, count_votes, grouped
from resight.vision.verify.ransac import ransac
from resight.vision.verify.subject import View


class Effort(NamedTuple):
    """How hard to look. More of each finds fainter matches and takes longer."""

    features: int  # of the query, strongest first
    probes: int  # visual words a feature
    rounds: int  # of following code words
    threshold: float  # the Hamming distance of a match, as a share of the bits that are compared
    budget: int  # entries of a table that are read at most, which bounds the time in a large collection
    batch: int = 100  # candidates, by votes, that are aligned and ordered at once


GLANCE = Effort(features=128, probes=2, rounds=1, threshold=0.25, budget=100_000, batch=10)
THOROUGH = Effort(features=1200, probes=8, rounds=0, threshold=0.27, budget=600_000)
# For a hit's other copies, and for each of a query's further views.
QUICK = Effort(features=4000, probes=2, rounds=0, threshold=0.25, budget=150_000)
LEAST_CODE_WORDS = 2  # that a picture must share: one is chance in a large collection
KERNEL_WIDTH = 0.75  # of the threshold: a match this far away has a weight of 1 / e
# Chance matches multiply with the pictures and drown faint ones. So past this many pictures the threshold
# falls, by a tenth for each factor of ten.
SMALL, TIGHTENING = 10_000, -0.045
CROWDED = 1.5  # the median support of a batch that makes the next one worth aligning
PLAIN = 3  # the support from which the index knows whether a candidate is mirrored
HYPOTHESES = 8  # matches of a candidate that RANSAC starts from

NO_DETAIL = "The picture has too little detail to match. Send a larger or sharper one."


class Candidate(NamedTuple):
    slot: int
    support: float  # the weight of the matches that agree on one map
    is_upright: bool = False  # plainly, so that the query's mirror image need not be aligned with it


def reader(gallery: Gallery, effort: Effort) -> ListReader:
    return ListReader(gallery.list_sizes, gallery.read, gallery.allowed, effort.budget)


def matches_of(sides: Sequence[View], gallery: Gallery, effort: Effort) -> Matches:
    """The postings that match a view's features, and its mirror image's if given."""
    codes, words = side_by_side(
        lambda: _codes(sides, gallery),
        lambda: shipped().words(root_sift(sides[0].features.descriptors), effort.probes),
    )
    return look_up(codes, words, reader(gallery, effort), round(_threshold(gallery, effort)), effort.rounds)


def strongest(view: View, effort: Effort) -> View:
    """The view itself if it has no more features, so that verification shares their whitening."""
    is_whole = len(view.features.frames) <= effort.features
    return view if is_whole else View(view.features.strongest(effort.features))


def by_code_words(view: View, gallery: Gallery) -> Iterator[Candidate]:
    """Images that share several code words with the view, or with its mirror image. Most first.

    A code word is 32 bits that must be equal, so its list is short in any collection, and only a close
    copy shares many. The budget of `by_visual_words` cannot hide such a copy.
    """
    view = strongest(view, GLANCE)
    shared = code_word_matches(code_words(_codes([view, view.mirror], gallery)), reader(gallery, GLANCE))
    slots, counts = np.unique(shared.slots, return_counts=True)
    for n in np.argsort(-counts, kind="stable")[: np.count_nonzero(counts >= LEAST_CODE_WORDS)].tolist():
        yield Candidate(int(slots[n]), float(counts[n]))


def by_visual_words(view: View, gallery: Gallery, effort: Effort) -> Iterator[Candidate]:
    """Images with many weighted votes, those whose votes agree geometrically first."""
    view = strongest(view, effort)
    matches, votes = _vote([view, view.mirror], gallery, effort)
    ours = np.stack([view.features.frames, view.mirror.features.frames])
    waiting = np.ones(len(votes.slots), np.bool_)
    while len(batch := best(votes.totals, waiting, effort.batch)):
        waiting[batch] = False
        kept, groups = grouped(votes, batch)
        here = ours[matches.mirrored[kept], matches.features[kept]]
        there = unpack_keypoints(matches.tails[kept])
        supports, _, inliers = ransac(here, there, votes.weights[kept], groups, HYPOTHESES)
        order = np.argsort(-np.add.reduceat(votes.votes[kept] * inliers, groups[:, 0]), kind="stable")
        columns = votes.slots[batch], supports, (supports >= PLAIN) & (votes.mirrored[batch] == 0)
        yield from map(Candidate, *(column[order].tolist() for column in columns), strict=True)
        if np.median(supports) < CROWDED:
            return


def word_shortlist(view: View, gallery: Gallery, count: int) -> Ints:
    """Slots of up to `count` images that share local features with the view, most votes first."""
    _, votes = _vote([strongest(view, THOROUGH)], gallery, THOROUGH)
    return votes.slots[np.argsort(-votes.totals, kind="stable")[:count]]


def _vote(sides: Sequence[View], gallery: Gallery, effort: Effort) -> tuple[Matches, Votes]:
    matches = matches_of(sides, gallery, effort)
    return matches, count_votes(matches, KERNEL_WIDTH * _threshold(gallery, effort))


def _threshold(gallery: Gallery, effort: Effort) -> float:
    bits = effort.threshold * 8 * code_bytes(gallery.settings)
    return bits * math.pow(max(gallery.images / SMALL, 1), TIGHTENING)


def _codes(sides: Sequence[View], gallery: Gallery) -> Bytes:
    """(sides, n, bytes)"""
    settings = gallery.settings
    vectors = (
        side.whitened.vectors if settings.whiten else root_sift(side.features.descriptors) for side in sides
    )
    return np.stack([binary_codes(side, settings) for side in vectors])
