"""Pictures that fit some words.

In a collection with a quick model, the map ranks every picture roughly. The large model then looks at the
few leaders itself, which decides the first places.
"""

from collections.abc import Sequence

import numpy as np

from resight.contract.models import MODELS, Model
from resight.jobs.engine.board import Claim
from resight.jobs.queries import load_query, save_query
from resight.jobs.steps.leaders import EmbedLeaders
from resight.jobs.steps.queries import Rank
from resight.ranking.interface import Gallery, Query, Ranking
from resight.ranking.order import best, descending
from resight.ranking.similar.meanings import LARGE_SCALE, text_logits
from resight.store import keys
from resight.store.embeddings import kept_embeddings
from resight.vision.arrays import Bytes, Floats
from resight.vision.similar.space_map import space_map
from resight.vision.vectors import dots, sigmoid

LEADERS = 8  # that the large model looks at: more find a few more photos, at one pass of it each


def by_text(query: Query, gallery: Gallery) -> Ranking:
    text = query.descriptors["text"]
    scores = sigmoid(text_logits(text, gallery))
    if leaders := _leaders(scores, gallery):
        model = MODELS[gallery.settings.model].text_model
        codes = zip(leaders, kept_embeddings(model, list(leaders.values())), strict=True)
        if seen := {slot: code for slot, code in codes if code is not None}:
            exact = sigmoid(LARGE_SCALE.logits(dots(np.stack(list(seen.values())), text)))
            # The others rank below the better half of the leaders, and may pass the worse half.
            scores[list(seen)] = 0
            best_other = scores.max(initial=1e-9, where=gallery.allowed)
            scores *= min(1, float(0.99 * np.median(exact) / best_other))
            scores[list(seen)] = exact
    return Ranking(descending(scores, gallery.allowed))


def leaders_to_embed(step: Rank, claim: Claim, galleries: Sequence[Gallery]) -> EmbedLeaders | None:
    """The step that must come first, if this is a search by words with leaders that are new to the model."""
    if step.search.method != "text" or step.leaders_embedded:
        return None
    unseen: dict[Model, list[Bytes]] = {}
    for gallery, key in zip(galleries, step.extracted, strict=True):
        if space_map(gallery.settings.model) and gallery.allowed.any():
            model, text = MODELS[gallery.settings.model].text_model, load_query(key)[0]["text"]
            thumbnails = list(_leaders(sigmoid(text_logits(text, gallery)), gallery).values())
            for thumbnail, code in zip(thumbnails, kept_embeddings(model, thumbnails), strict=True):
                if code is None:
                    unseen.setdefault(model, []).append(thumbnail)
    if not unseen:
        return None
    model, thumbnails = unseen.popitem()
    key = keys.query(claim.job_id, f"leaders-{claim.step_id.rpartition('/')[2]}")
    save_query(key, [{"thumbnail": thumbnail} for thumbnail in thumbnails])
    return EmbedLeaders(model=model, thumbnails=key, then=step.but(leaders_embedded=True))


def _leaders(scores: Floats, gallery: Gallery) -> dict[int, Bytes]:
    """Their thumbnails by slot. There are none where the scores are the large model's already."""
    if space_map(gallery.settings.model) is None:
        return {}
    slots = best(scores, gallery.allowed, LEADERS).tolist()
    found = zip(slots, gallery.stored(slots), strict=True)
    return {slot: stored["thumbnail"] for slot, stored in found if stored}
