"""The search methods, and what each needs extracted from a query."""

from dataclasses import dataclass
from typing import Literal

Mode = Literal["match", "similar", "sketch"]
Part = Literal["local", "thumbnail", "topology", "embedding", "shape", "drawing", "text"]


@dataclass(frozen=True)
class Method:
    mode: Mode
    parts: tuple[Part, ...]


# The first method of a mode is its default.
METHODS = {
    "verified": Method("match", ("local",)),
    "cross-index": Method("match", ("local",)),
    "bag-of-words": Method("match", ("local",)),
    "embedding": Method("similar", ("embedding",)),
    "topology": Method("similar", ("local", "topology")),
    "fused": Method("sketch", ("drawing",)),
    "chamfer": Method("sketch", ("drawing",)),
    "edge-histogram": Method("sketch", ("drawing",)),
    "hog": Method("sketch", ("drawing",)),
    "text": Method("similar", ("text",)),
}
