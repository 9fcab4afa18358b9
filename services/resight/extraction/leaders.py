"""The step in which the large model looks at the leaders of a search by words."""

from functools import partial

from resight.config import settings
from resight.contract.models import Model
from resight.extraction.appearance import embed_photo
from resight.extraction.local import THUMBNAIL_SIDE
from resight.extraction.models.readiness import optional
from resight.jobs.engine.board import Claim
from resight.jobs.engine.step import Next
from resight.jobs.queries import load_query
from resight.jobs.steps.leaders import EmbedLeaders
from resight.store.embeddings import keep_embedding
from resight.store.scratch import scratch
from resight.threads import each_alongside
from resight.vision.arrays import Bytes
from resight.vision.image.decode import decode
from resight.vision.vectors import encode, unit


def embed_leaders(step: EmbedLeaders, _: Claim) -> Next:
    # Another machine may have read the words. A step that is taken twice finds its thumbnails gone.
    if optional(step.model) and scratch().get(step.thumbnails):
        thumbnails = [leader["thumbnail"] for leader in load_query(step.thumbnails)]
        codes = each_alongside(partial(_code, step.model), thumbnails)
        for thumbnail, code in zip(thumbnails, codes, strict=True):
            keep_embedding(step.model, thumbnail, code)
    scratch().delete([step.thumbnails])
    return step.then


def _code(model: Model, thumbnail: Bytes) -> Bytes:
    pixels = decode(thumbnail.tobytes(), THUMBNAIL_SIDE, settings().max_image_pixels).pixels
    return encode(unit(embed_photo(model, pixels).whole))
