"""From a score for every slot to hits, in an order that is the same on every page."""

from collections.abc import Iterator

import numpy as np

from resight.ranking.interface import Ranked
from resight.vision.arrays import Bools, Floats, Ints

LEAST_SCORE = 1e-3  # for a rescored leader. At zero, the slots below it would all tie.
FIRST_BATCH = 64  # slots that are sorted at first. Each further batch is eight times as large.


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


def descending(scores: Floats, allowed: Bools) -> Iterator[Ranked]:
    """Every allowed slot, best first. Scores beyond 0 to 1 decide the order, and are then clipped."""
    done, count = 0, FIRST_BATCH
    while len(slots := best(scores, allowed, count)[done:]):
        yield from map(Ranked, slots.tolist(), scores[slots].clip(0, 1).tolist(), strict=True)
        done, count = count, count * 8
