"""Labels for the pairs that a search examined."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from benchmarks.verdict.examples import REAL, WITH_SIBLINGS, Example, Label
from benchmarks.verdict.fit import Sample

HARDEST = 6  # of a query's wrong pairs are kept: the easy ones teach nothing
SIBLING_SUPPORT = 4
VARIANT_INLIERS = 4  # Without matching features, two pictures share no design.
# Below both of these an alignment is chance, even between two pictures of one thing.
CHANCE_SUPPORT, CHANCE_AGREEMENT = 0.5, 0.3
# By suite and label, against 1. Real views are few and hard, and a shared overlay must never be a match.
# The photos of `unlisted` are in `products` too.
WEIGHTS = {
    **{(suite, label): 2.0 for suite in REAL for label in ("copy", "variant", "none")},
    ("unlisted", "variant"): 0.7,
    ("unlisted", "none"): 0.7,
    ("products", "view"): 3.0,
    ("match", "view"): 8.0,
    **{(suite, "none"): 3.0 for suite in ("overlays", "frames", "pages", "prose")},
    ("statements", "variant"): 2.0,
    ("statements", "copy"): 2.0,
    ("statements", "view"): 2.0,
    **{("recoloured photos", label): 2.0 for label in ("copy", "variant")},
}


class Examined(NamedTuple):
    stored: Path
    glanced: dict[str, float]
    measures: dict[str, float]


def labelled(suite: str, query: Example, examined: Sequence[Examined]) -> Iterator[Sample]:
    others = sorted(
        (pair for pair in examined if pair.stored not in query.answers), key=_hardness, reverse=True
    )
    for stored, glanced, measures in [
        *(pair for pair in examined if pair.stored in query.answers),
        *others[:HARDEST],
    ]:
        label: Label = query.answers.get(stored, "none")
        if label == "none" and suite in WITH_SIBLINGS and measures["support"] >= SIBLING_SUPPORT:
            label = "variant"
        best = max(_quality(other.measures) for other in examined if other.stored == stored)
        is_misaligned = _quality(measures) < max(1, best / 2)
        if label == "variant" and (is_misaligned or measures["inliers"] < VARIANT_INLIERS):
            label = "none"
        if label == "none" or not (label == "unknown" or is_misaligned):
            yield Sample(glanced, measures, label, WEIGHTS.get((suite, label), 1), query.fold)


def _hardness(pair: Examined) -> float:
    measures = pair.measures
    return min(measures["support"], 12) / 4 + 2 * measures["agreement with text"] + measures["likeness"]


def _quality(measures: dict[str, float]) -> float:
    return max(
        min(measures["support"], 1.5) / CHANCE_SUPPORT, measures["agreement with text"] / CHANCE_AGREEMENT
    )
