"""Pictures of the same kind of thing as a picture."""

import numpy as np

from resight.contract.models import MODELS
from resight.ranking.interface import Gallery, Query, Ranking
from resight.ranking.match.shortlist import word_shortlist
from resight.ranking.match.verified import same_things
from resight.ranking.order import best, descending, rescored
from resight.ranking.similar.meanings import text_logits
from resight.ranking.similar.neighbours import neighbour_scores
from resight.vision.arrays import Descriptors, Floats
from resight.vision.similar.space_map import space_map
from resight.vision.similar.topology import Corners, agreement, corner_textures, corners
from resight.vision.vectors import decode, dots, sigmoid, unit
from resight.vision.verify.subject import Subject

LEADERS = 100  # images that are scored again, from memory
MEANING_WEIGHT = 0.7  # against the embedding: more favours what a picture is of over how it looks
EXPANSION = 3  # best hits that are added to the query: more drift from it
WORDS_SHARE = 0.3  # in a geometric mean with the picture: more lets words overrule it
LEAST_LIKENESS = 0.01  # beside words, so that they still order the pictures that are unlike the query
SHORTLIST = 60  # images that `topology` reads: more find look-alikes that share fewer words
EVEN_MATCHES = 20  # matches that earn half of the most that matches can add to a score


def by_embedding(query: Query, gallery: Gallery) -> Ranking:
    """The very thing first, then its look-alikes. With words, a picture must fit both."""
    scores = _look_alikes(query.descriptors, gallery)
    if "text" in query.descriptors:
        fits = sigmoid(text_logits(query.descriptors["text"], gallery))
        unrelated = MODELS[gallery.settings.model].unrelated_cosine
        likeness = ((scores - unrelated) / (1 - unrelated)).clip(LEAST_LIKENESS)
        scores = np.asarray(fits**WORDS_SHARE * likeness ** (1 - WORDS_SHARE), np.float32)
    else:
        for slot, strength, _ in same_things(query.descriptors, gallery):
            scores[slot] += (1 - scores[slot]) * strength
    return Ranking(descending(scores, gallery.allowed))


def _look_alikes(descriptors: Descriptors, gallery: Gallery) -> Floats:
    """(slots,) cosines. The leaders are scored again, by query expansion and by their neighbours."""
    look = "palette" if gallery.settings.model == "none" else "embedding"
    rows = gallery.rows(look)
    cosines = dots(rows, descriptors[look])
    leaders = best(cosines, gallery.allowed & (cosines > 0), LEADERS).tolist()
    if not leaders:
        return cosines
    ours, embeddings = descriptors[look], decode(rows[leaders])
    if (mapped := space_map(gallery.settings.model)) and (meanings := gallery.rows("meaning")).shape[1]:
        ours = unit(np.append(ours, MEANING_WEIGHT * unit(mapped.photos(descriptors["summary"]))))
        embeddings = unit(np.hstack([embeddings, MEANING_WEIGHT * decode(meanings[leaders])]))
    own = embeddings @ ours
    closest = np.argsort(-own, kind="stable")[:EXPANSION]
    expanded = embeddings @ unit(ours + own[closest] @ embeddings[closest])
    # A close picture keeps its own cosine, so that a copy stays first.
    close = own * own + (1 - own) * neighbour_scores(embeddings, expanded)
    return rescored(cosines, leaders, np.asarray(close, np.float32))


def by_topology(query: Query, gallery: Gallery) -> Ranking:
    """A picture whose matches keep their order scores above 0.5, and the rest of the shortlist below."""
    ours = _corners(query.descriptors)
    if not len(ours.points):
        return Ranking([], "The picture has no corners to compare. Send one with more detail.")
    slots = word_shortlist(Subject(query.descriptors).view, gallery, SHORTLIST).tolist()
    scores = np.zeros(len(gallery.allowed), np.float32)
    for place, (slot, stored) in enumerate(zip(slots, gallery.stored(slots), strict=True)):
        if stored is not None:
            matches, ordered = agreement(ours, _corners(stored))
            strength = matches + 1 - place / SHORTLIST
            scores[slot] = (ordered + strength / (strength + EVEN_MATCHES)) / 2
    return Ranking(descending(scores, gallery.allowed))


def _corners(descriptors: Descriptors) -> Corners:
    """Only this method needs them, so they are found in the thumbnail when it asks."""
    points = descriptors["keypoints"][:, :2]
    kept, textures = corner_textures(Subject(descriptors).grey, points)
    return corners(points[kept], descriptors["sift"][kept], textures)
