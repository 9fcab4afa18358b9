"""From the evidence on a pair of pictures to a score and a kind, by a fitted model.

`python -m benchmarks.verdict` fits it. It answers three questions, each with its own trees: whether the two
are related at all; if so, whether they show the same thing or only share a design; and if the same, whether
one is a copy of the other. A fourth set of trees picks out the pairs that are plainly the same at a glance.
"""

import json
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors import safe_open
from safetensors.numpy import save_file

from resight.contract.matches import Kind
from resight.vision.arrays import Floats
from resight.vision.verify.evidence import Evidence
from resight.vision.verify.trees import Trees

SHIPPED = Path(__file__).parents[1] / "data" / "verdict.safetensors"
QUESTIONS = ("plain", "related", "same", "copy")
CUT_OFF = 0.5  # the score of the weakest match
TEMPERATURE = 5.0  # Log odds are divided by this, or nearly every score would round to 0 or 1.
SURE = 6.0  # Higher log odds say more of the training data than of the pair.
PLAIN = 3.5  # the log odds at a glance from which a pair is not examined
CLEAR = 2.5  # Log odds this far from even are not overturned by what the search knows of a pair.
UNRELATED = -3.0  # Reading marks seldom overturns lower log odds, so it is skipped.
BEST_VARIANT = 0.66  # so that `min_score=0.67` leaves only claims to be the same thing


class Verdict(NamedTuple):
    score: float
    kind: Kind | None = None  # None if the pair does not match
    odds: float = -math.inf  # the log odds that the two show the same thing

    @property
    def is_same(self) -> bool:
        return self.kind in ("copy", "view")

    @property
    def rank(self) -> tuple[bool, float]:
        """Higher is better. A variant comes after every copy and view."""
        return self.is_same, self.score


@dataclass(frozen=True)
class VerdictModel:
    inputs: list[str]  # the names of the vector's entries
    trees: dict[str, Trees]  # for each of QUESTIONS

    def at_a_glance(self, evidence: Evidence) -> Verdict | None:
        """None unless the two are plainly the same."""
        vector = self._vector(evidence.measures)
        return self._same(SURE, vector, evidence) if self.trees["plain"].log_odds(vector) >= PLAIN else None

    def may_be_related(self, examined: Evidence) -> bool:
        """Whether marks are worth reading. They are not for two pages whose lines of text merely coincide."""
        return self.trees["related"].log_odds(self._vector(examined.measures)) > UNRELATED

    def __call__(self, evidence: Evidence, context: Callable[[], dict[str, float]] = dict) -> Verdict:
        """`context` is what is known of the two without aligning them. It is asked for only in doubt."""
        vector, related, same = self._answers(evidence.measures)
        if abs(related) < CLEAR or (related > 0 and abs(same) < CLEAR):
            vector, related, same = self._answers(evidence.measures | context())
        odds = min(related, same)
        if odds >= 0:
            return self._same(odds, vector, evidence)
        if related >= 0 and evidence.differences:
            score = np.interp(score_of(related), (CUT_OFF, 1), (CUT_OFF, BEST_VARIANT))
            return Verdict(float(score), "variant", odds)
        return Verdict(score_of(odds), None, odds)

    def _answers(self, measures: dict[str, float]) -> tuple[Floats, float, float]:
        vector = self._vector(measures)
        return vector, self.trees["related"].log_odds(vector), self.trees["same"].log_odds(vector)

    def _vector(self, measures: dict[str, float]) -> Floats:
        return np.array([measures.get(name, math.nan) for name in self.inputs], np.float32)

    def _same(self, odds: float, vector: Floats, evidence: Evidence) -> Verdict:
        kind: Kind = "copy" if self.trees["copy"].log_odds(vector) >= 0 else "view"
        return Verdict(score_of(_strength(odds, evidence)), kind, odds)

    def save(self, path: Path) -> None:
        arrays = {f"{q}.{name}": array for q in QUESTIONS for name, array in self.trees[q]._asdict().items()}
        save_file(arrays, path, {"inputs": json.dumps(self.inputs)})

    @classmethod
    def load(cls, path: Path) -> VerdictModel:
        with safe_open(path, "numpy") as file:
            trees = {q: Trees(*(file.get_tensor(f"{q}.{name}") for name in Trees._fields)) for q in QUESTIONS}
            return cls(json.loads(file.metadata()["inputs"]), trees)


@cache
def shipped_verdict() -> VerdictModel:
    return VerdictModel.load(SHIPPED)


def _strength(odds: float, evidence: Evidence) -> float:
    """Among sure matches, the one that fills more of the query and differs less from it comes first."""
    prominence = (1 + math.sqrt(evidence.measures["our coverage"])) / 2
    fidelity = 2 - math.sqrt(min(1, evidence.measures["misfit of a colour filter"]))
    return min(odds, SURE) * prominence * fidelity


def score_of(log_odds: float) -> float:
    return 1 / (1 + math.exp(-log_odds / TEMPERATURE))
