"""What is claimed of two pictures, in the terms of the API."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from resight.contract.collections import Model
from resight.contract.results import Match, Point
from resight.vision.geometry import Matrix, Shape, moved
from resight.vision.verdict import LIKENESS, Verdict, is_copy, judged
from resight.vision.verification import Evidence, Subject, aligned, examined, framed

UNRELATED = {"dinov2-small": 0.0, "siglip2-base": 0.5}  # the usual cosine of two unrelated photos
WHOLE_COVERAGE = 0.95
WHOLE_AGREEMENT = 0.7
DUPLICATE_COVERAGE = 0.85  # of each picture
DUPLICATE_CONFLICT = 0.01  # the share of the overlap in which duplicates may show different things


@dataclass(frozen=True)
class Pair:
    ours: Subject
    theirs: Subject
    evidence: Evidence | None
    verdict: Verdict

    @property
    def score(self) -> float:
        return self.verdict.score

    @cached_property
    def match(self) -> Match | None:
        if not (self.evidence and self.verdict.matches):
            return None
        alignment, outline = self.evidence.alignment, self.evidence.outline
        transform = self.theirs.to_pixels @ alignment.matrix @ np.linalg.inv(self.ours.to_pixels)
        return Match(
            kind="copy" if is_copy(self.evidence) else "view",
            inliers=len(alignment.ours),
            mirrored=bool(np.linalg.det(alignment.matrix) < 0),
            transform=(transform / (transform[2, 2] or 1)).tolist(),
            query_outline=_points(outline, self.ours.to_pixels @ np.linalg.inv(alignment.matrix)),
            hit_outline=_points(outline, self.theirs.to_pixels),
            query_coverage=round(self.evidence.our_coverage, 4),
            hit_coverage=round(self.evidence.their_coverage, 4),
        )

    @property
    def points(self) -> list[tuple[Point, Point]]:
        if not (self.evidence and self.match):
            return []
        ours, theirs = self.evidence.alignment.ours, self.evidence.alignment.theirs
        return list(
            zip(_points(ours, self.ours.to_pixels), _points(theirs, self.theirs.to_pixels), strict=True)
        )

    @property
    def is_whole(self) -> bool:
        """A copy, or a clear sight of all of one picture in the other."""
        if not (self.evidence and self.match):
            return False
        covered = max(self.match.query_coverage, self.match.hit_coverage) >= WHOLE_COVERAGE
        return self.match.kind == "copy" or (covered and self.evidence.agreement.fine >= WHOLE_AGREEMENT)

    @property
    def is_duplicate(self) -> bool:
        if not (self.evidence and self.match and self.match.kind == "copy"):
            return False
        return min(self.match.query_coverage, self.match.hit_coverage) >= DUPLICATE_COVERAGE


def paired(ours: Subject, theirs: Subject, model: Model, mirrored: bool | None) -> Pair:
    """The best that can be said for a pair, with our picture mirrored, upright, or (None) either."""
    likeness = _likeness(ours, theirs, model)
    sides = (False, True) if mirrored is None else (mirrored,)
    found = [alignment for side in sides if (alignment := aligned(ours, theirs, side))]
    found.sort(key=lambda alignment: -alignment.support)
    pair = Pair(ours, theirs, None, Verdict(0, False))
    for alignment in found[:1] + framed(ours, theirs):
        if not pair.verdict.matches and (evidence := examined(ours, theirs, alignment)):
            verdict = judged(evidence, likeness)
            if pair.evidence is None or verdict.matches:
                pair = Pair(ours, theirs, evidence, verdict)
    return pair


def least_cosine(model: Model) -> float:
    """The cosine below which a model's embeddings are no evidence."""
    return UNRELATED[model] + LIKENESS[0] * (1 - UNRELATED[model])


def _likeness(ours: Subject, theirs: Subject, model: Model) -> float | None:
    """The embeddings' cosine, on one scale for every model."""
    if model == "none" or "embedding" not in ours.descriptors:
        return None
    cosine = float(ours.descriptors["embedding"] @ theirs.descriptors["embedding"])
    return (cosine - UNRELATED[model]) / (1 - UNRELATED[model])


def _points(points: Shape, matrix: Matrix) -> list[Point]:
    return [(x, y) for x, y in (moved(points, matrix).round(2) + 0).tolist()]
