"""From the evidence on a pair of pictures to a score and a kind."""

from typing import NamedTuple

import numpy as np

from resight.vision.geometry import moved, plain_misfit
from resight.vision.verification import Evidence

CUT_OFF = 0.5  # the score of the weakest match
CELLS_A_FEATURE = 6  # agreeing cells that say as much as one perfect feature match

# Pixels decide alone when there is this much evidence, discounted by how little of the overlap agrees.
ENOUGH_ALONE = 6.0
VIEW_AGREEMENT = (0.1, 0.5)  # Depth and light spoil much of a view's overlap.
PASTED_AGREEMENT = (0.35, 0.65)  # What is shared pixel for pixel must be the picture, not a mark on it.
PASTED = 0.003  # the misfit of matches to a plain map, up to which no second photograph was taken

# Less evidence does where the embeddings agree, discounted by how little they do.
ENOUGH_IF_ALIKE = 2.2
LIKENESS = (0.4, 0.85)

COPY_AGREEMENT = 0.45
PLAIN = 0.008  # the misfit of an outline to a plain map, beyond which there is perspective


class Verdict(NamedTuple):
    score: float
    doubtful: bool  # no match, but it would be one if the embeddings agreed

    @property
    def matches(self) -> bool:
        return self.score >= CUT_OFF


def judged(evidence: Evidence, likeness: float | None) -> Verdict:
    """`likeness` is the embeddings' cosine, if known. It changes only scores that pixels leave too low."""
    alignment, agreement = evidence.alignment, evidence.agreement
    amount = alignment.support + agreement.cells / CELLS_A_FEATURE
    is_pasted = plain_misfit(alignment.ours, alignment.theirs) < PASTED
    share = _ramp(min(agreement.fine, agreement.coarse), PASTED_AGREEMENT if is_pasted else VIEW_AGREEMENT)
    strength = amount * share / ENOUGH_ALONE
    at_best = amount * (share if is_pasted else 1) / ENOUGH_IF_ALIKE
    if strength < 1 and likeness is not None:
        helped = at_best * _ramp(likeness, LIKENESS)
        strength = max(strength, helped if helped < 1 else 2 - 1 / helped)
    return Verdict(strength / (1 + strength), strength < 1 <= at_best and likeness is None)


def is_copy(evidence: Evidence) -> bool:
    """Editors crop, turn and stretch. Perspective means a camera, unless a blank margin fills what it left."""
    if evidence.agreement.fine < COPY_AGREEMENT:
        return False
    return (
        plain_misfit(moved(evidence.outline, np.linalg.inv(evidence.alignment.matrix)), evidence.outline)
        < PLAIN
        or evidence.padded
    )


def _ramp(value: float, ends: tuple[float, float]) -> float:
    return float(np.interp(value, ends, (0, 1)))
