"""What is extracted from a picture: everything for a stored one, and a method's parts for a query."""

from collections.abc import Callable, Sequence
from functools import partial, reduce
from operator import or_

import numpy as np

from resight.contract.collections import CollectionSettings
from resight.contract.methods import LatePart, Part
from resight.extraction.appearance import (
    describe_drawing,
    describe_embedding,
    describe_shape,
    describe_strokes,
    embedding_alone,
)
from resight.extraction.local import THUMBNAIL_SIDE, describe_local, has_sharp, sharp, thumbnail
from resight.extraction.pictures import reduced
from resight.jobs.queries import Late
from resight.threads import each_alongside, serially
from resight.vision.arrays import Descriptors
from resight.vision.duplicates.signature import SIGNATURE_ROW, signature
from resight.vision.image.picture import Picture


@serially()
def describe(picture: Picture, settings: CollectionSettings) -> Descriptors:
    """All that is kept of a stored picture."""
    small = reduced(picture, THUMBNAIL_SIDE)
    return (
        _frame(picture)
        | describe_local(picture, settings, query=False)
        | thumbnail(small, query=False)
        | ({} if picture.storyboard is None else {"storyboard": picture.storyboard})
        | {SIGNATURE_ROW: signature(small.overview.pixels)}
        | describe_embedding(small, settings)
        | describe_shape(small, settings)
    )


def describe_query(picture: Picture, settings: CollectionSettings, parts: Sequence[Part]) -> Descriptors:
    made = each_alongside(lambda part: QUERY_PARTS[part](picture, settings), parts)
    return reduce(or_, made, _frame(picture))


def late_parts(picture: Picture, settings: CollectionSettings, names: Sequence[LatePart]) -> dict[str, Late]:
    """Each holds on to as few pixels as it can: it may wait for a long batch to be ranked.

    A page may have dozens of tiles, which are found by their features alone.
    """
    late = {}
    if "sharp" in names and has_sharp(picture):
        late["sharp"] = Late(partial(sharp, picture.grey), picture.grey.nbytes)
    if "embedding" in names and settings.model != "none" and not picture.tile:
        pixels = reduced(picture, THUMBNAIL_SIDE).pixels
        late["embedding"] = Late(partial(embedding_alone, settings.model, pixels), pixels.nbytes)
    return late


def _frame(picture: Picture) -> Descriptors:
    return {"size": np.array(picture.size, np.int32), "box": np.array(picture.box, np.int32)}


def _embedding(picture: Picture, settings: CollectionSettings) -> Descriptors:
    return describe_embedding(reduced(picture, THUMBNAIL_SIDE), settings, query=True)


QUERY_PARTS: dict[Part, Callable[[Picture, CollectionSettings], Descriptors]] = {
    "local": partial(describe_local, query=True),
    "thumbnail": lambda picture, _: thumbnail(picture, query=True),
    "embedding": _embedding,
    "drawing": describe_drawing,
    "strokes": describe_strokes,
}
