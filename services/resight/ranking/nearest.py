"""The pictures whose embeddings are nearest to a query's, without reading every one in a large collection."""

import numpy as np

from resight.ranking.interface import Gallery
from resight.ranking.order import best
from resight.vision.arrays import Floats, Ints
from resight.vision.vectors import dots

EXACT_UP_TO = 30_000  # pictures, which take about a millisecond
COMPARED = 4000  # pictures that their signs pick from more: fewer miss more of the faint neighbours


def nearest(gallery: Gallery, embedding: Floats, count: int) -> tuple[Ints, Floats]:
    """Up to `count` allowed slots, nearest first, and their cosines."""
    rows, allowed = gallery.rows("embedding"), gallery.allowed
    if len(rows) <= EXACT_UP_TO:
        cosines = dots(rows, embedding)
        slots = best(cosines, allowed, count)
        return slots, cosines[slots]
    if np.count_nonzero(allowed) <= COMPARED:
        slots = np.flatnonzero(allowed)
    else:
        slots = gallery.signs.nearby(rows, allowed, embedding, max(COMPARED, 2 * count))
    cosines = dots(rows.take(slots, axis=0), embedding)
    chosen = best(cosines, np.ones(len(slots), np.bool_), count)
    return slots[chosen], cosines[chosen]
