"""The function behind each search method."""

from resight.ranking import match, similar, sketch
from resight.ranking.interface import Ranker

RANKERS: dict[str, Ranker] = {
    "verified": match.verified,
    "cross-index": match.cross_index,
    "bag-of-words": match.bag_of_words,
    "embedding": similar.by_embedding,
    "topology": similar.by_topology,
    "text": similar.by_text,
    "fused": sketch.by_fusion,
    "chamfer": sketch.by_chamfer,
    "edge-histogram": sketch.by_edge_histogram,
    "hog": sketch.by_hog,
}
