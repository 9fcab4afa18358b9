"""Pictures of the same kind of thing as a picture, or as some words."""

import numpy as np

from resight.ranking.interface import Gallery, Query, Ranking
from resight.ranking.order import ranking
from resight.ranking.shortlist import word_shortlist
from resight.vision.arrays import Descriptors
from resight.vision.topology import Corners, agreement, corners
from resight.vision.vectors import dots

SHORTLIST = 60  # images that `topology` reads: more find look-alikes that share fewer words
EVEN_MATCHES = 20  # this many matches score halfway


def by_embedding(query: Query, gallery: Gallery) -> Ranking:
    look = "palette" if gallery.settings.model == "none" else "embedding"
    return ranking(dots(gallery.rows(look), query.descriptors[look]), query, gallery)


def by_text(query: Query, gallery: Gallery) -> Ranking:
    return ranking(dots(gallery.rows("embedding"), query.descriptors["text"]), query, gallery)


def by_topology(query: Query, gallery: Gallery) -> Ranking:
    """Candidates by their order sequence score above a half, and the rest of the shortlist below."""
    ours = _corners(query.descriptors)
    if not len(ours.points):
        return Ranking([], "The picture has no corners to compare. Send one with more detail.")
    slots = word_shortlist(query, gallery, SHORTLIST).tolist()
    scores = np.zeros(len(gallery.allowed), np.float32)
    for place, (slot, stored) in enumerate(zip(slots, gallery.stored(slots), strict=True)):
        if stored is not None:
            matches, ordered = agreement(ours, _corners(stored))
            strength = matches + 1 - place / SHORTLIST
            scores[slot] = (ordered + strength / (strength + EVEN_MATCHES)) / 2
    return ranking(scores, query, gallery)


def _corners(descriptors: Descriptors) -> Corners:
    kept = descriptors["corners"]
    return corners(descriptors["keypoints"][kept, :2], descriptors["sift"][kept], descriptors["textures"])
