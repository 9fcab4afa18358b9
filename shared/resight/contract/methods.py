"""The table of search methods. Extraction has a function for each part, and ranking one for each method."""

from dataclasses import dataclass
from typing import Literal

Mode = Literal["match", "similar", "sketch"]
Part = Literal["local", "thumbnail", "embedding", "drawing", "strokes"]
LatePart = Literal["sharp", "embedding"]


@dataclass(frozen=True)
class Method:
    mode: Mode
    parts: tuple[Part, ...]  # what is extracted from the query's picture
    late: tuple[LatePart, ...] = ()  # what is extracted only if ranking asks for it
    words: bool = False  # whether it takes words


# The first method that fits a query is the default.
METHODS = {
    "verified": Method("match", ("local", "thumbnail"), late=("sharp", "embedding")),
    "cross-index": Method("match", ("local",)),
    "bag-of-words": Method("match", ("local",)),
    "embedding": Method("similar", ("local", "embedding", "thumbnail"), late=("sharp",), words=True),
    "topology": Method("similar", ("local", "thumbnail")),
    "fused": Method("sketch", ("drawing",), words=True),
    "chamfer": Method("sketch", ("strokes",)),
    "edge-histogram": Method("sketch", ("strokes",)),
    "hog": Method("sketch", ("strokes",)),
    "text": Method("similar", (), words=True),
}


def choose_method(mode: Mode | None, asked: str | None, *, picture: bool, words: bool) -> str:
    """The method for a query with a picture, words or both. Raises ValueError if `asked` does not fit it."""
    fitting = [
        name
        for name, method in METHODS.items()
        if bool(method.parts) == picture
        and (method.words or not words)
        and (mode in (None, method.mode) or not picture)
    ]
    if not fitting:
        raise ValueError(f"{mode} mode takes no `text`. Use similar or sketch mode")
    if asked not in (None, *fitting):
        raise ValueError(f"For this query and mode, `method` must be one of {', '.join(fitting)}")
    return asked or fitting[0]
