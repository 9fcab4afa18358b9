"""From a score for every slot to hits, in an order that is the same on every page."""

import numpy as np

from resight.ranking.interface import Gallery, Query, Ranked, Ranking
from resight.vision.arrays import Bools, Floats, Ints

LEAST_SCORE = 1e-3  # of a leader: at zero, the rest would lose their order


def best(scores: Floats, allowed: Bools, count: int) -> Ints:
    """The allowed slots with the `count` highest scores, best first. Ties go to the lower slot."""
    slots = np.flatnonzero(allowed)
    if count < len(slots):
        theirs = scores[slots]
        slots = slots[theirs >= np.partition(theirs, -count)[-count]]
    return slots[np.argsort(-scores[slots], kind="stable")[:count]]


def rescored(rough: Floats, leaders: list[int], close: Floats) -> Floats:
    """The best slots by `rough` get their `close` scores, and the rest shrink until they lie below those."""
    close = close.clip(LEAST_SCORE)
    scores = np.asarray(rough * (close.min() / max(rough[leaders].min(), close.min())), np.float32)
    scores[leaders] = close
    return scores


def ranking(scores: Floats, query: Query, gallery: Gallery) -> Ranking:
    """Scores beyond 0 to 1 still decide the order, and are reported as those bounds."""
    slots = best(scores, gallery.allowed, query.wanted)
    return Ranking(list(map(Ranked, slots.tolist(), scores[slots].clip(0, 1).tolist())))
