"""What a picture looks like as a whole."""

import numpy as np

from resight.contract.collections import CollectionSettings
from resight.extraction.models.catalogue import SOURCES
from resight.extraction.models.inference import embed_picture
from resight.vision.arrays import Descriptors
from resight.vision.picture import Picture


def describe_embedding(picture: Picture, settings: CollectionSettings) -> Descriptors:
    if settings.model == "none":
        return {}
    grid = SOURCES[settings.model].grid
    whole = embed_picture(settings.model, picture.pixels, (grid, grid)).whole
    return {"embedding": whole / np.linalg.norm(whole)}
