"""From a score for every slot to hits, in an order that is the same on every page."""

import numpy as np

from resight.ranking.interface import Gallery, Query, Ranked, Ranking
from resight.vision.arrays import Bools, Floats, Ints


def best(scores: Floats, allowed: Bools, count: int) -> Ints:
    """The allowed slots with the `count` highest scores, best first. Ties go to the lower slot."""
    slots = np.flatnonzero(allowed)
    if count < len(slots):
        theirs = scores[slots]
        slots = slots[theirs >= np.partition(theirs, -count)[-count]]
    return slots[np.argsort(-scores[slots], kind="stable")[:count]]


def ranking(scores: Floats, query: Query, gallery: Gallery) -> Ranking:
    """Scores beyond 0 to 1 still decide the order, and are reported as those bounds."""
    slots = best(scores, gallery.allowed, query.wanted)
    return Ranking(list(map(Ranked, slots.tolist(), scores[slots].clip(0, 1).tolist())))
