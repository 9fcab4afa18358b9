"""What `similar` and `sketch` know of a picture, a drawing or some words."""

import numpy as np

from resight.contract.collections import CollectionSettings, Model
from resight.contract.errors import ResightError
from resight.extraction.models.catalogue import SOURCES
from resight.extraction.models.inference import Embedded, embed_picture, embed_text
from resight.vision import edges
from resight.vision.arrays import Bytes, Descriptors
from resight.vision.drawing import strokes
from resight.vision.palette import palette
from resight.vision.picture import Picture, resized
from resight.vision.topology import corner_textures
from resight.vision.vectors import unit

EDGE_SIDE = 192  # pixels at which a photo's edges are found: larger adds texture that nobody draws


def describe_embedding(picture: Picture, settings: CollectionSettings) -> Descriptors:
    if settings.model == "none":
        return {"palette": palette(picture.pixels)}
    return {"embedding": unit(_embedded(settings.model, picture.pixels).whole)}


def describe_shape(picture: Picture, settings: CollectionSettings) -> Descriptors:
    return {"edges": np.packbits(edges.framed(edges.canny(resized(picture.grey, EDGE_SIDE))), axis=1)}


def describe_drawing(picture: Picture, settings: CollectionSettings, method: str) -> Descriptors:
    """An empty canvas has `drawn_edges` with no bit set, and nothing else."""
    return {"drawn_edges": np.packbits(edges.framed(strokes(picture.pixels)), axis=1)}


def describe_topology(picture: Picture, found: Descriptors) -> Descriptors:
    corners, textures = corner_textures(picture.grey, found["keypoints"][:, :2])
    return {"corners": corners, "textures": textures}


def describe_text(text: str, settings: CollectionSettings) -> Descriptors:
    if settings.model != "siglip2-base":
        raise ResightError(
            "invalid_request",
            f"A collection with model={settings.model} cannot search by words. "
            "Rebuild it, or create another, with model=siglip2-base.",
        )
    return {"text": unit(embed_text(settings.model, text))}


def _embedded(model: Model, pixels: Bytes) -> Embedded:
    return embed_picture(model, pixels, SOURCES[model].grid(*pixels.shape[:2]))
