"""Fitting the verdict's trees to labelled pairs."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier

from benchmarks.verdict.examples import Label
from resight.vision.verify.trees import Trees
from resight.vision.verify.verdict import VerdictModel

CONTEXT = ("crowd", "lead over the crowd", "likeness")
TREES = {"plain": 200, "related": 250, "same": 300, "copy": 100}
LEAVES = 12
SHARED_PART = 15  # the support from which unrelated pictures have some part in common
# Log odds that are added to each answer: most pairs that a search examines are unrelated.
BIAS = {"plain": 0.0, "related": 0.7, "same": 0.45, "copy": 0.0}

# For each question: how the names begin of the evidence that can only raise its odds, and only lower them.
ALIKE = (
    "colour correlation",
    "hue agreement",
    "hue kept",
    "median mark",
    "poor mark",
    "worst mark",
    "likeness",
)
UNLIKE = ("colour distance", "hue changed", "changed marks", "marks that each lacks")
MONOTONE = {
    "related": (
        (
            *ALIKE[:2],
            "likeness",
            "support",
            "inlier share",
            "inlier spread",
            "agree",
            "lead over",
            "largest alike",
            "largest same",
        ),
        ("crowd",),
    ),
    "same": ((*ALIKE, "agreement of patches", "support", "inlier share", "lead over"), UNLIKE),
    "plain": ((*ALIKE, "support", "inlier share", "poor correlation"), (*UNLIKE, "largest unlike")),
    "copy": ((), ()),
}


class Sample(NamedTuple):
    glanced: dict[str, float]
    measures: dict[str, float]
    label: Label
    weight: float
    fold: int


def fit(samples: Sequence[Sample]) -> VerdictModel:
    inputs = sorted({name for sample in samples for name in sample.measures})
    glances = _vectors([sample.glanced for sample in samples], inputs)
    samples = [*samples, *_in_other_collections(samples)]
    vectors = _vectors([sample.measures for sample in samples], inputs)
    labels, weights = np.array([s.label for s in samples]), np.array([s.weight for s in samples])
    same, related = np.isin(labels, ("copy", "view")), labels != "none"
    # Should a shared frame or logo pass the first question, it must fail the second.
    doubted = related | (vectors[:, inputs.index("support")] >= SHARED_PART)
    first = np.arange(len(samples)) < len(glances)
    # The kind must be told at a glance too, so its trees see only what a glance measures.
    both = np.concatenate([glances, np.where(np.isnan(glances).all(axis=0), np.nan, vectors[first])])
    twice = np.tile(np.flatnonzero(first), 2)
    questions = {
        "plain": (glances, same[first], weights[first]),
        "related": (vectors, related, weights),
        "same": (vectors[doubted], same[doubted], weights[doubted]),
        "copy": tuple(part[same[twice]] for part in (both, labels[twice] == "copy", weights[twice])),
    }
    return VerdictModel(inputs, {name: _boosted(name, inputs, *data) for name, data in questions.items()})


def _vectors(measured: Sequence[dict[str, float]], inputs: Sequence[str]) -> np.ndarray:
    return np.array([[measures.get(name, np.nan) for name in inputs] for measures in measured], np.float32)


def _boosted(
    question: str, inputs: Sequence[str], vectors: np.ndarray, answers: np.ndarray, weights: np.ndarray
) -> Trees:
    raising, lowering = MONOTONE[question]
    model = HistGradientBoostingClassifier(
        learning_rate=0.06,
        max_iter=TREES[question],
        max_leaf_nodes=LEAVES,
        min_samples_leaf=25,
        l2_regularization=3,
        max_features=0.2,
        max_bins=63,
        monotonic_cst=[name.startswith(raising) - name.startswith(lowering) for name in inputs],
        early_stopping=False,
        random_state=0,
    )
    unmeasured = np.isnan(vectors).all(axis=0)  # scikit-learn cannot bin such a column
    return as_arrays(model.fit(np.where(unmeasured, 0, vectors), answers, weights), BIAS[question])


def _in_other_collections(samples: Sequence[Sample]) -> list[Sample]:
    """Some pairs again: with no model, with no collection, or among hundreds of copies of the query."""
    random, found = np.random.default_rng(0), []
    for sample in samples:
        measures, draw = dict(sample.measures), random.random()
        likeness = measures.get("likeness", 0)
        if draw < 0.5:
            for name in CONTEXT[: 2 + (draw < 0.25)]:
                measures.pop(name, None)
        elif (
            draw < 0.65
            and sample.label != "none"
            and max(measures["support"] / 6, measures["agreement"] * 2) > 1
        ):
            crowd = random.uniform(likeness - 0.05, 1)
            measures |= {"crowd": crowd, "lead over the crowd": likeness - crowd}
        else:
            continue
        found.append(sample._replace(measures=measures))
    return found


def as_arrays(model: HistGradientBoostingClassifier, bias: float = 0) -> Trees:
    """scikit-learn has no public way to read its trees, so a test holds the two equal."""
    trees = [predictor.nodes for (predictor,) in model._predictors]
    roots = np.cumsum([0, *map(len, trees[:-1])])
    nodes, offsets = np.concatenate(trees), np.repeat(roots, list(map(len, trees)))
    is_leaf = nodes["is_leaf"].astype(bool)
    leaves = nodes["value"] + (model._baseline_prediction.item() + bias) / len(trees)
    return Trees(
        roots.astype(np.int32),
        np.where(is_leaf, -1, nodes["feature_idx"]).astype(np.int16),
        np.where(is_leaf, leaves, nodes["num_threshold"]).astype(np.float32),
        nodes["missing_go_to_left"].astype(np.bool_),
        (np.column_stack([nodes["left"], nodes["right"]]) + offsets[:, None]).astype(np.int32),
    )
