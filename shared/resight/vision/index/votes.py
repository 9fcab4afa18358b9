"""From the index's matches to the pictures that they vote for."""

from typing import NamedTuple

import numpy as np

from resight.vision.arrays import Floats, Ints
from resight.vision.compiled import kernel
from resight.vision.index.labels import labelled
from resight.vision.index.lists import Matches
from resight.vision.verify.ransac import LEAST_WEIGHT, discount_bursts


class Votes(NamedTuple):
    """A picture stands twice if it matches both upright and mirrored."""

    slots: Ints  # (pictures,)
    mirrored: Ints  # (pictures,) 1 or 0
    totals: Floats  # (pictures,)
    pictures: Ints  # (matches,) the one that each votes for
    weights: Floats  # (matches,) They fall with distance, and with repeats in the one picture.
    votes: Floats  # (matches,) They also fall if the feature matches many pictures, as a watermark's do.


def count_votes(matches: Matches, kernel_width: float) -> Votes:
    """A match that is `kernel_width` bits away has a weight of 1 / e."""
    features, mirrored, distances, slots, _, keypoints = matches
    closeness = np.exp(-np.square(distances.astype(np.float32) / np.float32(kernel_width)))
    return Votes(*_count(features, slots.astype(np.int64) * 2 + mirrored, keypoints, closeness))


@kernel
def _count(
    features: Ints, sided_slots: Ints, keypoints: Ints, closeness: Floats
) -> tuple[Ints, Ints, Floats, Ints, Floats, Floats]:
    distinct, pictures = labelled(sided_slots)
    weights, totals = closeness.copy(), np.zeros(len(distinct), np.float32)
    if not len(distinct):
        return distinct, distinct, totals, pictures, weights, weights
    # In a large collection, most pictures have one match, which cannot be part of a burst.
    several = np.flatnonzero(np.bincount(pictures)[pictures] > 1)
    _, ours = labelled(pictures[several] << 32 | features[several])
    _, theirs = labelled(pictures[several] << 32 | keypoints[several])
    weights[several] = discount_bursts(closeness[several], ours, theirs)
    votes = (weights / np.sqrt(1 + np.bincount(features, weights))[features]).astype(np.float32)
    for n, picture in enumerate(pictures):
        totals[picture] += votes[n]
    return distinct // 2, distinct % 2, totals, pictures, weights, votes


@kernel
def grouped(votes: Votes, chosen: Ints) -> tuple[Ints, Ints]:
    """The chosen pictures' matches, by picture and then heaviest first, and the (k, 2) bounds of each's."""
    places = np.full(len(votes.slots), -1, np.int32)
    places[chosen] = np.arange(len(chosen))
    matches = np.flatnonzero(places[votes.pictures] >= 0)
    least = np.zeros(len(votes.slots), np.float32)  # Every picture keeps its heaviest match.
    for n in matches:
        least[votes.pictures[n]] = min(LEAST_WEIGHT, max(least[votes.pictures[n]], votes.weights[n]))
    matches = matches[votes.weights[matches] >= least[votes.pictures[matches]]]
    groups = places[votes.pictures[matches]]
    bounds, sizes = np.empty((len(chosen), 2), np.int64), np.bincount(groups)
    bounds[:, 1] = np.cumsum(sizes)
    bounds[:, 0] = bounds[:, 1] - sizes
    return matches[np.argsort(2.0 * groups - votes.weights[matches], kind="mergesort")], bounds
