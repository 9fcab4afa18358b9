"""What one embedding says of a collection: which pictures look like it, and how common that look is."""

from itertools import islice

import numpy as np

from resight.contract.models import MODELS, Model
from resight.ranking.interface import Gallery
from resight.ranking.nearest import nearest
from resight.vision.arrays import Floats
from resight.vision.vectors import dots

CROWD = 8  # The likeness of the eighth nearest picture says how common a look is.
NEAREST = 64  # look-alikes that are proposed at most


def likeness(cosines: Floats, model: Model) -> Floats:
    """Cosines of a model's embeddings, on a scale that all models share: 0 for unrelated photos."""
    unrelated = MODELS[model].unrelated_cosine
    return np.asarray((cosines - unrelated) / (1 - unrelated), np.float32)


class Looks:
    def __init__(self, embedding: Floats, gallery: Gallery) -> None:
        self._embedding, self._rows, self._model = (
            embedding,
            gallery.rows("embedding"),
            gallery.settings.model,
        )
        slots, cosines = nearest(gallery, embedding, NEAREST)
        self._nearest = dict(zip(slots.tolist(), likeness(cosines, self._model).tolist(), strict=True))

    def of(self, slot: int) -> float:
        return float(likeness(dots(self._rows[slot : slot + 1], self._embedding), self._model)[0])

    def nearest(self, least: float) -> list[int]:
        """The allowed slots with at least this likeness, nearest first."""
        return [slot for slot, alike in self._nearest.items() if alike >= least]

    def context(self, slot: int) -> dict[str, float]:
        """For the verdict. A dinosaur that resembles every stored dinosaur matches none of them."""
        own = self.of(slot)
        if len(self._nearest) < CROWD:
            return {"likeness": own}
        return {"likeness": own, "crowd": self.crowd, "lead over the crowd": own - self.crowd}

    @property
    def crowd(self) -> float:
        """0 in a tiny collection."""
        return next(islice(self._nearest.values(), CROWD - 1, None), 0)
